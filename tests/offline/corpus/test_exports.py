import gzip
import json

import pytest
import regex
from hypothesis import given
from hypothesis import strategies as st

import streamner
from offline.corpus import read_corpus
from offline.sampling.forms import as_doccano
from streamner.errors import StreamnerError
from streamner.formats.files import MAX_LINE_CHARACTERS
from streamner.messages.message import Message
from tests.cases import CORPORA

EXPECTED = list(map(json.loads, (CORPORA / "expected.jsonl").read_text().splitlines()))
LENGTHS = {
    "code-points": len,
    "utf-16": lambda text: len(text.encode("utf-16-le")) // 2,
    "graphemes": lambda text: len(regex.findall(r"\X", text)),
}
OTHERS = ["🎉", "🇬🇧", "👨🏻‍🚒", "❤️", "cafe\u0301", "\r\n", "\U0001d42c\U0001d428", "off", "to", "!"]
NAMES = ["Oslo", "NYC", "New York", "#Adele", "Beyoncé", "U2"]
POSTS = st.lists(st.lists(st.sampled_from(OTHERS + NAMES), min_size=1, max_size=8), min_size=1)
# Rome in UTF-16, and Oslo in code points and in graphemes.
AMBIGUOUS = {"text": "🎉🎉🎉🎉🎉 Rome Oslo", "label": [[11, 15, "city"]]}


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("exports") / "export"


def names_in(path):
    marked = [sentence.marked() for sentence in read_corpus([path], needs_entities=False)]
    return [[text[start:end] for start, end, _ in entities] for text, entities in marked]


def read(path, *records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return names_in(path)


def doccano(words, unit):
    spans, text = [], "."
    for word in words:
        text += " "
        if word in NAMES:
            spans.append([LENGTHS[unit](text), LENGTHS[unit](text + word), "name"])
        text += word
    return {"id": 1, "text": text, "label": spans, "Comments": []}


def annotation(start, end, quote, **more):
    value = {"start": start, "end": end, "text": quote, "labels": ["name"]}
    return {"result": [{"type": "relation"}, {"type": "labels", "value": value}], **more}


@pytest.mark.parametrize("case", EXPECTED, ids=lambda case: case["file"])
@pytest.mark.parametrize("as_on_windows", [False, True])
def test_exports_give_their_entities(path, case, as_on_windows):
    content = (CORPORA / case["file"]).read_bytes()
    if as_on_windows:
        content = b"\xef\xbb\xbf" + content.replace(b"\n", b"\r\n")
    path.write_bytes(content)
    posts = names_in(path)
    assert (len(posts), [name for x in posts for name in x]) == (case["posts"], case["entities"])


@given(POSTS, st.sampled_from(list(LENGTHS)))
def test_any_unit_gives_the_right_words_or_a_remedy_that_does(path, posts, unit):
    first, *others = (doccano(words, unit) for words in posts)
    try:
        found = read(path, first, *others)
    except StreamnerError as refusal:
        found = "is ambiguous" in str(refusal) and read(path, first | {"offsets": unit}, *others)
    assert found == [[word for word in words if word in NAMES] for words in posts]


def test_an_ambiguous_file_is_refused_with_both_readings(path):
    with pytest.raises(StreamnerError, match=r"line 2: .* ambiguous; .*'Oslo' or .*utf-16.*'Rome'"):
        read(path, doccano(["to", "NYC"], "utf-16"), AMBIGUOUS)


@pytest.mark.parametrize(("unit", "name"), [("utf-16", "Rome"), ("code-points", "Oslo")])
def test_one_clear_post_decides_for_the_file(path, unit, name):
    assert read(path, AMBIGUOUS, doccano(["👨🏻‍🚒", "NYC", "off"], unit)) == [[name], ["NYC"]]


def test_our_own_form_is_in_code_points_when_in_doubt(path):
    assert read(path, {"text": AMBIGUOUS["text"], "entities": AMBIGUOUS["label"]}) == [["Oslo"]]


def test_a_span_inside_a_word_is_no_sign_of_another_unit(path):
    post = {"text": "🎉 #VisitOslo Americans", "label": [[8, 12, "a"], [13, 20, "b"]]}
    assert read(path, post) == [["Oslo", "America"]]


@pytest.mark.parametrize("stated", [{}, {"offsets": "utf-16"}])
def test_a_post_in_another_unit_than_its_file_is_refused(path, stated):
    words = ["off", "🎉", "🎉", "Oslo", "off"]
    usual = doccano(words, "utf-16") | stated
    with pytest.raises(StreamnerError, match=r"line 3: .* in one unit"):
        read(path, usual, usual, doccano(words, "code-points"))


def test_a_sample_comes_back_from_doccano_though_its_offsets_are_ambiguous(path):
    entity = streamner.Entity("Rome", "city", 6, 10, 1.0)
    sample = json.loads(as_doccano([Message("1", AMBIGUOUS["text"], [entity], "model")]))
    assert AMBIGUOUS.items() <= sample.items()
    other = {"text": "Oslo", "offsets": None, "label": [[0, 4, "city"]]}  # imported from elsewhere
    exported = [{"id": 1, **post, "Comments": []} for post in (sample, other)]
    assert read(path, *exported) == [["Rome"], ["Oslo"]]


def test_fields_that_doccano_only_hands_back_are_not_its_labels(path):
    post = {"text": "to Oslo", "entities": [[0, 2, "guess"]], "answer": None, "Comments": []}
    related = [{"id": 1, "label": "city", "start_offset": 3, "end_offset": 7}]
    assert read(
        path,
        post | {"label": [[3, 7, "city"]]},
        post | {"label": []},
        post | {"label": "happy", "entities": related, "relations": []},
    ) == [["Oslo"], [], ["Oslo"]]


def test_label_studio_gives_only_what_somebody_submitted(path):
    data = {"tweet": "Rome 🎉 Oslo", "likes": 3}
    rome, oslo = annotation(0, 4, "Rome"), annotation(7, 11, "Oslo", ground_truth=True)
    tasks = [
        {"data": data, "annotations": [], "predictions": [7], "drafts": [rome]},
        {"data": data, "annotations": [rome | {"was_cancelled": True}]},
        {"data": data, "annotations": [{"result": []}]},
        {"data": data, "annotations": [rome, oslo]},
        {"data": data, "completions": [oslo | {"skipped": True}, rome]},
    ]
    assert read(path, tasks) == [[], ["Oslo"], ["Rome"]]


def test_a_quote_settles_the_unit_of_an_old_label_studio(path):
    task = {"data": {"text": AMBIGUOUS["text"]}, "annotations": [annotation(11, 15, "Rome")]}
    assert read(path, [task]) == [["Rome"]]


def test_label_studio_json_min(path):
    task = {"tweet": "to Oslo", "id": 1, "annotator": "", "annotation_id": None}
    done = task | {"annotator": 1, "annotation_id": 5, "created_at": "2026-01-01T00:00:00Z"}
    spans = [{"start": 3, "end": 7, "text": "Oslo", "labels": ["city"]}]
    assert read(path, [task, done, done | {"ner": spans}]) == [[], ["Oslo"]]


def in_both_exports(*values):
    results = [{"value": value} for value in values] + [{"type": "relation"}]
    yield {"data": {"text": "to Oslo"}, "annotations": [{"result": results}]}
    yield {"text": "to Oslo", "annotator": 1, "annotation_id": 1, "ner": values}


OSLO = {"start": 3, "end": 7, "text": "Oslo"}


@pytest.mark.parametrize(
    ("values", "kind"),
    [
        ([OSLO | {"taxonomy": [["place", "city"]]}], "place/city"),
        ([OSLO | {"choices": ["city"]}, {"taxonomy": [["travel"]]}], "city"),
        ([OSLO | {"taxonomy": [["Norway"]]}, OSLO | {"labels": ["city"]}], "city"),
        ([OSLO | {"labels": ["city"]}, OSLO | {"text": ["a remark"]}], "city"),
    ],
)
def test_any_control_of_label_studio_may_give_a_span_its_type(path, values, kind):
    for task in in_both_exports(*values):
        path.write_text(json.dumps([task]))
        assert [x.marked() for x in read_corpus([path])] == [("to Oslo", [(3, 7, kind)])]


@pytest.mark.parametrize(
    ("value", "words"),
    [
        (OSLO | {"taxonomy": []}, "from 3 to 7 has no type"),
        ({"start": "/p[1]", "end": "/p[1]", "hypertextlabels": ["city"]}, "<Text>"),
        ({"start": "0", "end": "0", "startOffset": 3, "paragraphlabels": ["city"]}, "<Text>"),
        ({"x": 1, "y": 1, "rectanglelabels": ["city"]}, "<Text>"),
    ],
)
def test_a_span_of_label_studio_that_we_cannot_read_is_refused(path, value, words):
    for task in in_both_exports(value):
        with pytest.raises(StreamnerError, match=words):
            read(path, [task])


def test_a_bare_task_among_json_min_was_never_labelled(path):
    done = {"tweet": "Oslo", "user": "ann", "annotator": 1, "annotation_id": 1}
    spans = [{"start": 0, "end": 4, "text": "Oslo", "labels": ["city"]}]
    assert read(path, {"id": 1, "text": "Rome"}, done | {"label": spans}, done) == [["Oslo"], []]


def test_an_array_may_be_longer_than_any_line(path):
    task = {"data": {"text": "Oslo"}, "annotations": [annotation(0, 4, "Oslo")]}
    padded = task | {"meta": " " * MAX_LINE_CHARACTERS}
    path.write_bytes(gzip.compress(json.dumps([padded, task]).encode(), 1))
    assert names_in(path) == [["Oslo"], ["Oslo"]]


def test_doccanos_zip_file_is_named(tmp_path):
    (tmp_path / "export.zip").write_bytes(b"PK\x03\x04\xff")
    with pytest.raises(StreamnerError, match="is a zip archive: unpack it"):
        read_corpus([tmp_path / "export.zip"])
