"""Each offline command at a usual size and at ten times that, in CPU seconds."""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.texts import real_tweets
from devkit.conll import write_conll
from offline.corpus import Sentence
from streamner import load
from streamner.model.directory import SHIPPED
from streamner.text.tokens import tokenize

# The command, with the usual number of tweets. LABELLED and TWEETS stand for files of that size.
COMMANDS = [
    ("train LABELLED --output OUT", 2_000),
    ("train LABELLED --features lexical --output OUT", 500),
    ("train LABELLED --from shipped --output OUT", 100),
    ("evaluate LABELLED", 2_000),
    (
        "select LABELLED --population 4 --generations 2 --features SELECTION --jobs 1 --output OUT",
        500,
    ),
    ("distill GOLD --tweets TWEETS --teacher SHIPPED --output OUT", 2_000),
    ("embed TWEETS --output OUT", 20_000),
    ("cluster TWEETS --clusters 100 --output OUT", 20_000),
]
SELECTION = '{"preset": "tweets", "features": ["lower", "shape", "lower[-1]", "web.vector"]}'


def run(command):
    """Its CPU seconds."""
    command = [sys.executable, "-m", "streamner", *command]
    process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    said = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, said
    return usage.ru_utime + usage.ru_stime


def main():
    tweets = real_tweets(200_000)
    words = tokenize(tweets[:20_000]).strings()
    labelled = list(map(Sentence, words, load().tag_tokens(words)))
    print(f"{'CPU seconds':<40}{'tweets':>8}{'usual':>8}{'tenfold':>8}")
    for command, size in COMMANDS:
        seconds = []
        for count in (size, 10 * size):
            with tempfile.TemporaryDirectory() as folder:
                files = {
                    x: Path(folder, x) for x in ("LABELLED", "GOLD", "TWEETS", "SELECTION", "OUT")
                }
                write_conll(labelled[:count], files["LABELLED"])
                write_conll(labelled[-500:], files["GOLD"])
                files["TWEETS"].write_text("\n".join(tweets[:count]), encoding="utf-8")
                files["SELECTION"].write_text(SELECTION)
                files["SHIPPED"] = SHIPPED
                seconds.append(run([str(files.get(word, word)) for word in command.split()]))
        name = " ".join([command.split()[0], *re.findall(r"--\w+ (?:lexical|shipped)", command)])
        print(f"{name:<40}{size:>8,}{seconds[0]:>8.1f}{seconds[1]:>8.1f}", flush=True)


if __name__ == "__main__":
    main()
