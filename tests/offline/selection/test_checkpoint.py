import pytest

from offline.scoring import score
from offline.selection.checkpoint import Checkpoint
from streamner.errors import UsageError

MADE_FROM = {"corpus": "3f9a", "seed": "1"}
SCORES = score([["B-café", "O", "B-band"]], [["B-café", "B-band", "O"]])


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "search" / "checkpoint.jsonl"
    Checkpoint(path, MADE_FROM).add("first", SCORES)
    return path


def test_a_kill_at_any_byte_loses_only_the_line_being_written(path):
    intact = path.stat().st_size
    Checkpoint(path, MADE_FROM).add("torn", SCORES)
    whole = path.read_bytes()
    for length in range(intact, len(whole)):
        path.write_bytes(whole[:length])
        Checkpoint(path, MADE_FROM).add("later", SCORES)
        assert Checkpoint(path, MADE_FROM).scores == {"first": SCORES, "later": SCORES}


def test_other_settings_are_refused_by_name_and_nothing_is_lost(path):
    with pytest.raises(UsageError, match=r"other data or settings \(seed\)"):
        Checkpoint(path, MADE_FROM | {"seed": "2"})
    assert Checkpoint(path, MADE_FROM).scores == {"first": SCORES}


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [(b'"format":1', b'"format":9', "has format 9"), (b"{", b"\xff", "is damaged")],
)
def test_an_unreadable_header_is_refused(path, old, new, cause):
    path.write_bytes(path.read_bytes().replace(old, new))
    with pytest.raises(UsageError, match=cause):
        Checkpoint(path, MADE_FROM)
