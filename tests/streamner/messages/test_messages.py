import json
from dataclasses import replace

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamner.formats.posts import Post
from streamner.messages.annotator import Annotator
from streamner.messages.settings import TaggingSettings
from streamner.model.directory import load_model, save_model
from streamner.model.model import About
from tests.cases import POSTS

PUBLISHED = [case for case in POSTS if case["outcome"] == "published"]
TEXTS = st.lists(st.text() | st.sampled_from([" Oslo ", " 𠮷田 ", "🎉", " #Oslo", "İ"])).map(
    "".join
)


@pytest.fixture(scope="module")
def annotator():
    return Annotator(TaggingSettings())


@pytest.fixture(scope="module")
def in_each_unit(tmp_path_factory):
    names = tmp_path_factory.mktemp("names") / "names.tsv"
    names.write_text("Oslo\tcity\n𠮷田\tperson\n", encoding="utf-8")
    return [Annotator(TaggingSettings(names=names, offsets=u)) for u in ("code-points", "utf-16")]


def publish(annotator, payload):
    [message] = annotator.annotate(annotator.decode(payload.encode()))
    return json.loads(msgspec.json.encode(message))


@pytest.mark.parametrize("case", PUBLISHED, ids=lambda case: case["name"])
def test_each_case_gives_its_message(annotator, case):
    message = publish(annotator, case["payload"])
    assert (message["id"], message["text"]) == (case["id"], case["text"])
    assert message.get("skipped") == case.get("skipped")
    if "entity" in case:
        assert case["entity"] in [entity["text"] for entity in message["entities"]]


def test_optional_fields_appear_only_when_the_post_has_them(annotator):
    bare = {"id": None, "text": "ok", "entities": [], "model": annotator.tagger.model.id}
    assert publish(annotator, "ok") == bare
    extras = {"created_at": "today", "lang": "en"}
    assert publish(annotator, json.dumps({"text": "ok"} | extras)) == bare | extras


def test_only_posts_marked_as_another_language_are_skipped(annotator):
    tagged = [None, "", "en", "EN-gb", "en_US", "und", "zxx", "qme", "qst", "art", "unknown"]
    tagged += ["eng", "ENG", "eng_Latn", "NA", "N/A", "nan", "NaN"]
    posts = [Post("Just landed in London", lang=lang) for lang in ["es", *tagged, "zh-CN", "spa"]]
    posts.append(Post("Just landed in London", lang="ja", other_langs=("en",)))
    messages = annotator.annotate(posts)
    assert [message.lang for message in messages if message.skipped] == ["es", "zh-CN", "spa"]
    assert all(bool(message.entities) != bool(message.skipped) for message in messages)
    assert {message.text for message in messages} == {"Just landed in London"}


def test_a_model_that_names_no_language_covers_all(tmp_path):
    save_model(replace(load_model(), about=About()), tmp_path)
    [message] = Annotator(TaggingSettings(model=tmp_path)).annotate([Post("hola", lang="es")])
    assert message.skipped is None


@given(TEXTS)
def test_offsets_are_exact_in_code_points_and_in_utf16(in_each_unit, text):
    text += " . 𠮷田 Oslo"
    points, units = (publish(each, json.dumps({"text": text})) for each in in_each_unit)
    assert len(points["entities"]) >= 2
    encoded, previous_end = text.encode("utf-16-le"), 0
    for entity, in_units in zip(points["entities"], units["entities"], strict=True):
        assert text[entity["start"] : entity["end"]] == entity["text"] == in_units["text"]
        covered = encoded[2 * in_units["start"] : 2 * in_units["end"]]
        assert covered.decode("utf-16-le") == entity["text"]
        assert previous_end <= entity["start"]
        previous_end = entity["end"]


def test_ids_and_the_lists_checksum_reach_the_message_even_of_a_skipped_post(tmp_path):
    (tmp_path / "names.csv").write_text("name,type,id\nApple,company,aapl\nZorblax,planet,\n")
    annotator = Annotator(TaggingSettings(names=tmp_path / "names.csv", offsets="utf-16"))
    post = {"text": "🎉 Apple abre en London y en Zorblax", "lang": "es"}
    message = publish(annotator, json.dumps(post))
    assert message["entities"] == [
        {"text": "Apple", "type": "company", "start": 3, "end": 8, "confidence": 1, "id": "aapl"},
        {"text": "Zorblax", "type": "planet", "start": 29, "end": 36, "confidence": 1},
    ]
    assert (message["skipped"], annotator.tagger.words_seen) == ("language", 0)
    assert message["names"] == annotator.tagger.names.checksum[:8]


def test_any_language_tags_every_post():
    post = Post("Just landed in London", lang="es")
    [message] = Annotator(TaggingSettings(any_language=True)).annotate([post])
    assert (message.skipped, message.lang, len(message.entities)) == (None, "es", 1)
