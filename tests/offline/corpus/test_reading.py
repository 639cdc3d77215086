import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from offline.corpus import Sentence, bio_labels, conll, read_corpus, read_tagged, spans, untyped
from streamner.errors import StreamnerError
from tests.cases import CLEAN_CONLL, UNTIDY_CONLL

OSLO = [Sentence(["to", "Oslo", "now"], ["O", "B-city", "O"])]
SPAN = {"start": 3, "end": 7}


@pytest.fixture
def read(tmp_path):
    def read(content, reader=read_corpus):
        path = tmp_path / "corpus"
        path.write_text(content if isinstance(content, str) else json.dumps(content), "utf-8")
        return reader([path])

    return read


@pytest.mark.parametrize("path", [CLEAN_CONLL, *UNTIDY_CONLL], ids=lambda path: path.stem)
def test_conll_as_people_save_it_reads_the_same(path):
    assert read_corpus([path]) == [
        Sentence(["#Glasgow", "is", "sunny"], ["B-geo-loc", "O", "O"]),
        Sentence(
            ["#", "Beyoncé", "on", "Top", "Gear"],
            ["O", "B-musicartist", "O", "B-tvshow", "I-tvshow"],
        ),
    ]


@pytest.mark.parametrize(
    "content",
    [
        "\n\n  to   O \n  Oslo U-city\t\nnow O\n \n\n",
        "to\tO\rOslo\tB-city\r \tO\rnow\tO\r",
        "# text = to Oslo now\n1\tto\tO\n2\tOslo\tB-city\n3\tnow\tO\n",
        "to O 0.9\nOslo B-city 0.8\nnow O 0.9\n",
        {"text": "to Oslo now", "label": [[3, 7, "city"]]},
        {"text": "to Oslo now", "labels": [[2, 8, "city"], [2, 8, "city"]]},
        {
            "text": "to Oslo now",
            "entities": [{"start_offset": 3, "end_offset": 7, "label": "city"}],
        },
        {"text": "to Oslo now", "spans": [SPAN | {"label": "city"}], "answer": "accept"},
        {"text": "to Oslo now", "label": [SPAN | {"labels": ["city"], "text": "Oslo"}]},
        {
            "data": {"text": "to Oslo now"},
            "annotations": [{"result": [{"type": "labels", "value": SPAN | {"labels": ["city"]}}]}],
        },
        "# newdoc\n1-2\tt'Oslo\t_\n1\tto\tO\n2\tOslo\tB-city\n2.1\tis\t_\n3\tnow\tO\n",
        "# global.columns = ID LEMMA FORM MY:NE CHUNK\n# a note\n"
        "1\tt\tto\t*\tB-PP\n2\to\tOslo\tB-city\tB-NP\n3\tn\tnow\t_\tO\n",
        "# global.columns = GOLD FORM\nO\tto\nB-city\tOslo\nO\tnow\n",
        {"tokens": ["to", " ", "Oslo", "now"], "ner_tags": ["O", "O", "S-city", "O"], "tags": [1]},
        {"text": "to Oslo now", "words": ["to", "Oslo", "now"], "labels": ["O", "B-city", "O"]},
        {"text": "to Oslo now", "tokens": ["to"], "tags": ["ADP"], "entities": [[3, 7, "city"]]},
        '\n{"text": "a", "answer": "reject"}\n\n{"text": "to Oslo now", "label": [[3, 7, "city"]]}',
    ],
)
def test_other_layouts_and_tools_give_the_same_sentence(read, content):
    [sentence] = read(content)
    assert [sentence._replace(original=None)] == OSLO
    assert sentence.marked() == ("to Oslo now", [(3, 7, "city")])


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        ("a O\nOslo\n", "line 2: 'Oslo' has no label"),
        ("token label\nOslo B-city\n", "line 1: 'label' is not a label"),
        ("a O\nNew York B-city\n", "line 2: 3 columns, where line 1 has 2"),
        ("a B-NP O\nb B-NP B-x\nc B-NP 0\n", "line 3: '0' is not a label"),
        ("a \x1b[2J\n", r"line 1: '\\x1b\[2J' is not a label"),
        ('{"text": "a", "label": [[0, 1, "x"]]}\n{"text', "line 2: not valid JSON"),
        ('My labels\n{"text": "a", "label": [[0, 1, "x"]]}', "line 1: not valid JSON"),
        ({"data": {"text": "a"}, "predictions": [{"result": []}]}, "only a model's guesses"),
        ({"text": "a", "label": ["positive"]}, "line 1: not a text with spans"),
        ({"text": "a", "label": [[0, 2, "x"]]}, "line 1: the span from 0 to 2 does not fit"),
        ({"text": "🎉 Oslo now", "label": [[4, 7, "x"]]}, "from 4 to 7 does not fit"),
        ({"text": "a", "offsets": "bytes"}, "offsets can't be 'bytes'; choose from code-points"),
        ('{"text": "a", "offsets": "utf-16"}\n{"offsets": "graphemes"}', "line 2: .* its own file"),
        ('[\n {"text": "a"},\n {"text": ', "line 3: not valid JSON, or cut short"),
        ([{"text": "a"}, 7], "item 2 of the array at line 1: not a text with spans"),
        ([], "corpus is empty"),
        ({"data": {"a": "b", "c": "d"}, "annotations": [{"result": []}]}, "name that field text"),
        ({"tokens": ["Oslo"], "ner_tags": [5]}, "ner_tags holds numbers; replace each by its name"),
        ({"tokens": ["to", "Oslo"], "tags": ["B-city"]}, "2 tokens have 1 tags"),
        ({"tokens": ["Oslo"], "tags": ["PROPN"]}, "line 1: 'PROPN' is not a label"),
        ("# global.columns = ID FORM NER\n1\tOslo\n", "line 2: 2 columns, where global.columns"),
        ("# global.columns = ID WORD NER\n1\tOslo\tO\n", "line 1: no column is FORM"),
        ({"text": "a b c", "label": [[0, 3, "x"], [2, 5, "y"]]}, "overlap at 'b'"),
        ("\n-DOCSTART- O\n", "corpus is empty"),
        ("a O\n", "no entities in .*corpus"),
    ],
)
def test_what_cannot_be_read_is_named(read, content, problem):
    with pytest.raises(StreamnerError, match=problem):
        read(content)


def test_types_that_differ_only_in_case_are_one(read):
    assert read("a B-Per\nb O\nc B-PER\nd I-per\n")[0].labels == ["B-PER", "O", "B-PER", "I-PER"]


def test_parts_of_speech_stay_as_written(read):
    assert read("# #\nhi i-np\n", read_tagged) == [Sentence(["#", "hi"], ["#", "i-np"])]


def test_dropping_types_keeps_neighbours_apart(read):
    dropped = untyped([Sentence(["a", "b", "c"], ["B-x", "B-y", "I-y"])])
    assert (
        dropped
        == read("a B\nb B\nc I\n")
        == [Sentence(["a", "b", "c"], ["B-entity"] * 2 + ["I-entity"])]
    )


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(1, 3), st.sampled_from(["x", "I-y"]))))
def test_every_scheme_marks_the_same_entities(shapes):
    entities, iob1, bioes = [], ["O"], ["O"]
    for gap, length, kind in shapes:
        iob1 += ["O"] * gap
        entities.append((len(iob1), len(iob1) + length, kind))
        iob1 += [f"{'B' if iob1[-1][2:] == kind else 'I'}-{kind}"] + [f"I-{kind}"] * (length - 1)
        prefixes = "s" if length == 1 else "b" + "i" * (length - 2) + "e"
        bioes += ["o"] * gap + [f"{prefix}-{kind}" for prefix in prefixes]
    for labels in (iob1, bioes, bio_labels(entities, len(iob1))):
        [sentence] = conll.parse_entities(f"word {label}" for label in labels)
        assert spans(sentence.labels) == entities
