import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import streamner
from streamner.tagging import columns, tables
from streamner.tagging import tagger as tagger_module

WORDS = [
    "Chicago",
    "New York",
    "Beyoncé",
    "\U0001d40e\U0001d42c\U0001d425\U0001d428",
    "zorblax",
    "#Q🎉Z",
]
PIECES = st.sampled_from([*WORDS, " in ", " ", "\n", "\0", "🎉"]) | st.text(max_size=5)
TEXTS = st.lists(st.none() | st.lists(PIECES, max_size=8).map(" ".join), max_size=8)


def in_chunks(texts):
    """Slices of a longer array, and an empty chunk."""
    whole = pa.array(["Obama", *texts], pa.string())
    return pa.chunked_array([whole[1:3], whole[:0], whole[3:]])


COLUMNS = [
    list,
    iter,
    in_chunks,
    lambda texts: np.array(texts, object),
    lambda texts: [float("nan") if text is None else text for text in texts],
    pa.array,
    lambda texts: pa.array(texts, pa.large_string()),
    lambda texts: pa.array(texts, pa.string_view()),
    lambda texts: pa.array(texts, pa.string()).dictionary_encode(),
    lambda texts: pd.Series(texts, index=range(len(texts), 0, -1)),
    lambda texts: pd.Series(texts, dtype=object),
    lambda texts: pd.Series(texts, dtype="string[python]"),
    lambda texts: pd.Series(texts, dtype="string[pyarrow]"),
    lambda texts: pd.Series(texts, dtype="category"),
    pl.Series,
    lambda texts: pl.Series(texts, dtype=pl.Categorical),
]


@pytest.fixture(scope="module")
def taggers(tmp_path_factory):
    names = tmp_path_factory.mktemp("tables") / "names.csv"
    names.write_text("name,type,id\nzorblax,planet,z\nQ🎉Z,band,\nChicago,band,é\n", "utf-8")
    filtered = streamner.load(names=names, types=["planet", "geo-loc"], min_confidence=0.7)
    return streamner.load(), streamner.load(names=names), filtered


def rows_of(tagger, texts):
    found = tagger.tag_batch(text or "" for text in texts)
    return [{"row": row} | x.to_dict() for row, entities in enumerate(found) for x in entities]


@given(TEXTS, st.integers(0, 2))
def test_every_kind_of_column_gives_what_tag_batch_does(taggers, texts, which):
    expected = rows_of(taggers[which], texts)
    for column in COLUMNS:
        table = taggers[which].tag_table(column(texts))
        table.validate(full=True)
        assert (table.schema, table.to_pylist()) == (tables.SCHEMA, expected)


@pytest.mark.parametrize("column", COLUMNS)
def test_rows_count_on_through_slices_pieces_and_chunks(taggers, column, monkeypatch):
    monkeypatch.setattr(columns, "ROWS_AT_ONCE", 17)
    monkeypatch.setattr(tagger_module, "CHARACTERS_AT_ONCE", 100)
    texts = [f"{'🎉 ' * (n % 5)}off to {WORDS[n % 6]}" if n % 7 else None for n in range(100)]
    table = taggers[1].tag_table(column(texts))
    assert table["row"].num_chunks > 3
    assert table.to_pylist() == rows_of(taggers[1], texts)


def test_a_column_of_polars_takes_no_detour_through_numpy(monkeypatch):
    monkeypatch.setattr(pl.Series, "__array__", None)
    assert list(columns.texts_of(pl.Series(["Oslo", None]))) == [["Oslo", ""]]


@pytest.mark.parametrize("column", [list, lambda texts: pd.Series(texts, dtype=object)])
def test_half_an_emoji_does_not_stop_a_table(column):
    tagger = streamner.load(names={"Q\ud83cZ": "band"})
    table = tagger.tag_table(column([pd.NA, "\ud83c flying to Chicago with Q\ud83cZ"]))
    assert table["text"].to_pylist() == ["Chicago", "Q\ufffdZ"]


@pytest.mark.parametrize(
    ("texts", "problem"),
    [
        ("Oslo", "one column of texts, not str"),
        (pd.DataFrame({"text": ["Oslo"]}), "one column of texts, not DataFrame"),
        (pa.table({"text": ["Oslo"]}), "one column of texts, not Table"),
        (pl.Series([7]), "text 0 is int, not str"),
        (["Oslo", None, b"Oslo"], "text 2 is bytes, not str"),
    ],
)
def test_what_is_not_a_column_of_texts_is_named(taggers, texts, problem):
    with pytest.raises(TypeError, match=problem):
        taggers[0].tag_table(texts)


def test_a_missing_extra_is_one_sentence(taggers, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    monkeypatch.delitem(sys.modules, tables.__name__)
    with pytest.raises(streamner.StreamnerError, match=r"needs pyarrow: .* 'parquet' extra"):
        taggers[0].tag_table(["Oslo"])
