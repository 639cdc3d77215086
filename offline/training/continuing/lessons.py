"""Which names were corrected, and sentences to practise them in.

A correction may be about a name (Zorblax is a company) or about one place (this Mexico is a team).
Each name is put where other entities stood. There it is labelled as the user did if the lesson is
about the name, and otherwise as the model reads it now, which keeps the lesson to its own context.
"""

import random
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from statistics import median

from offline.corpus import Marked, Span
from streamner.features.feature import window
from streamner.features.gazetteer import Gazetteer, numbered
from streamner.features.words import Words, as_matched
from streamner.model.model import Model
from streamner.tagging.familiarity import KNOWN, Familiarity
from streamner.tagging.tagger import Entity, Tagger

FEATURES = window("taught.match|case lower[-1]|taught.match taught.match|lower[1]")
LONGEST = 12  # tokens
PLACES_TO_PRACTISE = 10
COMMONEST_WORDS = 2_000  # such as Will and Link, which are plain words in any case
UNSURE = 0.5
SURE = 0.75  # the confidence from which one correction does not overturn a name everywhere

Verdicts = Counter[str | None]  # how many posts give a name each type, or none
Place = tuple[Marked, Span]
ALONE: Place = Marked("", []), (0, 0, "")


def corrected_names(taggers: Sequence[Tagger], marked: Sequence[Marked]) -> dict[str, Verdicts]:
    """Each name that a tagger gets wrong or barely right, with what the labels say of it."""
    verdicts: dict[str, Verdicts] = defaultdict(Counter)
    wrong: set[str] = set()
    found = zip(
        *(tagger.tag_batch([text for text, _ in marked]) for tagger in taggers), strict=True
    )
    for (text, entities), readings in zip(marked, found, strict=True):
        gold, guesses = set(entities), [set(map(_span, reading)) for reading in readings]
        wrong |= {text[a:b] for guess in guesses for a, b, _ in gold ^ guess}
        wrong |= {e.text for reading in readings for e in reading if e.confidence < UNSURE}
        labelled = {(a, b): kind for a, b, kind in gold}
        said = {(text[a:b], labelled.get((a, b))) for a, b, _ in gold.union(*guesses)}
        for name, kind in sorted(said, key=str):
            verdicts[name][kind] += 1
    return {name: verdicts[name] for name in sorted(wrong)}


def with_names(model: Model, names: Mapping[str, Verdicts]) -> Model:
    """Each name is a kind of its own in the gazetteer `taught`, which keeps those taught before."""
    earlier = model.resources.get("taught")
    phrases = list(earlier.phrases) if isinstance(earlier, Gazetteer) else []
    phrases = list(dict.fromkeys([*phrases, *as_matched(list(names))]))
    features = tuple(dict.fromkeys(model.crf.features + FEATURES))
    resources = {**model.resources, "taught": Gazetteer(phrases, numbered(phrases), LONGEST)}
    return replace(model, crf=replace(model.crf, features=features), resources=resources)


def practice(
    tagger: Tagger, names: Mapping[str, Verdicts], marked: Sequence[Marked]
) -> list[Marked]:
    rng = random.Random(0)
    familiarity = Familiarity(tagger.model.vocabulary, tagger.model.resources)
    commonest = set(familiarity.commonest(COMMONEST_WORDS))
    places = [
        (post, span) for post in marked for span in post.entities if post.text[span[0]].isalnum()
    ]
    sentences = []
    for name, verdicts in names.items():
        drawn = rng.sample(places, min(len(places), PLACES_TO_PRACTISE))
        chosen = [ALONE, *(place for place in drawn if name not in place[0].text)]
        trials = [_put(name, place) for place in chosen]
        readings = tagger.tag_batch([trial.text for trial, _ in trials])
        [(kind, posts)] = verdicts.most_common(1)
        against = median(
            sum(e.confidence for e in reading if (e.start, e.end) == span and e.type != kind)
            for (_, span), reading in zip(trials, readings, strict=True)
        )
        familiar = all(familiarity.judge(Words.of(name.split())) == KNOWN)
        # One post cannot unmake a name, make a plain word one, or retype a known one.
        plain_word = name.isalpha() and (name.islower() or name.lower() in commonest)
        retyped = kind in tagger.types and against >= SURE
        doubtful = not kind or (familiar and (plain_word or retyped))
        if posts > 2 * (verdicts.total() - posts) and posts >= (2 if doubtful else 1):
            if kind and not familiar:
                trials += [_put(form, place) for form in _other_forms(name) for place in chosen[:4]]
            for (text, others), (start, end) in trials:
                sentences.append(
                    Marked(text, sorted([*others, (start, end, kind)] if kind else others))
                )
        else:
            for (trial, _), reading in zip(trials, readings, strict=True):
                sentences.append(Marked(trial.text, list(map(_span, reading))))
    return sentences


def _other_forms(name: str) -> list[str]:
    """A rare name is the same name in any case, and as a hashtag."""
    hashtag = "#" + "".join(filter(str.isalnum, name)) if name[0].isalnum() else name
    return sorted({name.lower(), name.title(), name.upper(), hashtag} - {name})


def _put(name: str, place: Place) -> tuple[Marked, tuple[int, int]]:
    """The post with the name for one entity, its other entities, and where the name now is."""
    (text, entities), (start, end, _) = place
    shift = len(name) - (end - start)
    others = [(a, b, kind) for a, b, kind in entities if b <= start]
    others += [(a + shift, b + shift, kind) for a, b, kind in entities if a >= end]
    return Marked(text[:start] + name + text[end:], others), (start, start + len(name))


def _span(entity: Entity) -> Span:
    return entity.start, entity.end, entity.type
