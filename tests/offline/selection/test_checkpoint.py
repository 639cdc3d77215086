import shutil
from dataclasses import replace

import pytest

from offline.presets import preset
from offline.scoring import score
from offline.selection.checkpoint import Checkpoint
from offline.selection.search import CHECKPOINT, Settings, select
from streamner.cli import program
from streamner.errors import UsageError
from streamner.features.feature import window
from streamner.features.gazetteer import Gazetteer
from tests import toy
from tests.cases import JOURNALS

INPUTS = "c0de"
SCORES = score([["B-café", "O", "B-band"]], [["B-café", "B-band", "O"]])


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "search" / "checkpoint.jsonl"
    Checkpoint(path, INPUTS).add("first", SCORES)
    return path


def test_a_kill_at_any_byte_loses_only_the_line_being_written(path):
    intact = path.stat().st_size
    Checkpoint(path, INPUTS).add("torn", SCORES)
    whole = path.read_bytes()
    for length in range(intact, len(whole)):
        path.write_bytes(whole[:length])
        Checkpoint(path, INPUTS).add("later", SCORES)
        assert Checkpoint(path, INPUTS).scores == {"first": SCORES, "later": SCORES}


def test_other_inputs_are_refused_and_nothing_is_lost(path):
    with pytest.raises(UsageError, match="other data or settings"):
        Checkpoint(path, "3f9a")
    assert Checkpoint(path, INPUTS).scores == {"first": SCORES}


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [(b'"format":1', b'"format":9', "has format 9"), (b"{", b"\xff", "is damaged")],
)
def test_an_unreadable_header_is_refused(path, old, new, cause):
    path.write_bytes(path.read_bytes().replace(old, new))
    with pytest.raises(UsageError, match=cause):
        Checkpoint(path, INPUTS)


def search(directory, sentences=None, recipe=None):
    """By default, the search that made the stored checkpoints."""
    settings = Settings(population=4, generations=1, folds=2, finalists=2)
    select(sentences or toy.corpus(60), recipe or preset("lexical"), directory, settings, jobs=1)
    return (directory / CHECKPOINT).read_bytes().splitlines()


@pytest.mark.parametrize("name", ["checkpoint.jsonl", "checkpoint-killed.jsonl"])
def test_a_checkpoint_of_the_first_release_resumes(tmp_path, name):
    shutil.copy(JOURNALS / name, tmp_path / CHECKPOINT)
    header, *scores = search(tmp_path)
    assert scores == (JOURNALS / "checkpoint.jsonl").read_bytes().splitlines()[1:]
    assert b'"inputs":"' in header


@pytest.mark.parametrize("name", ["checkpoint.jsonl", "checkpoint-killed.jsonl"])
@pytest.mark.parametrize("changed", ["tweets", "features"])
def test_a_checkpoint_of_the_first_release_is_refused_for_other_data(tmp_path, name, changed):
    shutil.copy(JOURNALS / name, tmp_path / CHECKPOINT)
    sentences, recipe = toy.corpus(60), preset("lexical")
    if changed == "tweets":
        sentences = sentences[1:]
    else:
        recipe = replace(recipe, features=recipe.features[1:])
    with pytest.raises(UsageError, match="tweets, folds or features"):
        search(tmp_path, sentences, recipe)
    assert (tmp_path / CHECKPOINT).read_bytes() == (JOURNALS / name).read_bytes()


def test_another_version_is_refused_only_if_its_scores_differ(tmp_path):
    header, *scores = search(tmp_path)
    older = header.replace(b'"version":"', b'"version":"0.0.').replace(
        b'"inputs":"', b'"inputs":"0'
    )
    (tmp_path / CHECKPOINT).write_bytes(b"\n".join([older, *scores]))
    assert search(tmp_path) == [header, *scores]
    for at in 0, -1:  # a score of each trainer
        changed = scores.copy()
        changed[at] = scores[at].replace(b'"predicted":', b'"predicted":1')
        (tmp_path / CHECKPOINT).write_bytes(b"\n".join([older, *changed]))
        with pytest.raises(UsageError, match="scores them otherwise"):
            search(tmp_path)


def test_the_command_resumes_a_search_of_the_first_release_on_all_its_posts(tmp_path, capsys):
    shutil.copy(JOURNALS / "checkpoint.jsonl", tmp_path / CHECKPOINT)
    corpus = toy.write_conll(toy.corpus(60), tmp_path / "corpus")
    options = "--features lexical --population 4 --generations 1 --folds 2 --finalists 2 --jobs 1"
    for _ in range(2):
        command = ["select", str(corpus), "--output", str(tmp_path), *options.split()]
        program(command, standalone_mode=False)
        assert "began without setting posts aside" in capsys.readouterr().out
    scores = (tmp_path / CHECKPOINT).read_bytes().splitlines()[1:]
    assert scores == (JOURNALS / "checkpoint.jsonl").read_bytes().splitlines()[1:]


def test_a_changed_resource_is_refused_though_no_score_would_show_it(tmp_path):
    def with_list(unused):
        names = Gazetteer.of({"Oslo": "city", unused: "city"})
        return replace(
            preset("lexical"), features=window("names.match"), resources={"names": names}
        )

    search(tmp_path, recipe=with_list("Bergen"))
    with pytest.raises(UsageError, match=r"\(tweets, folds or features\):"):
        search(tmp_path, recipe=with_list("Narvik"))
