"""Which model a search returns, and how that fares on posts that no choice was made on."""

from typing import NamedTuple

from offline.corpus import has_entities, with_one_spelling
from offline.evaluation import Evaluation, evaluate
from offline.scoring import Score
from offline.selection.front import Point, Preference
from offline.selection.posts import Posts, Use
from offline.selection.search import Outcome
from offline.training import Recipe
from offline.training.calibration import calibrate
from streamner.model.model import Model
from streamner.tagging.tagger import Tagger

Interval = tuple[float, float]  # 95%


class Measured(NamedTuple):
    score: Score
    interval: Interval  # of F1

    @classmethod
    def of(cls, result: Evaluation) -> "Measured":
        return cls(result.scores.typed, result.intervals()["typed"])


class HeldOut(NamedTuple):
    posts: int
    chosen: Measured
    plain: Measured  # what `streamner train` makes of the same posts and options
    gain: Interval  # of F1, from plain to chosen


class Verdict(NamedTuple):
    chosen: Point
    overruled: Point | None  # the search's winner, if all features did better in the check
    held_out: HeldOut | None  # None if no entity was set aside
    model: Model


def conclude(outcome: Outcome, preference: Preference, posts: Posts, recipe: Recipe) -> Verdict:
    """A point that the user asked for gets no check, and keeps its own bias."""
    chosen, overruled = preference.choose(outcome.front), None
    by_default = preference == Preference()
    if by_default and not _passes_check(chosen.applied_to(recipe), recipe, posts):
        chosen, overruled = outcome.everything, chosen
    selected, bias = chosen.applied_to(recipe), None if by_default else chosen.bias
    held_out = _report(selected, bias, recipe, posts)
    return Verdict(chosen, overruled, held_out, posts.finish(selected, Use.REPORT, bias))


def _passes_check(selected: Recipe, everything: Recipe, posts: Posts) -> bool:
    """Each has its best bias, or a selection could win by what calibration gives anyway."""
    check = posts.of(Use.CHECK)

    def f1(recipe: Recipe) -> float:
        model = posts.train(recipe, Use.SEARCH)
        model = calibrate(model, with_one_spelling(check, model.types))
        return evaluate(Tagger(model), check).scores.typed.f1

    return not check or selected == everything or f1(selected) >= f1(everything)


def _report(
    selected: Recipe, bias: float | None, everything: Recipe, posts: Posts
) -> HeldOut | None:
    unused = posts.of(Use.REPORT)
    if not has_entities(unused):
        return None

    def result(recipe: Recipe, bias: float | None) -> Evaluation:
        return evaluate(Tagger(posts.finish(recipe, Use.CHECK, bias)), unused)

    plain = result(everything, None)
    chosen = plain if bias is None and selected == everything else result(selected, bias)
    return HeldOut(len(unused), Measured.of(chosen), Measured.of(plain), chosen.gain_over(plain))
