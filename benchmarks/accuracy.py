"""The model card's figures and plot, on the 2015 test set. An argument names a teacher's folder."""

import sys
import time
from pathlib import Path

from matplotlib.figure import Figure

import streamner
from benchmarks import peers
from benchmarks.api import microseconds, real_tweets
from offline.corpus import Sentence, read_corpus
from offline.evaluation import Evaluation, evaluate
from offline.public import public_file
from offline.training.calibration import calibration_error, outcomes
from offline.tweets import read_tweets

NOT_NAMES = {
    "CARDINAL",
    "DATE",
    "MONEY",
    "ORDINAL",
    "PERCENT",
    "QUANTITY",
    "TIME",
    "NORP",
    "LANGUAGE",
}


def corpus(*names):
    return read_corpus([public_file(f"wnut15/{name}.conll") for name in names])


def show(name, result):
    scores, intervals = result.scores, result.intervals()
    cells = [
        f"{task} P {s.precision:.2f} R {s.recall:.2f} F1 {s.f1:.2f} ({low:.1f} to {high:.1f})"
        for (task, (low, high)), s in zip(
            intervals.items(), (scores.typed, scores.untyped), strict=True
        )
    ]
    print(f"{name:<16}", *cells, sep="  ")


def only(result, wanted):
    """The evaluation of just the entities for which wanted(text, span) holds."""
    sides = (
        [
            [x for x in spans if wanted(text, x)]
            for text, spans in zip(result.texts, side, strict=True)
        ]
        for side in (result.gold, result.predicted)
    )
    return Evaluation(result.texts, *sides)


def kinds_of_error(result):
    """Those of Yang and Kim's section 5.1."""
    seen = evaluate(streamner.load(), corpus("train", "dev", "dev2015"))
    known = {t[a:b].lower() for t, s in zip(seen.texts, seen.gold, strict=True) for a, b, _ in s}
    english = set(read_tweets([public_file("lexicons/lower.10000")]))

    def foreign(text):
        words = [word for word in text.lower().split() if word.isalpha()]
        return len(words) >= 4 and sum(word in english for word in words) < 0.4 * len(words)

    def informal(name):
        return name[0] != "#" and (name.islower() or (name.isupper() and len(name) <= 4))

    kinds = {
        "Not in the gold training tweets": lambda text, x: text[x[0] : x[1]].lower() not in known,
        "In tweets of few English words": lambda text, x: foreign(text),
        "Lower case or abbreviated": lambda text, x: informal(text[x[0] : x[1]]),
        "Hashtags": lambda text, x: text[x[0]] == "#",
    }
    for name, wanted in kinds.items():
        s = only(result, wanted).scores.typed
        print(f"{name:<32} {s.correct} of {s.gold} found, {s.predicted - s.correct} wrong")
    confusions = result.confusions()
    print(
        f"Wrong types: {confusions.total()} of {result.scores.untyped.correct} right spans;",
        end=" ",
    )
    print(confusions.most_common(3))


def rivals(test, ours, tweets):
    """Each system's untyped F1, and its tweets a second."""
    for name in ("en_core_web_sm", "en_core_web_lg"):
        tag = peers.spacy_ner(name)
        found = [[x for x in spans if x[2] not in NOT_NAMES] for spans in tag(ours.texts)]
        result = Evaluation(ours.texts, ours.gold, found)
        # As in the corpus, where a mention or a link is never an entity.
        result = only(result, lambda text, x: not text.startswith(("@", "http", "RT @"), x[0]))
        yield f"spaCy {name}", result.scores.untyped.f1, 1e6 / microseconds(tag, tweets, 1000, 2)
    for folder in sys.argv[1:]:
        from offline.distill.transformer import Transformer

        teacher = Transformer(folder)
        teacher.types, started = (), time.process_time()
        result = evaluate(teacher, test)
        speed = len(test) / (time.process_time() - started)
        show("The teacher", result)
        yield "The teacher", result.scores.untyped.f1, speed


def plot(points, file):
    figure = Figure((6.5, 3.6), layout="constrained")
    axes = figure.subplots()
    for name, f1, speed in points:
        axes.scatter(speed, f1, color="C0" if name == "streamner" else "grey")
        axes.annotate(name, (speed, f1), (0, 7), textcoords="offset points", ha="center")
    axes.set(xscale="log", xlabel="Tweets a second on one core", ylabel="Untyped F1")
    axes.margins(0.15)
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(file, dpi=110)


def main():
    tagger, test = streamner.load(), corpus("test")
    result = evaluate(tagger, test)
    show("Corpus tokens", result)
    show("From text", evaluate(tagger, test, from_text=True))
    for name, recase in ("Lower case", str.lower), ("Capitals", str.upper):
        show(name, evaluate(tagger, [Sentence(list(map(recase, a)), b) for a, b in test]))
    print(f"Expected calibration error: {calibration_error(*outcomes(tagger, test)):.3f}\n")
    for kind, s in result.scores.types.items():
        low, high = only(result, lambda _, x, kind=kind: x[2] == kind).intervals()["typed"]
        print(f"{kind:<12}{s.gold:4} P {s.precision:.1f} R {s.recall:.1f} F1 {s.f1:.1f}", end=" ")
        print(f"({low:.0f} to {high:.0f})")
    kinds_of_error(result)

    tweets = real_tweets(300_000)
    points = [
        ("streamner", result.scores.untyped.f1, 1e6 / microseconds(tagger.tag_batch, tweets, 1000))
    ]
    points += rivals(test, result, tweets)
    for name, f1, speed in points:
        print(f"{name:<24} untyped F1 {f1:.2f}  {speed:9,.0f} tweets a second")
    Path("build").mkdir(exist_ok=True)
    plot(points, "build/accuracy.png")


if __name__ == "__main__":
    main()
