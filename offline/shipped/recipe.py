"""The shipped model's sources, and the features among which MODE chooses."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from offline.corpus import Sentence, read_corpus
from offline.distill.labels import read_labelled
from offline.distill.student import student_recipe
from offline.presets.tweets import FEATURES
from offline.public import public_file
from offline.shipped.web_vectors import web_vectors
from offline.training import Recipe
from offline.words.cca import Embedding, learn_words
from offline.words.lexicon_file import load_lexicon, save_lexicon
from streamner.features.feature import window
from streamner.features.lexicon import Lexicon

HERE = Path(__file__).parent
WORK = Path("build/model")
# The first teacher never saw dev2015. The second is the first, fine-tuned further with it.
FIRST_LABELS, SECOND_LABELS = HERE / "labels-1.jsonl.xz", HERE / "labels-2.jsonl.xz"
SELECTION = HERE / "selection.json"

MORE_FEATURES = window(
    "prefix5 suffix5 length suffix3[-1] suffix3[1] word[-1] word[1] lower[-1]|case case|lower[1] "
    "cca.cluster100[-2] cca.cluster100[2] web.cluster200[-2] web.cluster200[2]"
)
CREDITS = (
    "W-NUT 2015 entity labels: Ritter et al. 2011 and Baldwin et al. 2015 (aritter/twitter_nlp).",
    "Model-labelled tweets: by FacebookAI/roberta-large (MIT), fine-tuned on those labels.",
    "Web vectors: reduced from Explosion's vectors (CC0) in spaCy's en_core_web_lg.",
    "Unlabelled tweets, for vectors, counts and mined names: the 20 public collections that "
    "docs/model-card.md lists.",
)


def recipe() -> Recipe:
    resources = {
        "cca": _kept("cca", lambda: _coarse(learn_words(tweet_files(), Embedding()))),
        "web": _kept("web", lambda: _coarse(web_vectors(200_000, 128, (200, 1000)))),
    }
    return student_recipe(Recipe(FEATURES + MORE_FEATURES, resources, credits=CREDITS))


def gold(*names: str) -> list[Sentence]:
    return read_corpus([public_file(f"wnut15/{name}.conll") for name in names])


def model_labelled(labels: Path) -> list[Sentence]:
    return read_labelled(labels, tweet_files())


def tweet_files() -> list[Path]:
    return sorted(public_file("tweets").iterdir())


def _kept(name: str, make: Callable[[], Lexicon]) -> Lexicon:
    file = WORK / f"{name}.npz"
    if not file.exists():
        save_lexicon(make(), file)
    return load_lexicon(file)


def _coarse(lexicon: Lexicon) -> Lexicon:
    """Vectors in steps of three compress to about three bits a number."""
    vector = (np.round(lexicon.columns["vector"] / 3) * 3).astype(np.int8)
    return replace(lexicon, columns={**lexicon.columns, "vector": vector})
