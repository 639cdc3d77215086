import pickle
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

import streamner
from streamner.model.directory import load_model
from streamner.model.model import About, Calibration
from streamner.tagging import pickling

TEXT = "Taylor Swift is flying to Chicago tomorrow or zorblax"
SMALL_MODEL = Path(__file__).parents[1] / "model" / "format-1"


@pytest.fixture(scope="module")
def shipped():
    return load_model()


def copy_of(tagger):
    return pickle.loads(pickle.dumps(tagger))


def test_the_shipped_model_stays_behind_and_the_options_travel(shipped):
    tagger = streamner.Tagger(shipped, {"zorblax": "planet"}, ["planet", "geo-loc"])
    assert len(pickle.dumps(tagger)) < 2000
    assert [entity.text for entity in copy_of(tagger).tag(TEXT)] == ["Chicago", "zorblax"]
    assert copy_of(tagger).model.id == shipped.id


def test_a_process_builds_each_tagger_once_and_confuses_none(shipped):
    options = [{}, {"names": {"zorblax": "a"}}, {"names": {"flying": "a"}}, {"min_confidence": 1}]
    for tagger in (streamner.Tagger(shipped, **own) for own in options):
        assert copy_of(tagger) is copy_of(tagger)
        assert copy_of(tagger).tag(TEXT) == tagger.tag(TEXT)


def test_a_changed_model_travels_whole(shipped):
    changed = replace(shipped, about=About(calibration=Calibration(entity_bias=-100)))
    copy = copy_of(streamner.Tagger(changed))
    assert (copy.model.id, copy.tag(TEXT)) == (changed.id, [])


def test_a_worker_does_not_need_the_models_directory(tmp_path):
    tagger = streamner.load(shutil.copytree(SMALL_MODEL, tmp_path / "model"))
    pickled = pickle.dumps(tagger)
    shutil.rmtree(tmp_path / "model")
    copy = pickle.loads(pickled)
    assert (copy.model.id, copy.tag(TEXT)) == (tagger.model.id, tagger.tag(TEXT))


def test_another_shipped_model_is_refused(monkeypatch):
    theirs = load_model(SMALL_MODEL)
    monkeypatch.setattr(pickling, "shipped_checksum", lambda: theirs.checksum)
    with pytest.raises(streamner.StreamnerError, match="install the same version"):
        copy_of(streamner.Tagger(theirs, min_confidence=0.25))
