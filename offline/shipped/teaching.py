"""Makes the stored labels again. It takes about two hours of one core, and the `distill` extra."""

from offline.distill.labels import label
from offline.distill.sampling import choose
from offline.distill.teachers import FineTuning, teacher_for
from offline.shipped.recipe import WORK, gold, tweet_files

FIRST_COUNT, TOTAL = 24_000, 106_000
# Everyday tweets about events count for more than those on one narrow subject.
WEIGHTS = {
    "semeval_2013_2017": 5,
    "geo_us_2014": 2.5,
    "wnut17_raw": 2.5,
    "swiftkey_hc": 2,
    "sentiment140_100k": 1.5,
    "tweeteval": 1.5,
    "nba_mentions": 0.7,
    "crisislex": 0.5,
    "war_recent": 0.5,
    "health_news": 0.4,
    "airline": 0.3,
    "stocknet": 0.3,
    "stocks_2014": 0.3,
}


def main() -> None:
    files = tweet_files()
    lines = choose({file: WEIGHTS.get(file.name.split(".")[0], 1) for file in files}, TOTAL, seed=0)
    WORK.mkdir(parents=True, exist_ok=True)

    tuning = FineTuning("FacebookAI/roberta-large", epochs=4, learning_rate=4e-5)
    name, teacher = teacher_for(gold("train", "dev"), tuning, WORK)
    label(teacher, name, files, lines[:FIRST_COUNT], WORK / "labels-1.jsonl")

    tuning = FineTuning(str(WORK / name), epochs=1, learning_rate=2e-5)
    name, teacher = teacher_for(gold("dev", "dev2015", "dev2015"), tuning, WORK)
    label(teacher, name, files, lines[FIRST_COUNT:], WORK / "labels-2.jsonl")


if __name__ == "__main__":
    main()
