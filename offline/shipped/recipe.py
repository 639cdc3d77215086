"""The shipped model's sources, and the features among which MODE chooses."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from offline.corpus import Sentence, read_corpus
from offline.distill.labels import read_labelled
from offline.distill.mining import mine_names
from offline.distill.student import MIN_COUNT, TRAINER
from offline.public import public_file
from offline.shipped.known_names import name_words, read_known, whole_names
from offline.shipped.themes import theme_words
from offline.shipped.web_vectors import web_vectors
from offline.training import Recipe
from offline.words.cca import Embedding, learn_words
from offline.words.lexicon_file import load_lexicon, save_lexicon
from streamner.features.feature import window
from streamner.features.lexicon import Lexicon

HERE = Path(__file__).parent
WORK = Path("build/model")
LABELS, SELECTION = HERE / "labels.jsonl.xz", HERE / "selection.json"
HELD_OUT = 2_500  # posts from the start of recent/train

NEAR = (-1, 0, 1)
FEATURES = (
    *window("bias word bare shape place prefix3 prefix4 suffix2 suffix3 suffix4 suffix3|case"),
    *window("lower short_shape", NEAR),
    *window("lower[-1]|lower lower|lower[1]"),
    *window("lower[-1]|case case[-1]|case|case[1] case|style"),
    *window("web.vector web.cluster1000 cca.cluster400 cca.capitals|case", NEAR),
    *window("cca.vector cca.cluster100 cca.cluster1500 cca.cluster400|case web.cluster200"),
    *window("web.cluster200|case web.cluster1000|case web.listed|cca.frequency|case"),
    *window("parts.role parts.personal|case", NEAR),
    *window("parts.role|case mined.match|case mined.trust|case|style mined.types|case mined.sense"),
    *window("mined.types[-1] mined.types[1] lower[-1]|mined.types"),
    *window("themes.theme_of_post|case themes.theme_of_post|mined.types"),
)
CREDITS = (
    "W-NUT 2015 entity labels: Ritter et al. 2011 and Baldwin et al. 2015 (aritter/twitter_nlp).",
    "Model-labelled posts and model-written names: by a large language model.",
    "Web vectors: reduced from Explosion's vectors (CC0) in spaCy's en_core_web_lg.",
    "Posts, for labels, vectors, counts and mined names: the 26 public collections that "
    "docs/model-card.md lists.",
)


class Posts(NamedTuple):
    """Model-labelled. Only the first two are trained on."""

    drawn: list[Sentence]  # much as posts come
    chosen: list[Sentence]  # for their names, or for a model's doubts about them
    dev: list[Sentence]
    held_out: list[Sentence]


def recipe() -> Recipe:
    known = read_known()
    # Recent posts are few beside the older tweets, so they count twice.
    unlabelled = files_in("tweets") + 2 * files_in("recent/unlabelled")
    resources = {
        "cca": _kept("cca", lambda: _coarse(learn_words(unlabelled, Embedding()))),
        "web": _kept("web", lambda: _coarse(web_vectors(200_000, 128, (200, 1000)))),
        "parts": name_words(known),
    }
    from_labels = {"mined": partial(mine_names, known=whole_names(known)), "themes": theme_words}
    return Recipe(
        FEATURES,
        resources,
        from_labels,  # type: ignore[arg-type]
        TRAINER,
        MIN_COUNT,
        reads_text=True,
        credits=CREDITS,
    )


def gold(*names: str) -> list[Sentence]:
    """Tweets of W-NUT 2015, which people labelled."""
    return read_corpus([public_file(f"wnut15/{name}.conll") for name in names])


def posts() -> Posts:
    drawn, name_rich, dev = (
        read_corpus([public_file(f"recent/{name}")])
        for name in ("train.jsonl.xz", "train-name-rich.jsonl.xz", "dev.jsonl")
    )
    doubtful = read_labelled(LABELS, files_in("recent/unlabelled") + files_in("tweets"))
    return Posts(drawn[HELD_OUT:], name_rich + doubtful, dev, drawn[:HELD_OUT])


def files_in(folder: str) -> list[Path]:
    return sorted(public_file(folder).iterdir())


def _kept(name: str, make: Callable[[], Lexicon]) -> Lexicon:
    file = WORK / f"{name}.npz"
    if not file.exists():
        save_lexicon(make(), file)
    return load_lexicon(file)


def _coarse(lexicon: Lexicon) -> Lexicon:
    """Vectors in steps of three compress to about three bits a number."""
    vector = (np.round(lexicon.columns["vector"] / 3) * 3).astype(np.int8)
    return replace(lexicon, columns={**lexicon.columns, "vector": vector})
