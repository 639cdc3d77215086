"""Text in, entities out."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import repeat
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from streamner.crf.spans import TOKEN_SPAN, find_spans, roles_of
from streamner.errors import UsageError, needing_extra
from streamner.features.attributes import BUILT_IN
from streamner.formats.name_lists import read_names
from streamner.formats.names import NameList
from streamner.jit import Records
from streamner.model.directory import load_model
from streamner.model.model import Model
from streamner.tagging.batches import check_strings, collection_paused, listed, pieces
from streamner.tagging.columns import texts_of
from streamner.tagging.entity import Entity
from streamner.tagging.familiarity import KNOWN, UNKNOWN, Familiarity
from streamner.tagging.findings import Tagged, findings_of, ids_of, placed
from streamner.tagging.names import Names
from streamner.tagging.pickling import Parcel
from streamner.tagging.scorer import Scorer
from streamner.tagging.stretches import in_stretches
from streamner.text.labels import Span, bio_labels, token_spans, type_spellings
from streamner.text.tokens import Tokens, pack, tokenize, tokenize_packed

if TYPE_CHECKING:
    import pyarrow

__all__ = ["Entity", "Tagger", "load"]

# Work goes through the compiled code in pieces that fit the processor's cache.
CHARACTERS_AT_ONCE = 80_000
TOKENS_AT_ONCE = 10_000
COMMON_WORDS = 16_000
TAGGERS_KEPT = 4  # of those that a process has unpickled


class Tagger:
    """Finds entities in texts. `streamner.load` makes one, and describes these arguments.

    It may be shared between threads, which take turns, and may be pickled. `types` holds the
    types that it can return, `model.id` names its model, and `names` is your list, if it has one.
    """

    def __init__(
        self,
        model: Model,
        names: NameList | Mapping[str, str] | None = None,
        types: Iterable[str] | None = None,
        min_confidence: float = 0.0,
    ) -> None:
        self.model = model
        self.names = read_names(names) if isinstance(names, Mapping) else names
        self._names = Names(self.names, model) if self.names else None
        self._all_types = self._names.types if self._names else model.types
        self.types = _chosen(self._all_types, types)
        if not 0 <= min_confidence <= 1:
            raise UsageError(f"The least confidence must be from 0 to 1, not {min_confidence}.")
        self._options = (self.names, self.types, min_confidence)
        self._thresholds = np.array(
            [min_confidence if kind in self.types else np.inf for kind in self._all_types]
        )
        self._filters = bool(self._thresholds.any())

        labels, self._calibration = model.crf.labels, model.about.calibration
        self._roles = roles_of(labels, self._all_types)
        self._familiarity = Familiarity(model.vocabulary, model.resources)
        self._scorer = Scorer(
            model.crf,
            model.resources,
            label_bias=np.float32(-self._calibration.entity_bias) * (np.array(labels) == "O"),
            extras={"lower": BUILT_IN["lower"], "familiarity": self._familiarity.attribute},  # type: ignore[dict-item]
        )
        # One new word costs as much as thirty together, which matters to those who tag one text
        # at a time, so the common words are folded now.
        common = self._familiarity.commonest(COMMON_WORDS)
        for piece in pieces([*common, *map(str.capitalize, common)], CHARACTERS_AT_ONCE):
            self._scorer.number(Tokens.from_words([piece]))

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickled, (Parcel.of(self.model, *self._options),)

    @property
    def tokens_seen(self) -> int:
        return int(self._familiarity.counts.sum())

    @property
    def words_seen(self) -> int:
        return int(self._familiarity.counts[[UNKNOWN, KNOWN]].sum())

    @property
    def unknown_words_seen(self) -> int:
        return int(self._familiarity.counts[UNKNOWN])

    def tag(self, text: str) -> list[Entity]:
        """The entities of one text, in order and never overlapping.

        Raises:
            TypeError: The text is not a `str`.
        """
        return self._entities([text], self._tagged([text], 0, False))[0]

    def tag_batch(self, texts: Iterable[str]) -> list[list[Entity]]:
        """For each of the texts, what `tag` returns. This is the fast path.

        Raises:
            TypeError: An item is not a `str`, or `texts` is itself one string.
        """
        return self._listed(texts, foreign=False)

    def tag_table(self, texts: Iterable[Any]) -> "pyarrow.Table":
        """What `tag_batch` finds, as a table with a row for each entity.

        `texts` is a list, or a column of pandas, Polars or Arrow, in which a null or NaN has no
        entities. The table has `row`, the text's position from 0, and then the fields of `Entity`.

        Raises:
            TypeError: An item is neither a `str` nor missing, or `texts` is not one column.
            StreamnerError: pyarrow is not installed.
        """
        with needing_extra("parquet", "tag_table"):
            from streamner.tagging.tables import table_of

        def tagged() -> Iterator[Tagged]:
            first = 0
            for some in texts_of(texts):
                yield from self._tagged(some, first, foreign=False)
                first += len(some)

        return table_of(tagged(), self._all_types, self.names)

    def tag_foreign(self, texts: Iterable[str]) -> list[list[Entity]]:
        """Like `tag_batch`, for languages that the model does not cover: finds only your names."""
        return self._listed(texts, foreign=True) if self._names else [[] for _ in texts]

    def _listed(self, texts: Iterable[str], foreign: bool) -> list[list[Entity]]:
        texts = listed(texts, "texts")
        try:
            # The results hold no cycles, yet their lists would set off collection after collection.
            with collection_paused():
                return self._entities(texts, self._tagged(texts, 0, foreign))
        except TypeError:  # checking only now spares a good batch the cost
            check_strings(texts, "text", "; tag_table takes columns, and texts that are missing")
            raise

    def tag_tokens(self, tweets: Iterable[Sequence[str]]) -> list[list[str]]:
        """Takes tweets that are already split, and returns a BIO label for each of their tokens.

        Raises:
            TypeError: A token is not a `str`, or a tweet is one string and not a list.
        """
        found: list[list[str]] = []
        for piece in pieces([listed(words, "tokens") for words in tweets], TOKENS_AT_ONCE):
            tokens = read = Tokens.from_words(piece)
            if self.model.crf.splits_compounds:  # it knows only our own tokens
                read = self.tokenize([" ".join(words) for words in piece])
            entities: list[list[Span]] = [[] for _ in piece]
            columns = placed(self._find(read), read)[["text", "start", "end", "type"]]
            for text, start, end, kind in columns.tolist():
                entities[text].append((start, end, self._all_types[kind]))
            found += tokens.by_tweet(bio_labels(token_spans(tokens, entities), len(tokens.starts)))
        return found

    def tokenize(self, texts: Sequence[str]) -> Tokens:
        """The texts as this tagger's model reads them."""
        return tokenize(texts, self.model.crf.splits_compounds)

    def _entities(self, texts: Sequence[str], tagged: Iterable[Tagged]) -> list[list[Entity]]:
        entities: list[list[Entity]] = [[] for _ in texts]
        types = self._all_types
        for _, found in tagged:
            columns = (found[x].tolist() for x in ("text", "start", "end", "type", "confidence"))
            rows = zip(*columns, self._ids(found), strict=False)
            for text, start, end, kind, confidence, own_id in rows:
                entity = Entity(texts[text][start:end], types[kind], start, end, confidence, own_id)
                entities[text].append(entity)
        return entities

    def _tagged(self, texts: Sequence[str], first: int, foreign: bool) -> Iterator[Tagged]:
        """A piece at a time. The texts are numbered from `first`."""

        def tag(piece: Sequence[str]) -> Tagged:
            chars, origins = pack(piece)
            tokens = tokenize_packed(chars, origins, self.model.crf.splits_compounds)
            return Tagged(chars, placed(self._find(tokens, foreign), tokens, first))

        for piece in pieces(texts, CHARACTERS_AT_ONCE):
            if piece and len(piece[0]) > CHARACTERS_AT_ONCE:
                yield from in_stretches(piece[0], CHARACTERS_AT_ONCE, tag)
            else:
                yield tag(piece)
            first += len(piece)

    def _ids(self, findings: Records) -> Iterable[str | None]:
        if self.names is None or not self.names.has_ids:
            return repeat(None)
        return ids_of(findings["name"], self.names)

    def _find(self, tokens: Tokens, foreign: bool = False) -> Records:
        spans, scorer = np.empty(len(tokens.starts), TOKEN_SPAN), self._scorer
        with scorer.lock:
            labels, scores, odds, extras = scorer.decode(tokens)
            count = find_spans(
                labels, scores, tokens.lines, scorer.transitions, self._roles, odds, spans
            )
            if not foreign:
                self._familiarity.count(extras["familiarity"])
        findings = findings_of(spans[:count], tokens, self._calibration)
        if self._names:
            findings = self._names.overrule(tokens, extras["lower"], findings, foreign)
        if self._filters:
            findings = findings[findings["confidence"] >= self._thresholds[findings["type"]]]
        return findings


def load(
    path: str | os.PathLike[str] | None = None,
    *,
    names: str | os.PathLike[str] | Mapping[str, str] | None = None,
    types: Iterable[str] | None = None,
    min_confidence: float = 0.0,
    match: str = "auto",
) -> Tagger:
    """Returns a tagger.

    Args:
        path: A model directory. The default is the shipped model.
        names: Your own names: a file, a folder of files, or a mapping from name to type.
        types: Keep only entities of these types, written in any case. The default is all.
        min_confidence: Keep only entities with at least this confidence, from 0 to 1.
        match: How names match unless their rows say: `auto`, `always` or `exact`.

    Raises:
        StreamnerError: The model is missing or damaged, or a name, a type or the confidence is
            not valid. Its message gives the cause and the remedy.
    """
    source = names if names is None or isinstance(names, Mapping) else Path(names)
    with collection_paused():  # which would take a third of the time
        name_list = None if source is None else read_names(source, match)
    return Tagger(load_model(path), name_list, types, min_confidence)


@lru_cache(TAGGERS_KEPT)
def _unpickled(parcel: Parcel) -> Tagger:
    """A worker may be sent the same tagger with each of its tasks, and builds it only once."""
    return Tagger(parcel.unpack_model(), parcel.names, parcel.types, parcel.min_confidence)


def _chosen(types: tuple[str, ...], wanted: Iterable[str] | None) -> tuple[str, ...]:
    asked, spellings = [] if wanted is None else listed(wanted, "types"), type_spellings(types)
    check_strings(asked, "type")
    for kind in asked:
        if kind.lower() not in spellings:
            raise UsageError(f"There is no type {kind!r}: choose from {', '.join(types)}.")
    return tuple(dict.fromkeys(spellings[kind.lower()] for kind in asked)) or types
