import pytest

from offline.corpus import Sentence
from offline.scoring import Score, Scores
from offline.selection.front import Point, Preference
from offline.selection.posts import Posts, Use
from offline.selection.search import Outcome, Settings
from offline.selection.verdict import conclude
from offline.training import Recipe, Sgd
from streamner.errors import UsageError
from streamner.features.feature import window

RECIPE = Recipe(window("lower case place"), trainer=Sgd(rate=1))
# Only its capital tells a name from another word.
POSTS = [
    Sentence(["see", f"Name{n}"], ["O", "B-x"]) if n % 2 else Sentence(["see", f"a{n}"], ["O", "O"])
    for n in range(200)
]
CORPUS, DEV = POSTS[:100], POSTS[100:]


def verdict(winner, corpus=CORPUS, dev=(), preference=None):
    """Of a search that was sure of the winner."""
    perfect = Scores(Score(1, 1, 1), Score(1, 1, 1), {}, 100)
    best, everything = (Point(x, perfect, 1) for x in [(winner,), ("lower", "case", "place")])
    outcome = Outcome(Settings(), [], [best], [best], best, everything)
    posts = Posts(corpus, dev, [], RECIPE, sets_aside=True)
    return conclude(outcome, preference or Preference(), posts, RECIPE)


@pytest.mark.parametrize("dev", [[], DEV], ids=["folds", "dev"])
def test_a_winner_that_was_only_lucky_gives_way_to_all_features(dev):
    lucky, sound = verdict("place", dev=dev), verdict("case", dev=dev)
    assert lucky.model.crf.features == RECIPE.features
    assert lucky.overruled.features == ("place",)
    assert sound.model.crf.features == window("case")


def test_a_point_that_was_asked_for_is_kept_and_its_loss_is_shown():
    found = verdict("lower", preference=Preference("speed"))
    assert found.model.crf.features == window("lower")
    assert found.held_out.chosen.score.f1 < 70  # it would be 100 had it learned those posts
    assert found.held_out.plain.score.f1 == 100
    assert found.held_out.gain[1] < 0


def test_the_reported_posts_decide_nothing():
    unused = Posts(CORPUS, [], [], RECIPE, sets_aside=True).of(Use.REPORT)
    flipped = [
        x._replace(labels=["O", "O" if x.labels[1] != "O" else "B-x"]) if x in unused else x
        for x in CORPUS
    ]
    found = verdict("place", flipped)
    assert found.overruled
    assert found.held_out.chosen.score.f1 == 0


@pytest.mark.parametrize("dev", [[], CORPUS], ids=["folds", "dev"])
def test_the_search_meets_no_post_that_is_set_aside_even_as_a_copy(dev):
    copies = [sentence.recased(str.upper) for sentence in CORPUS]
    posts = Posts([] if dev else CORPUS, dev, copies, RECIPE, sets_aside=True)
    met = {x.tokens[1].lower() for x in [*posts.searched, *posts.dev, *posts.extra]}
    aside = {x.tokens[1].lower() for x in posts.of(Use.CHECK) + posts.of(Use.REPORT)}
    assert 25 < len(aside) == len(CORPUS) - len(met)
    assert met.isdisjoint(aside)


def test_dev_posts_that_are_trained_on_are_never_scored():
    copies = [sentence.recased(str.upper) for sentence in CORPUS]
    posts = Posts(CORPUS, copies + DEV, [], RECIPE, sets_aside=True)
    assert sorted(sentence for use in Use for sentence in posts.of(use)) == sorted(DEV)
    with pytest.raises(UsageError, match="every post of --dev"):
        Posts(CORPUS, copies, [], RECIPE, sets_aside=True)


def test_a_dev_set_that_leaves_the_search_nothing_is_refused():
    one = Posts(DEV, [], [], RECIPE, sets_aside=True).of(Use.CHECK)[:1]
    with pytest.raises(UsageError, match="too few posts"):
        Posts(CORPUS, one, [], RECIPE, sets_aside=True)
