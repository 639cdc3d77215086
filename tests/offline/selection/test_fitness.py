import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from offline.corpus import Sentence
from offline.selection.fitness import Fitness, Split, Task, cross_validation, with_extra
from offline.selection.search import QUICK, family_masks
from offline.training import Recipe
from streamner.errors import UsageError
from streamner.features.feature import window

TWEETS = [Sentence(["hello", f"Name{n}"], ["O", "B-person"]) for n in range(60)]


@given(st.integers(2, 100))
def test_each_tweet_is_held_out_once_and_never_trained_on_then(folds):
    splits = cross_validation(TWEETS + TWEETS[:9], folds)
    assert sorted(s for split in splits for s in split.held_out) == sorted(TWEETS + TWEETS[:9])
    assert not any(s in split.train for split in splits for s in split.held_out)


def test_a_corpus_whose_entities_all_fall_in_one_fold_is_refused():
    with pytest.raises(UsageError, match="too small for 3 folds"):
        cross_validation([TWEETS[0], *(Sentence(s.tokens, ["O", "O"]) for s in TWEETS[1:])], 3)


def test_extra_tweets_are_only_trained_on_and_never_give_a_held_out_one_away():
    copy = Sentence(["HELLO", "name", "1"], ["O", "B-person", "O"])
    split = with_extra(Split([TWEETS[0]], [TWEETS[1]]), [copy, TWEETS[2]])
    assert split == Split([TWEETS[0], TWEETS[2]], [TWEETS[1]])


def test_scores_are_pooled_over_folds_and_no_features_find_nothing():
    fitness = Fitness(cross_validation(TWEETS, 3), Recipe(window("case")))
    on, off = (fitness(Task(np.array([bit]), QUICK))[0][0].typed for bit in (True, False))
    assert (on.correct, on.gold, off.predicted) == (60, 60, 0)


def test_a_family_is_an_attribute_at_every_offset_and_size():
    features = window("suffix2 suffix3[-1] word word[1] word|case a.b.cluster40 a.b.cluster100[2]")
    families = [list(np.flatnonzero(mask)) for mask in family_masks(list(map(str, features)))]
    assert families == [[0, 1], [2, 3], [4], [5, 6]]
