"""Everything that training needs, apart from the labelled tweets."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from offline.corpus import Sentence
from offline.training.examples import Trainer
from offline.training.lbfgs import Lbfgs
from streamner.features.feature import Feature
from streamner.model.weights import Resource

ListMaker = Callable[[Sequence[Sentence]], Resource]


@dataclass(frozen=True)
class Recipe:
    features: tuple[Feature, ...]
    resources: Mapping[str, Resource] = field(default_factory=dict)
    # Resources made from the labels. A training tweet only meets those made without it.
    from_labels: Mapping[str, ListMaker] = field(default_factory=dict)
    trainer: Trainer = field(default_factory=Lbfgs)
    min_count: int = 1  # a feature's rarer values get no weights
    # Train on text as our tokenizer splits it, compounds included, and not on a corpus's tokens.
    reads_text: bool = False
    credits: tuple[str, ...] = ()
