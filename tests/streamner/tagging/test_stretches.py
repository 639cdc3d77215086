import tracemalloc

import pytest

import streamner
from streamner.tagging import tagger as module

LINE = "Taylor Swift met \N{MATHEMATICAL BOLD CAPITAL A}cme Rocket Works in New York \U0001f680\n"


@pytest.fixture(scope="module")
def tagger():
    return streamner.load(names={"Acme Rocket Works": "company"})


@pytest.mark.parametrize("line", [LINE, LINE.replace("\n", ". ")], ids=["lines", "one line"])
def test_a_cut_at_any_place_changes_nothing(tagger, monkeypatch, line):
    texts = ["In Paris", line * 400, "", "With Microsoft", line * 300]
    whole, table = tagger.tag_batch(texts), tagger.tag_table(texts)
    assert len(whole[1]) == 3 * 400
    monkeypatch.setattr(module, "CHARACTERS_AT_ONCE", 5 * len(line) + 1)
    assert tagger.tag_batch(texts) == whole
    assert tagger.tag(texts[1]) == whole[1]
    assert tagger.tag_table(texts).equals(table)


@pytest.mark.parametrize("unit", ["so it goes ", "!", "\U0001f680", "a", "é\n"])
def test_memory_for_the_work_does_not_grow_with_a_text(tagger, unit):
    def peak(size):
        text = unit * (size // len(unit))
        tracemalloc.start()
        try:
            tagger.tag(text)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(200_000) * 1.2 > peak(2_000_000)
