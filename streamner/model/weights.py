"""What training produces."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

from streamner.crf import blocks
from streamner.features.feature import Feature
from streamner.features.gazetteer import Gazetteer
from streamner.features.keys import Index, Keys, build_index
from streamner.features.lexicon import Lexicon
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
    splits_compounds: bool = False  # it was trained on text that our tokenizer split that way

    def __post_init__(self) -> None:
        self.weights.flags.writeable = self.transitions.flags.writeable = False  # an id names them

    @cached_property
    def index(self) -> Index:
        return build_index(self.keys, room=1.5)  # most pairs of words have no weights

    @cached_property
    def padded_weights(self) -> blocks.Weights:
        return blocks.narrow(self.weights)

    @property
    def first_dense_row(self) -> int:
        return len(self.keys) + 1


Resource = Lexicon | Gazetteer | Crf  # data that a model carries, for its features to read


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
