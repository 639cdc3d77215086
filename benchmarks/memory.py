"""A tagger's memory, in MB. Each case has a process of its own. It reads /proc, so needs Linux."""

import pickle
import random
import subprocess
import sys
import tempfile
from pathlib import Path

import streamner

BATCH = 1000
LONG_TEXT = 5_000_000


def bytes_of(field, file="status"):
    lines = Path("/proc/self", file).read_text().splitlines()
    return next(int(line.split()[1]) * 1024 for line in lines if line.startswith(f"{field}:"))


def report(name):
    fields = ("VmRSS", "status"), ("VmHWM", "status"), ("Anonymous", "smaps_rollup")
    print(f"{name:<34}", *(f"{bytes_of(*field) / 1e6:>8.0f}" for field in fields), flush=True)


def batches(path):
    with Path(path).open("rb") as file:
        while file.peek():
            yield pickle.load(file)


def stream(path):
    print(f"{'MB':<34}{'now':>9}{'peak':>9}{'unshared':>9}  (target: flat, at most 280)")
    tagger, rng = streamner.load(), random.Random(0)
    tagger.tag("Just landed in London")
    report("After one post")
    count = sum(len(tagger.tag_batch(batch)) for batch in batches(path))
    report(f"After {count:,} recent posts")
    for millions in range(1, 11):
        for _ in range(50):
            tagger.tag_batch([rng.randbytes(80).hex(" ", 4) for _ in range(BATCH)])
        if millions in (1, 10):
            report(f"And {millions} million unseen words")


def long_text(path):
    """As one line, for a tagger whose table of words is already full."""
    tagger, text = streamner.load(), ""
    for batch in batches(path):
        tagger.tag_batch(batch)
        text += " ".join(" ".join(batch).split())[: LONG_TEXT - len(text)]
    Path("/proc/self/clear_refs").write_text("5")  # forgets the peak
    before = bytes_of("VmRSS")
    entities = len(tagger.tag(text))
    peak, kept = ((bytes_of(field) - before) / len(text) for field in ("VmHWM", "VmRSS"))
    print(
        f"\nOne text of {len(text):,} characters and {entities:,} entities: {peak:.1f} bytes a "
        f"character at the peak, {kept:.1f} afterwards (target: at most 30, and given back)"
    )


def main():
    from benchmarks.texts import recent_posts  # whose imports would count in a case's process

    streamner.load().tag_batch(posts := recent_posts())  # so that nothing is compiled there
    with tempfile.NamedTemporaryFile() as file:
        for first in range(0, len(posts), BATCH):
            pickle.dump(posts[first : first + BATCH], file)
        file.flush()
        for case in "stream", "long_text":
            program = f"from benchmarks.memory import {case}; {case}({file.name!r})"
            subprocess.run([sys.executable, "-c", program], check=True)


if __name__ == "__main__":
    main()
