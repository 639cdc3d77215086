"""Finds or makes the teacher: a streamner model as it is, or a fine-tuned transformer."""

import hashlib
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec

from offline.corpus import Sentence, with_one_spelling
from offline.distill.labels import Teacher
from offline.training.design import read, reads_mentions
from streamner import Tagger, load
from streamner.errors import UsageError
from streamner.model.directory import MANIFEST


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

    name = "teacher-" + hashlib.sha256(msgspec.json.encode([tuning, gold])).hexdigest()[:8]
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


def has_text(gold: Sequence[Sentence]) -> bool:
    """If so, a teacher learns from our own tokens, with compounds split, and must label such."""
    return any(sentence.original for sentence in gold)


def in_teachers_types(gold: Sequence[Sentence], teacher: Teacher) -> Sequence[Sentence]:
    """A ready-made teacher that lacks a type would teach the student never to find it."""
    if not isinstance(teacher, Tagger):
        return gold
    gold = with_one_spelling(gold, teacher.types)
    types = {label[2:] for sentence in gold for label in sentence.labels if label != "O"}
    if lacking := sorted(types.difference(teacher.types)):
        raise UsageError(
            f"The teacher lacks the corpus's types {', '.join(lacking)}: "
            "use a teacher that has them, or --untyped."
        )
    return gold
