"""A short seeded run of the fuzz targets, without atheris. `make fuzz` is the long one."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.fuzz.targets import TARGETS

PIECES = st.binary(max_size=4) | st.sampled_from([b'"', b"\\", b"\n", b"\r", b"{", b"]", b"\t"])


@pytest.mark.parametrize("name", TARGETS)
@given(st.data())
def test_damaged_seeds_keep_the_promises(name, choices):
    target, seeds = TARGETS[name]
    content = bytearray(choices.draw(st.sampled_from(seeds)))
    for _ in range(choices.draw(st.integers(0, 3))):
        start = choices.draw(st.integers(0, len(content)))
        content[start : start + choices.draw(st.integers(0, 3))] = choices.draw(PIECES)
    target(bytes(content))
