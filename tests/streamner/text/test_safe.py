import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamner.text.safe import for_spreadsheet, for_terminal


def test_controls_are_spelled_out_and_emoji_are_kept():
    assert for_terminal("\x1b[2J\x9b\u202e\né👩\u200d🚀") == "\\x1b[2J\\x9b\\u202e\\né👩\u200d🚀"


@given(st.text(st.characters()))
def test_no_control_character_reaches_a_terminal(text):
    assert {"Cc", "Cs", "Zl", "Zp"}.isdisjoint(map(unicodedata.category, for_terminal(text)))


@pytest.mark.parametrize("cell", ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "\t1", "\uff1d1"])
def test_a_formula_becomes_text(cell):
    assert for_spreadsheet(cell) == f"'{cell}"
    assert for_spreadsheet(f"a{cell}") == f"a{cell}"
