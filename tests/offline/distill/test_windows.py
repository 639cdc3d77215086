from hypothesis import given
from hypothesis import strategies as st

from offline.distill.windows import windows


@given(st.lists(st.integers(1, 6), max_size=200), st.integers(6, 130))
def test_each_word_is_labelled_once_by_a_window_that_fits(sizes, room):
    found = list(windows(sizes, room))
    assert [word for _, labelled in found for word in labelled] == list(range(len(sizes)))
    for read, labelled in found:
        assert set(labelled) <= set(read)
        assert sum(sizes[word] for word in read) <= room
    assert (len(found) > 1) == (sum(sizes) > room)


def test_a_word_at_a_cut_has_context_on_both_sides():
    assert list(windows([1] * 200, 100)) == [
        (range(100), range(75)),
        (range(50, 150), range(75, 125)),
        (range(100, 200), range(125, 200)),
    ]
