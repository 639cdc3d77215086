"""The tagger's memory on endless unseen words."""

import random

import psutil

import streamner

WORDS_PER_BATCH = 20_000


def main():
    tagger, rng = streamner.load(), random.Random(0)
    print("Unseen words   MB   (target: flat, under 500)")
    for batch in range(1, 501):
        tagger.tag_batch([rng.randbytes(80).hex(" ", 4) for _ in range(WORDS_PER_BATCH // 20)])
        if batch in (50, 150, 500):
            print(f"{batch * WORDS_PER_BATCH:>12,} {psutil.Process().memory_info().rss / 1e6:4.0f}")


if __name__ == "__main__":
    main()
