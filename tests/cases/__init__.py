import json
from pathlib import Path

FOLDER = Path(__file__).parent
POSTS = [json.loads(line) for line in (FOLDER / "posts.jsonl").read_bytes().splitlines()]
NAMES = [json.loads(line) for line in (FOLDER / "names.jsonl").read_bytes().splitlines()]
CORPORA = FOLDER / "corpora"
JOURNALS = FOLDER / "journals"
CLEAN_CONLL = FOLDER / "conll" / "clean.conll"
UNTIDY_CONLL = sorted(set(CLEAN_CONLL.parent.iterdir()) - {CLEAN_CONLL})
