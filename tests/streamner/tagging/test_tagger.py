import gc
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import streamner
from streamner.errors import UsageError

TEXT = "Taylor Swift is flying to Chicago tomorrow"
PIECES = st.sampled_from(["Chicago", "New York", "Obama", " in ", " ", "#", "🎉"]) | st.text()
TEXTS = st.lists(st.lists(PIECES, max_size=8).map("".join), max_size=5)


@pytest.fixture(scope="module")
def tagger():
    return streamner.load()


def test_finds_entities(tagger):
    entities = tagger.tag(TEXT)
    assert [(e.text, e.start, e.end) for e in entities] == [
        ("Taylor Swift", 0, 12),
        ("Chicago", 26, 33),
    ]
    assert entities[1].type == "geo-loc"


def test_labels_tokens(tagger):
    labels = tagger.tag_tokens([["Flying", "to", "New", "York"], [], ["", "hello"]])
    assert labels == [["O", "O", "B-geo-loc", "I-geo-loc"], [], ["O", "O"]]


@given(TEXTS)
def test_entities_are_ordered_slices_whatever_the_batch(tagger, texts):
    found = tagger.tag_batch(texts)
    assert found == [tagger.tag(text) for text in texts]
    for text, entities in zip(texts, found, strict=True):
        assert all(text[e.start : e.end] == e.text and 0 <= e.confidence <= 1 for e in entities)
        assert all(a.end <= b.start for a, b in pairwise(entities))


def test_a_batch_of_many_pieces_keeps_its_order(tagger):
    texts = [f"{'la ' * (n % 50)}flying to Chicago" for n in range(3000)]
    starts = [entities[-1].start for entities in tagger.tag_batch(iter(texts))]
    assert starts == [text.index("Chicago") for text in texts]


def test_the_end_of_a_huge_text_is_read_like_its_start(tagger):
    before = tagger.tag(TEXT)
    entities = tagger.tag("we are flying to Chicago tomorrow . " * 60_000)
    assert len(entities) == 60_000
    assert entities[-2].confidence == pytest.approx(entities[1].confidence, abs=1e-3)
    assert tagger.tag(TEXT) == before


def test_threads_may_share_it(tagger):
    batches = [[f"word{n}x{m} {TEXT}" for m in range(300)] for n in range(12)]
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(tagger.tag_batch, batches))
    assert found == list(map(streamner.load().tag_batch, batches))


def test_entities_go_into_json_pandas_and_polars(tagger):
    entities = [*tagger.tag(TEXT), streamner.Entity("Zorblax", "planet", 0, 7, 1.0, "z")]
    rows = json.loads(json.dumps(entities, default=streamner.Entity.to_dict))
    assert [streamner.Entity(**row) for row in rows] == entities
    assert pl.DataFrame(entities).to_dicts() == rows
    assert pd.DataFrame(entities).equals(pd.DataFrame(rows))


def test_filters_by_confidence(tagger):
    entities = tagger.tag(TEXT)
    least = max(entity.confidence for entity in entities)
    assert streamner.load(min_confidence=least).tag(TEXT) == [
        entity for entity in entities if entity.confidence == least
    ]


def test_refuses_an_unknown_type():
    with pytest.raises(UsageError, match=r"no type 'city'.*geo-loc"):
        streamner.load(types=["city"])


def test_refuses_one_string_as_a_batch(tagger):
    with pytest.raises(TypeError, match="list of texts"):
        tagger.tag_batch(TEXT)
    with pytest.raises(TypeError, match="list of tokens"):
        tagger.tag_tokens(["Adele", "plays"])


def test_types_are_chosen_in_any_case():
    assert streamner.load(types=["Geo-Loc", "geo-loc"]).types == ("geo-loc",)


@pytest.mark.parametrize("other", [None, float("nan"), b"bytes", ["tokens"]])
def test_names_the_item_that_is_not_text(tagger, other):
    with pytest.raises(TypeError, match=f"text 2000 is {type(other).__name__}, not str; tag_table"):
        tagger.tag_batch([TEXT] * 2000 + [other])


def test_garbage_collection_survives_another_thread_resuming_it(tagger, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(gc, "isenabled", lambda: False)  # as read just before the other resumed
        tagger.tag_batch([TEXT])
    assert gc.isenabled()


def test_counts_unknown_words():
    tagger = streamner.load()
    tagger.tag("the qzxvjwk cat , 12 http://x.example/a @someone")
    assert (tagger.tokens_seen, tagger.words_seen, tagger.unknown_words_seen) == (7, 3, 1)


def test_tagging_imports_nothing_from_kafka_or_training():
    code = "import sys, streamner; streamner.load().tag('hi'); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "streamner" in loaded
    assert not {"kafka", "offline", "pyarrow", "pycrfsuite", "sklearn", "spacy"}.intersection(
        loaded
    )
