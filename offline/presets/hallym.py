"""The features in section 4 of Yang and Kim (2015), "Hallym: Named Entity Recognition on Twitter
with Induced Word Representation"."""

import re
from pathlib import Path

import joblib

from offline.presets.syntax import ARK_CLUSTERS_CREDIT, RITTER_CREDIT, treebank_taggers
from offline.public import cache_directory, data_directory, public_file
from offline.training import Lbfgs, Recipe
from offline.words.cca import Embedding, learn_words
from offline.words.lexicon_file import load_lexicon, save_lexicon
from streamner.errors import UsageError
from streamner.features.feature import window
from streamner.features.gazetteer import Gazetteer
from streamner.features.lexicon import Lexicon
from streamner.formats.files import read_lines
from streamner.formats.name_lists import list_files

ORTHOGRAPHY = (
    *window("word", (-1, 0, 1)),
    *window("word[-1]|word", (-1, 0)),
    *window("prefix1 prefix2 prefix3 suffix1 suffix2 suffix3"),
    *window("initial_capital all_capitals"),
    *window("has_digit one_digit two_digits"),
    *window("has_hyphen has_punctuation"),
)
SYNTAX = window("word|pos.tag chunk.tag word|chunk.tag")
REPRESENTATIONS = window("brown.path cca.vector")

EMBEDDING = Embedding(dimensions=50, window=1, min_count=3, max_words=1_000_000, clusters=())
# Two of the shared task's 53 gazetteers are not public. These take their place, if they are here.
STAND_INS = ("names/wikidata-cities.txt", "names/wikidata-persons.txt")


def baseline() -> Recipe:
    """The organisers' system: the paper's base features, with the shared task's gazetteers."""
    stand_ins = [path for name in STAND_INS if (path := data_directory() / name).exists()]
    gazetteers = {
        "list_" + re.sub(r"\W", "_", file.name): Gazetteer.of(list(read_lines(file)))
        for file in [*list_files(public_file("lexicons")), *stand_ins]
    }
    credits = ["The W-NUT 2015 gazetteers (Ritter et al. 2011; Baldwin et al. 2015), GPL-3.0"]
    if stand_ins:
        credits.append("Names from Wikidata (Mishra and Diesner 2016), CC0")
    return Recipe(
        ORTHOGRAPHY + window(" ".join(f"{name}.kind" for name in gazetteers)),
        gazetteers,
        trainer=Lbfgs(l2=0.3, iterations=60),
        credits=tuple(credits),
    )


def recipe() -> Recipe:
    base, syntax = baseline(), treebank_taggers()
    return Recipe(
        base.features + SYNTAX + REPRESENTATIONS,
        {**base.resources, **syntax, "brown": syntax["ark"], "cca": vectors()},
        trainer=base.trainer,
        credits=(*base.credits, RITTER_CREDIT, ARK_CLUSTERS_CREDIT),
    )


def vectors() -> Lexicon:
    """Learned once for each set of tweets."""
    tweets = tweet_files()
    stamps = [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in tweets]
    cached = cache_directory() / f"vectors-{joblib.hash((stamps, repr(EMBEDDING)))}.npz"
    if not cached.exists():
        save_lexicon(learn_words(tweets, EMBEDDING), cached)
    return load_lexicon(cached)


def tweet_files() -> list[Path]:
    folder = data_directory() / "tweets"
    if folder.is_dir() and (files := list_files(folder)):
        return files
    raise UsageError(
        f"The hallym preset learns word vectors from unlabelled tweets: put files of your own, "
        f"with one tweet on each line, in {folder}."
    )
