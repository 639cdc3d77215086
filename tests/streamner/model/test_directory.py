import json
import shutil
from pathlib import Path

import pytest

import streamner
from offline.training import Recipe, train
from streamner.features.feature import window
from streamner.model.directory import SHIPPED, save_model
from streamner.tagging.tagger import Tagger
from tests import toy

FORMAT_1 = Path(__file__).parent / "format-1"
TEXTS = [" ".join(sentence.tokens) for sentence in toy.corpus(30, seed=1)]


@pytest.fixture(scope="module")
def model():
    features = window("lower lexicon.vector[-1] lexicon.cluster names.match pos.tag|case")
    return train(toy.corpus(100), Recipe(features, toy.resources(), credits=("a toy",)))


@pytest.fixture
def saved(model, tmp_path):
    save_model(model, tmp_path / "model")
    return tmp_path / "model"


def test_a_saved_model_tags_as_before(model, saved):
    loaded = streamner.load(saved)
    assert loaded.tag_batch(TEXTS) == Tagger(model).tag_batch(TEXTS)
    assert loaded.model.about.credits == ("a toy",)


def test_format_1_still_gives_its_results():
    """It uses every attribute and kind of resource, so this also pins how keys are made."""
    expected = json.loads((FORMAT_1 / "expected.json").read_text(encoding="utf-8"))
    tagger = streamner.load(FORMAT_1)
    for text, entities in expected.items():
        found = [[e.text, e.type, pytest.approx(e.confidence, abs=2e-4)] for e in tagger.tag(text)]
        assert found == entities


def test_saving_again_replaces_the_model_and_nothing_else(saved):
    (saved / "notes.txt").write_text("mine")
    second = save_model(train(toy.corpus(20), Recipe(window("lower"))), saved)
    assert streamner.load(saved).model.id == second.id
    assert sorted(file.suffix for file in saved.iterdir()) == [".json", ".npz", ".txt"]


def test_a_save_that_dies_leaves_the_old_model(model, saved, monkeypatch):
    before, replace = streamner.load(saved).model.id, Path.replace

    def die_at_the_manifest(source, target):
        if target.name == "model.json":
            raise KeyboardInterrupt
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", die_at_the_manifest)
    with pytest.raises(KeyboardInterrupt):
        save_model(train(toy.corpus(20), Recipe(window("lower"))), saved)
    assert streamner.load(saved).model.id == before


@pytest.mark.parametrize(
    ("pattern", "damage", "cause"),
    [
        ("*.npz", lambda content: content[:-1], "does not match its checksum"),
        ("*.npz", lambda content: content[:99] + b"\xff\0" + content[101:], "does not match"),
        ("*.json", lambda content: content[:50], "unreadable"),
        ("*.json", lambda content: b"", "unreadable"),
        ("*.json", lambda content: b'{"a": "\xff"}', "unreadable"),
        ("*.json", lambda content: content.replace(b"B-city", b"B-town"), "does not match"),
        ("*.json", lambda content: content.replace(b'"format": 1', b'"format": 2'), "upgrade"),
    ],
)
def test_damage_is_refused_in_words(saved, pattern, damage, cause):
    [file] = saved.glob(pattern)
    file.write_bytes(damage(file.read_bytes()))
    with pytest.raises(streamner.StreamnerError, match=cause):
        streamner.load(saved)


def test_missing_parts_are_named(saved):
    next(saved.glob("*.npz")).unlink()
    with pytest.raises(streamner.StreamnerError, match=r"npz is missing"):
        streamner.load(saved)
    shutil.rmtree(saved)
    with pytest.raises(streamner.StreamnerError, match="not a model"):
        streamner.load(saved)


def test_windows_line_ends_do_no_harm(saved):
    before, manifest = streamner.load(saved).model.id, saved / "model.json"
    manifest.write_bytes(manifest.read_bytes().replace(b"\n", b"\r\n"))
    assert streamner.load(saved).model.id == before


def test_the_shipped_model_is_small():
    assert sum(file.stat().st_size for file in SHIPPED.iterdir()) <= 30_000_000
