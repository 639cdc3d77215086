import io
from datetime import UTC, datetime

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from streamner.formats.post_files.parquet import ROWS_PER_BATCH
from tests.fuzz.targets import read_file


def saved(columns):
    file = io.BytesIO()
    pq.write_table(pa.table(columns), file, row_group_size=1500)
    return file.getvalue()


def test_columns_of_any_type_give_the_post_and_its_fields():
    columns = {
        "id": [2**60 + 1, 2],
        "text": pa.array(["cut…", "b"]).dictionary_encode(),
        "extended_tweet": [{"full_text": "a &amp; b"}, None],
        "user": [{"screen_name": "ann", "likes": 5}, None],
        "created_at": pa.array([1706702400_000000001, None], pa.timestamp("ns", "UTC")),
        "lang": [float("nan"), None],
    }
    (first, second), problems = read_file(
        saved(columns), keep=("author", "time", "user.likes", "lang")
    )
    assert (first.id, first.text, first.lang, problems) == (str(2**60 + 1), "a & b", None, {})
    noon = datetime(2024, 1, 31, 12, tzinfo=UTC)
    assert (first.kept, first.fields) == (("ann", None, None, noon, None, None), {"user.likes": 5})
    assert (second.text, first.created_at) == ("b", "2024-01-31T12:00:00Z")


def test_rows_keep_their_order_and_numbers_across_batches():
    texts = [b"%d" % number for number in range(2 * ROWS_PER_BATCH)]
    posts, problems = read_file(saved({"words": [*texts, b"\xff"]}), text_field="words")
    assert [post.text.encode() for post in posts] == texts
    assert list(problems) == [len(texts) + 1]


@pytest.mark.parametrize(
    ("content", "word"),
    [
        (saved({"words": ["a"]}), "--text-field"),
        (saved({"text": [1, 2]}), "--text-field"),
        (saved({"text": ["a"]})[:-9], "cut short"),
    ],
    ids=["no column", "numbers", "cut"],
)
def test_a_file_with_no_posts_to_read_is_refused_once(content, word):
    posts, problems = read_file(content)
    assert not posts
    assert word in problems.pop(0)
    assert not problems


@pytest.mark.parametrize("settings", [{}, {"embed_source": True}, {"keep": ("status.content",)}])
@pytest.mark.parametrize("column", ["visibility", "reblog", "status"])
def test_a_private_status_is_left_out(column, settings):
    marks = ["direct", "public"]
    cells = marks if column == "visibility" else [{"visibility": mark} for mark in marks]
    posts, _ = read_file(saved({"content": ["secret", "open"], column: cells}), **settings)
    assert [post.text for post in posts] == ["open"]
