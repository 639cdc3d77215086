"""`streamner tag` against `tag_batch` on the same tweets, in CPU time. No text is tagged twice."""

import csv
import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.api import ours, real_tweets
from streamner.formats.posts import Decoder

USUAL_TWEETS = 100_000
ROUNDS = 3  # the best of these is kept, on both sides


def write_text(file, tweets):
    file.writelines(f"{tweet}\n" for tweet in tweets)


def write_json_lines(file, tweets):
    write_text(file, (json.dumps({"id": str(n), "text": text}) for n, text in enumerate(tweets)))


def write_array(file, tweets):
    json.dump([{"id": str(n), "text": text} for n, text in enumerate(tweets)], file)


def write_csv(file, tweets):
    csv.writer(file).writerows([("id", "text"), *enumerate(tweets)])


def saved(folder, name, write, tweets):
    path = Path(folder, name)
    with path.open("w", encoding="utf-8", newline="") as file:
        write(file, tweets)
    return path


def run_tag(path):
    """CPU seconds and elapsed seconds."""
    before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    with tempfile.TemporaryFile() as output:
        subprocess.run([sys.executable, "-m", "streamner", "tag", path], stdout=output, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return cpu, time.perf_counter() - started


def decoding_nanoseconds(payload):
    """For each byte."""
    decode, repeats, started = Decoder().decode, 10_000_000 // len(payload), time.process_time()
    for _ in range(repeats):
        decode(payload)
    return (time.process_time() - started) / repeats / len(payload) * 1e9


def compare_files(folder, tweets):
    one = saved(folder, "one.txt", write_text, ["Just landed in London"])
    start_up, elapsed = map(min, zip(*(run_tag(one) for _ in range(ROUNDS + 1)), strict=True))
    print(f"First answer: {elapsed:.2f} s elapsed, {start_up:.2f} s of CPU (target: under 2 s)\n")

    row = "{:<28}{:>10}{:>7}{:>11}{:>15}  {}".format
    print(
        row("CPU microseconds a post", "tag_batch", "tag", "its speed", "with start-up", "Target")
    )
    for name, write, count, target in [
        ("posts.txt", write_text, USUAL_TWEETS, "70%"),
        ("posts.txt", write_text, 10 * USUAL_TWEETS, "70%"),
        ("posts.jsonl", write_json_lines, USUAL_TWEETS, "70%"),
        ("posts.jsonl", write_json_lines, 10 * USUAL_TWEETS, "70%"),
        ("array.json", write_array, USUAL_TWEETS, ""),
        ("posts.csv", write_csv, USUAL_TWEETS, ""),
    ]:
        path = saved(folder, name, write, tweets[:count])
        rounds = [(ours(tweets[:count], 5000), run_tag(path)[0]) for _ in range(ROUNDS)]
        batch, seconds = map(min, zip(*rounds, strict=True))
        steady, whole = (seconds - start_up) / count * 1e6, seconds / count * 1e6
        figures = f"{batch:.1f}", f"{steady:.1f}", f"{batch / steady:.0%}", f"{batch / whole:.0%}"
        print(row(f"{name}, {count:,}", *figures, target), flush=True)


def compare_sizes(tweets):
    row = "{:<28}{:>10}{:>18}".format
    print(row("\nDecoding, nanoseconds a byte", "usual", "ten times that"))
    for name, usual, shape in [
        ("A long post", 80, lambda texts: {"id_str": "1", "full_text": " ".join(texts)}),
        ("A Mastodon status", 80, lambda texts: {"account": {}, "content": "<br>".join(texts)}),
        ("A page of tweets", 100, lambda texts: {"data": [{"text": text} for text in texts]}),
    ]:
        payloads = (json.dumps(shape(tweets[:size])).encode() for size in (usual, 10 * usual))
        print(row(name, *(f"{decoding_nanoseconds(payload):.1f}" for payload in payloads)))


def main():
    tweets = [tweet for tweet in real_tweets(11 * USUAL_TWEETS) if tweet[:1] not in "{["]
    with tempfile.TemporaryDirectory() as folder:
        compare_files(folder, [tweet for tweet in tweets if tweet[0].isprintable()])
    compare_sizes(tweets)


if __name__ == "__main__":
    main()
