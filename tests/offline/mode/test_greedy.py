import numpy as np

from offline.mode.greedy import select_greedily

FAMILIES = np.array([[1, 1, 0, 0, 0], [0, 0, 1, 0, 0], [0, 0, 0, 1, 0], [0, 0, 0, 0, 1]], bool)


def test_whole_families_are_added_while_they_help():
    chosen, tried = select_greedily(FAMILIES, lambda masks: masks @ [3, -1, -2, 1, 0])
    assert chosen.tolist() == [True, True, False, True, False]
    assert tried == 4 + 3 + 2


def test_every_family_can_be_chosen():
    assert select_greedily(FAMILIES, lambda masks: masks.sum(axis=1))[0].all()


def test_one_family_is_chosen_even_if_none_has_merit():
    assert select_greedily(FAMILIES, lambda masks: [0] * len(masks))[0].any()
