from itertools import takewhile

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from streamner.crf import blocks
from streamner.jit import kernel
from streamner.lanes import LANES, has, leading, weighed


@kernel
def search(items, end, item, weights):
    return leading(items, 1, item), has(items, 1, end, item), weighed(items, 1, end, weights)


@kernel
def copy(rows, target):
    for row in range(len(rows)):
        blocks.store(target, row, 0, blocks.load(rows, row, 0))


@given(
    st.lists(st.sampled_from([1, 2, 3, 0x10FFFF]), min_size=LANES + 1, max_size=LANES + 1),
    st.integers(1, LANES + 1),
    st.integers(1, 3),
)
def test_one_step_finds_what_a_loop_would(items, end, item):
    weights = np.random.default_rng(0).integers(0, 1 << 64, LANES, np.uint64)
    assert search(np.array(items, np.uint32), end, item, weights) == (
        len(list(takewhile(lambda x: x & item, items[1:]))),
        item in items[1:end],
        sum(x * y for x, y in zip(items[1:end], weights.tolist(), strict=False)) % (1 << 64),
    )


def test_every_finite_half_is_loaded_exactly():
    halves = np.arange(1 << 16).astype(np.uint16).view(np.float16)
    halves = halves[np.isfinite(halves)].reshape(-1, blocks.BLOCK)
    loaded = blocks.zeros(*halves.shape)
    copy(blocks.narrow(halves), loaded)
    assert np.array_equal(loaded, halves)
