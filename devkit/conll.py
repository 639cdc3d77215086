"""Labelled sentences as a file that the commands read."""


def write_conll(sentences, path):
    lines = [
        "".join(f"{a}\t{b}\n" for a, b in zip(s.tokens, s.labels, strict=True)) for s in sentences
    ]
    path.write_text("\n".join(lines), encoding="utf-8")
    return path
