import json
from pathlib import Path

FOLDER = Path(__file__).parent


def _cases(name):
    return [json.loads(line) for line in (FOLDER / name).read_bytes().splitlines()]


POSTS = _cases("posts.jsonl") + _cases("sources.jsonl")
FILES = _cases("files/expected.jsonl")
NAMES = _cases("names.jsonl")
CORPORA = FOLDER / "corpora"
JOURNALS = FOLDER / "journals"
CLEAN_CONLL = FOLDER / "conll" / "clean.conll"
UNTIDY_CONLL = sorted(set(CLEAN_CONLL.parent.iterdir()) - {CLEAN_CONLL})
