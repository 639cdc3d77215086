"""Finds or makes the teacher: a streamner model as it is, or a fine-tuned transformer."""

import hashlib
import shutil
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec

from offline.corpus import UNTYPED, Sentence, has_text, types_of
from offline.distill.labels import Teacher
from offline.evaluation import evaluate
from offline.training.continuing import continued
from offline.training.design import read, reads_mentions
from streamner import Tagger, load
from streamner.errors import UsageError
from streamner.model.directory import MANIFEST

ENOUGH_TO_RENAME = 3  # entities


@dataclass(frozen=True)
class FineTuning:
    base: str = "FacebookAI/roberta-base"  # a name on the Hugging Face hub, or a folder
    epochs: int = 5
    learning_rate: float = 6e-5
    seed: int = 0


def teacher_for(gold: Sequence[Sentence], tuning: FineTuning, folder: Path) -> tuple[str, Teacher]:
    """Its name, which changes with whatever would change it, and the teacher.

    A transformer is kept in the folder under that name, and is not fine-tuned twice.
    """
    if Path(tuning.base, MANIFEST).is_file():
        tagger = load(tuning.base)
        return tagger.model.id, tagger

    from offline.distill.transformer import Transformer  # only now is torch needed

    lessons = [sentence if sentence.original else sentence[:2] for sentence in gold]
    name = "teacher-" + hashlib.sha256(msgspec.json.encode([tuning, lessons])).hexdigest()[:8]
    if not (folder / name).exists():
        tokens, labels = read(gold, has_text(gold))
        teacher = Transformer.fine_tune(
            tuning.base,
            tokens.strings(),
            tokens.by_tweet(labels),
            reads_mentions=reads_mentions(gold),
            epochs=tuning.epochs,
            learning_rate=tuning.learning_rate,
            seed=tuning.seed,
        )
        partial = folder / f".{name}"
        shutil.rmtree(partial, ignore_errors=True)
        teacher.save(partial)
        partial.rename(folder / name)
    return name, Transformer(folder / name)


def with_types_of(gold: Sequence[Sentence], teacher: Tagger) -> tuple[Tagger, dict[str, str]]:
    """The teacher once it has learned any further types of the corpus, and its types to rename.

    Otherwise its tweets would teach the student never to find those.
    """
    types = types_of(gold)
    further = types.difference(teacher.types)
    if not further:
        return teacher, {}
    if UNTYPED in further or teacher.types == (UNTYPED,):
        raise UsageError("Only one of the teacher and the corpus tells types apart: add --untyped.")
    return Tagger(continued(teacher.model, gold)), _renamed(teacher, gold, types)


def _renamed(teacher: Tagger, gold: Sequence[Sentence], types: set[str]) -> dict[str, str]:
    """Types that the corpus never uses and often calls by a further name, as PER for person."""
    result = evaluate(teacher, gold)
    found = Counter(kind for entities in result.predicted for _, _, kind in entities)
    retyped = [
        (old, new, count)
        for (new, old), count in result.confusions().most_common()
        if old not in types and new not in teacher.types
    ]

    def often(count: int, total: int) -> bool:
        return count >= max(ENOUGH_TO_RENAME, total / 3)

    own_scheme = often(sum(count for _, _, count in retyped), found.total())  # so rare types go too
    return {old: new for old, new, n in reversed(retyped) if own_scheme or often(n, found[old])}
