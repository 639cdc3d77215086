"""`tag_batch` beside that of an earlier release, each in a process of its own, taking turns."""

import json
import os
import statistics
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from subprocess import PIPE

RELEASE = "e1d20a8"
ROUNDS = 5
POSTS_A_TURN = 10_000

# For each line of posts, it prints the CPU seconds that they took.
TAGGER = """
import gc, json, sys, time, streamner
assert streamner.__file__.startswith(sys.argv[1]), streamner.__file__
tagger = streamner.load()
tagger.tag("Warming up in London")
gc.freeze()
print(flush=True)
for posts in map(json.loads, sys.stdin):
    started = time.process_time()
    for first in range(0, len(posts), 1000):
        tagger.tag_batch(posts[first : first + 1000])
    print(time.process_time() - started, flush=True)
"""


def checked_out():
    folder = Path("build", RELEASE)
    if not folder.exists():
        files = subprocess.check_output(["git", "archive", f"--prefix={folder}/", RELEASE])
        subprocess.run(["tar", "--extract"], input=files, check=True)
    return folder.resolve()


def start(root):
    command = [sys.executable, "-c", TAGGER, root / "streamner"]
    environment = os.environ | {"PYTHONPATH": str(root)}
    return subprocess.Popen(command, cwd=root, env=environment, stdin=PIPE, stdout=PIPE, text=True)


def one_round(roots, posts):
    """Microseconds a post for each, on newly loaded taggers."""
    with ExitStack() as stack:
        seconds = {stack.enter_context(start(root)): 0.0 for root in roots}
        for tagger in seconds:
            tagger.stdout.readline()
        for first in range(0, len(posts), POSTS_A_TURN):
            for tagger in seconds:
                print(
                    json.dumps(posts[first : first + POSTS_A_TURN]), file=tagger.stdin, flush=True
                )
                seconds[tagger] += float(tagger.stdout.readline())
    return [total / len(posts) * 1e6 for total in seconds.values()]


def compare(posts):
    rounds = [one_round([checked_out(), Path.cwd()], posts) for _ in range(ROUNDS)]
    then, now = map(statistics.median, zip(*rounds, strict=True))
    ratios = [a / b for a, b in rounds]
    print(
        f"\nRecent posts beside release {RELEASE}: {now:.1f} µs a post against {then:.1f}, "
        f"{statistics.median(ratios):.2f} times as fast ({min(ratios):.2f} to {max(ratios):.2f} "
        f"in {ROUNDS} rounds; target: 1.3)"
    )
