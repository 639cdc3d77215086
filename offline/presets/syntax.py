"""Part-of-speech and chunk taggers: CRFs that serve other CRFs as resources.

They train in a second or so, which is why they are not stored.
"""

from collections.abc import Mapping
from statistics import fmean
from typing import cast

from offline.corpus import read_tagged
from offline.public import public_file
from offline.training import Recipe, Sgd, train
from offline.words.brown_file import read_clusters
from streamner.features.feature import Feature, window
from streamner.model.weights import Crf, Resource
from streamner.tagging.scorer import Scorer
from streamner.text.tokens import Tokens

Resources = dict[str, Resource]

ARK_CLUSTERS = "clusters/ark-50mpaths2.tsv"
ARK_TRAINING = ("pos/ark-oct27-train.conll", "pos/ark-oct27-dev.conll", "pos/ark-oct27-test.conll")
ARK_TEST = "pos/ark-daily547.conll"
ARK_CLUSTERS_CREDIT = "ARK's Brown clusters (Owoputi et al. 2013)"
ARK_CREDIT = "ARK Twitter POS (Gimpel et al. 2011; Owoputi et al. 2013), CC BY 3.0"
RITTER_CREDIT = "Twitter POS tags and chunks (Ritter et al. 2011), GPL-3.0"

POS_FEATURES = (
    *window("bias word shape case|style place has_digit has_hyphen lower[-1]|lower lower|lower[1]"),
    *window("prefix1 prefix2 prefix3 suffix1 suffix2 suffix3 suffix4 ark.path6 ark.path12"),
    *window("lower short_shape ark.path ark.path4 ark.path8", (-1, 0, 1)),
)
CHUNK_FEATURES = (
    *window("bias place lower|pos.tag pos.tag[-1]|pos.tag pos.tag|pos.tag[1]"),
    *window("lower short_shape ark.path ark.path6", (-1, 0, 1)),
    *window("pos.tag", range(-2, 3)),
)
TRAINER = Sgd(epochs=8, rate=0.5, dropout=0.2)


def ark_tagger() -> Resources:
    """`pos.tag` in ARK's tag set."""
    return _with_tagger(_clusters(), "pos", POS_FEATURES, *ARK_TRAINING)


def treebank_taggers() -> Resources:
    """`pos.tag` in the Penn Treebank's tag set with Ritter's additions, and `chunk.tag`."""
    resources = _with_tagger(_clusters(), "pos", POS_FEATURES, "pos/ritter-ptb.conll")
    return _with_tagger(resources, "chunk", CHUNK_FEATURES, "chunk/ritter.conll")


def pos_accuracy(resources: Mapping[str, Resource], corpus: str) -> float:
    """The percentage of the corpus's tokens that the compiled tagger gets right."""
    crf, sentences = cast(Crf, resources["pos"]), read_tagged([public_file(corpus)])
    found = Scorer(crf, resources).decode(Tokens.from_words([s.tokens for s in sentences])).labels
    gold = [label for sentence in sentences for label in sentence.labels]
    return 100 * fmean(crf.labels[n] == label for n, label in zip(found, gold, strict=True))


def _clusters() -> Resources:
    return {"ark": read_clusters(public_file(ARK_CLUSTERS))}


def _with_tagger(
    resources: Resources, name: str, features: tuple[Feature, ...], *corpus: str
) -> Resources:
    sentences = read_tagged(map(public_file, corpus))
    return resources | {name: train(sentences, Recipe(features, resources, trainer=TRAINER)).crf}
