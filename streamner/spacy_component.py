"""`nlp.add_pipe("streamner")`. spaCy imports this for every pipeline, so the tagger waits."""

import csv
import warnings
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice, pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any

from spacy.language import Language
from spacy.tokens import Doc, Span
from spacy.util import filter_spans, minibatch

import streamner

if TYPE_CHECKING:
    from streamner import Entity, Tagger
    from streamner.formats.names import NameList

MODEL, NAMES = "model", "names.csv"  # in the component's folder of a saved pipeline
ANNOTATIONS = ("TAG", "POS", "MORPH", "LEMMA", "DEP", "ENT_IOB")
MOST_SPLITS = 200  # in one document, since spaCy passes over all of it for each

Doc.set_extension("streamner", default=None, force=True)


class Component:
    def __init__(self, name: str, overwrite_ents: bool, options: dict[str, Any]) -> None:
        """`options` are the arguments of `streamner.load`."""
        self.name = name
        self._overwrite_ents = overwrite_ents
        self._options = options
        # A pipeline that was saved elsewhere names files that `from_disk` is about to replace.
        sources = options["path"], options["names"]
        if all(Path(source).exists() for source in sources if isinstance(source, str)):
            _ = self.tagger

    @cached_property
    def tagger(self) -> "Tagger":
        return streamner.load(**self._options)

    @property
    def labels(self) -> tuple[str, ...]:
        """spaCy asks before `from_disk` too, when there may be no tagger yet."""
        return self.tagger.types if "tagger" in vars(self) else ()

    def __call__(self, doc: Doc) -> Doc:
        return self._annotate(doc, self.tagger.tag(doc.text))

    def pipe(self, docs: Iterable[Doc], batch_size: int = 1000) -> Iterator[Doc]:
        for batch in minibatch(docs, batch_size):
            yield from map(self._annotate, batch, self.tagger.tag_batch(doc.text for doc in batch))

    def _annotate(self, doc: Doc, entities: Sequence["Entity"]) -> Doc:
        if entities and _has_only_tokens(doc):
            _split_tokens(doc, [edge for x in entities for edge in (x.start, x.end)])
        spans = [_span(doc, entity) for entity in entities]
        if any(second.start < first.end for first, second in pairwise(spans)):
            warnings.warn(
                "Two entities share a token, so doc.ents has only one and doc.spans has both: add "
                "streamner with first=True, so that it can split the token, and cut up long texts.",
                stacklevel=2,
            )
        earlier = () if self._overwrite_ents else doc.ents
        taken = {token.i for span in earlier for token in span}
        free = [span for span in spans if taken.isdisjoint(range(span.start, span.end))]
        doc.ents = [*earlier, *filter_spans(free)]
        doc.spans[self.name] = spans
        doc._.streamner = [entity.to_dict() for entity in entities]
        return doc

    def to_disk(self, path: Path, *, exclude: Iterable[str] = ()) -> None:
        """With copies of your model and names, so that the pipeline loads on any machine."""
        from streamner.model.directory import save_model

        folder, tagger = Path(path), self.tagger
        folder.mkdir(parents=True, exist_ok=True)
        if self._options["path"] is not None:
            save_model(tagger.model, folder / MODEL)
        if tagger.names is not None:
            _write_names(tagger.names, folder / NAMES)

    def from_disk(self, path: Path, *, exclude: Iterable[str] = ()) -> "Component":
        for option, copy in ("path", MODEL), ("names", NAMES):
            if self._options[option] is not None:
                self._options[option] = Path(path) / copy
        self.tagger = streamner.load(**self._options)
        return self


def make_component(
    nlp: Language,
    name: str,
    model: str | None = None,
    names: str | dict[str, str] | None = None,
    match: str = "auto",
    types: list[str] | None = None,
    min_confidence: float = 0.0,
    overwrite_ents: bool = False,
) -> Component:
    filters = {"types": types, "min_confidence": min_confidence}
    return Component(
        name, overwrite_ents, {"path": model, "names": names, "match": match} | filters
    )


Language.factory(
    "streamner",
    assigns=["doc.ents", "doc.spans", "doc._.streamner", "token.ent_iob", "token.ent_type"],
    retokenizes=True,
    func=make_component,
)


def _has_only_tokens(doc: Doc) -> bool:
    """Splitting a token would spoil what earlier components said about it and its neighbours."""
    has_sentences = len(doc) > 1 and doc.has_annotation("SENT_START")
    return not (
        doc.spans or doc.tensor.size or has_sentences or any(map(doc.has_annotation, ANNOTATIONS))
    )


def _split_tokens(doc: Doc, edges: Iterable[int]) -> None:
    """Wherever an edge is inside one, as the end of WWII is in "WWII.Then"."""
    cuts: dict[int, set[int]] = {}
    for edge in edges:
        around = doc.char_span(edge - 1, edge + 1, alignment_mode="expand")
        if around and around[0].idx < edge < around[0].idx + len(around[0]):
            cuts.setdefault(around.start, set()).add(edge - around[0].idx)
    if cuts:
        with doc.retokenize() as retokenizer:
            for index, inside in islice(cuts.items(), MOST_SPLITS):
                token = doc[index]
                parts = [token.text[a:b] for a, b in pairwise([0, *sorted(inside), len(token)])]
                retokenizer.split(token, parts, [(token, n) for n in range(len(parts))])


def _span(doc: Doc, entity: "Entity") -> Span:
    own_id = entity.id or 0
    return doc.char_span(
        entity.start, entity.end, entity.type, own_id, alignment_mode="expand", span_id=own_id
    )


def _write_names(names: "NameList", path: Path) -> None:
    from streamner.formats.names import MATCHES

    matches = {number: word for word, number in MATCHES.items()}
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, quoting=csv.QUOTE_ALL)
        writer.writerow(["name", "type", "id", "match"])
        for row, (kind, match) in enumerate(zip(names.kinds, names.matches, strict=True)):
            writer.writerow([names.names[row], names.types[kind], names.ids[row], matches[match]])
