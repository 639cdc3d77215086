"""The list of well-known names, which is model-written, and what it says of single words."""

import csv
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np

from offline.distill.mining import KnownNames
from streamner.features.lexicon import Lexicon
from streamner.text.tokens import tokenize

FILE = Path(__file__).with_name("known-names.tsv")
NAME_PARTS = GIVEN, SURNAME = "given-name", "surname"  # in the file, but no types of entity


def read_known() -> dict[str, list[str]]:
    """Each name with its types, in the file's order."""
    names = defaultdict(list)
    with FILE.open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE):
            names[row["name"]] = row["types"].split()
    return names


def whole_names(known: KnownNames) -> KnownNames:
    typed = {name: [x for x in kinds if x not in NAME_PARTS] for name, kinds in known.items()}
    return {name: kinds for name, kinds in typed.items() if kinds}


def name_words(known: KnownNames) -> Lexicon:
    """`role` is a word's usual type and place in a name; `personal`, its use in people's names."""
    roles: dict[str, Counter[tuple[str, bool, bool]]] = defaultdict(Counter)
    personal: dict[str, int] = defaultdict(int)
    split = tokenize([name.lower() for name in known], splits_compounds=True).strings()
    for words, kinds in zip(split, known.values(), strict=True):
        for kind in kinds:
            if kind == GIVEN or (kind == "person" and len(words) == 2):
                personal[words[0]] |= 1
            if kind == SURNAME or (kind == "person" and len(words) == 2):
                personal[words[-1]] |= 2
            for at, word in enumerate(words if kind not in NAME_PARTS else ()):
                roles[word][kind, at == 0, at == len(words) - 1] += 1

    numbers: dict[object, int] = {}

    def role(counts: Counter[tuple[str, bool, bool]]) -> int:
        if not counts:
            return 0
        [(usual, count)], total = counts.most_common(1), counts.total()
        return numbers.setdefault(
            (usual, total > 1, total > 5, count > 0.6 * total), len(numbers) + 1
        )

    listed = sorted({*roles, *personal})
    return Lexicon.of(
        listed,
        role=np.array([role(roles[word]) for word in listed]),
        personal=np.array([personal[word] for word in listed]),
    )
