import pytest
from hypothesis import given
from hypothesis import strategies as st
from seqscore.scoring import score_label_sequences

from offline.scoring import Score, score

LABELS = st.sampled_from(["O", "O", "B-x", "I-x", "B-geo-loc", "I-geo-loc"])


@given(st.lists(st.lists(st.tuples(LABELS, LABELS), min_size=1), min_size=1))
def test_scores_agree_with_seqscore_in_its_conlleval_mode(sentences):
    gold, predicted = ([[pair[side] for pair in s] for s in sentences] for side in (0, 1))
    ours = score(gold, predicted)
    theirs, _ = score_label_sequences(predicted, gold, "BIO", repair="conlleval")
    assert ours.types.keys() == theirs.type_scores.keys()
    for a, b in [
        (ours.typed, theirs),
        *((ours.types[k], theirs.type_scores[k]) for k in ours.types),
    ]:
        assert [a.precision, a.recall, a.f1] == pytest.approx(
            [100 * b.precision, 100 * b.recall, 100 * b.f1]
        )


def test_a_wrong_type_at_the_right_span_counts_only_as_untyped():
    scores = score([["B-x", "I-x", "O", "B-x"]], [["B-y", "I-y", "O", "B-x"]])
    assert (scores.typed, scores.untyped) == (Score(1, 2, 2), Score(2, 2, 2))
    assert scores.accuracy == 50
