"""What training produces."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

from streamner.features.attributes import Attribute, OfTweet, Resource
from streamner.features.feature import Feature
from streamner.features.keys import Keys, build_index
from streamner.jit import Floats


@dataclass(frozen=True, eq=False)
class Crf:
    """A linear-chain CRF. As another CRF's resource, it gives the attribute `tag`."""

    labels: tuple[str, ...]
    features: tuple[Feature, ...]
    keys: Keys  # the values of sparse features that have weights
    weights: Floats  # [row, label]: zeros, then a row for each key, then the vector features' rows
    transitions: Floats  # [from, to]
    reads_mentions: bool = False

    @cached_property
    def index(self) -> Keys:
        return build_index(self.keys)

    @property
    def first_dense_row(self) -> int:
        return len(self.keys) + 1

    def attributes(self, resources: Mapping[str, Resource]) -> dict[str, Attribute]:
        from streamner.tagging.scorer import Scorer  # which is built from a Crf

        scorer = Scorer(self, resources)
        return {"tag": OfTweet(lambda tokens: scorer.decode(tokens).labels + 1)}


def resources_for(
    features: Iterable[Feature], available: Mapping[str, Resource]
) -> dict[str, Resource]:
    """Those that the features read, directly or through another CRF."""
    needed: dict[str, Resource] = {}
    for name in sorted({name for feature in features for name in feature.resources}):
        if name in available:
            needed[name] = resource = available[name]
            if isinstance(resource, Crf):
                needed |= resources_for(resource.features, available)
    return needed
