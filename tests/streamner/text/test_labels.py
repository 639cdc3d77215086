import pytest

from streamner.text.labels import label_tokens


@pytest.mark.parametrize(
    ("entities", "tokens", "labels"),
    [
        ([(0, 10, "x")], "to #OsloLima now", "B-x I-x O"),
        ([(4, 8, "x")], "to #OsloLima now", "O B-x O"),
        ([(2, 13, "x")], "to #OsloLima now", "O B-x O"),
        ([(2, 3, "x")], "to #OsloLima now", "O O O"),
        ([(4, 8, "x"), (8, 16, "y")], "to #Oslo Lima now", "O B-x B-y I-y"),
    ],
)
def test_spans_grow_to_whole_tokens_unless_they_share_one(entities, tokens, labels):
    found = label_tokens("to #OsloLima now", [(0, 2), (3, 12), (13, 16)], entities)
    assert found == (tokens.split(), labels.split())


@pytest.mark.parametrize("hyphen", "-\u2011\uff0d")
def test_a_compound_is_cut_beside_a_name_and_nowhere_else(hyphen):
    found = label_tokens(
        f"US{hyphen}led Jay-Z e-mail", [(0, 6), (7, 12), (13, 19)], [(0, 2, "x"), (7, 12, "y")]
    )
    assert found == (["US", hyphen, "led", "Jay-Z", "e-mail"], ["B-x", "O", "O", "B-y", "O"])
