import hashlib
import io
import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from msgspec import structs

import streamner
from offline.training import Recipe, train
from streamner.features.feature import window
from streamner.model.directory import SHIPPED, load_model, save_model
from streamner.model.model import Calibration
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
    before, rename = streamner.load(saved).model.id, Path.replace

    def die_at_the_manifest(source, target):
        if target.name == "model.json":
            raise KeyboardInterrupt
        return rename(source, target)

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
        ("*.json", lambda content: content.replace(b'"format": 2', b'"format": 3'), "upgrade"),
    ],
)
def test_damage_is_refused_in_words(saved, pattern, damage, cause):
    [file] = saved.glob(pattern)
    file.write_bytes(damage(file.read_bytes()))
    with pytest.raises(streamner.StreamnerError, match=cause):
        streamner.load(saved)


def rewrite(directory, change):
    """Apply a change to the manifest and the arrays, and make both checksums sound again."""
    manifest = json.loads((directory / "model.json").read_bytes())
    with np.load(next(directory.glob("*.npz"))) as file:
        arrays = dict(file)
    change(manifest, arrays)
    archive = io.BytesIO()
    np.savez(archive, **arrays)
    digest = manifest["arrays_sha256"] = hashlib.sha256(archive.getvalue()).hexdigest()
    (directory / f"arrays-{digest[:16]}.npz").write_bytes(archive.getvalue())
    del manifest["sha256"]
    manifest["sha256"] = hashlib.sha256(json.dumps(manifest, sort_keys=True).encode()).hexdigest()
    (directory / "model.json").write_text(json.dumps(manifest))


def test_a_rewritten_model_that_is_sound_loads(model, saved):
    rewrite(saved, lambda manifest, arrays: None)
    assert streamner.load(saved).tag_batch(TEXTS) == Tagger(model).tag_batch(TEXTS)


@pytest.mark.parametrize(
    "spoil",
    [lambda x: x[:-1], lambda x: x[None], lambda x: x.astype(np.complex64), lambda x: None],
    ids=["shorter", "deeper", "of another type", "missing"],
)
def test_no_array_may_be_of_the_wrong_form(saved, tmp_path, spoil):
    with np.load(next(saved.glob("*.npz"))) as file:
        names = [name for name in file if name != "vocabulary"]  # which may have any length
    assert len(names) > 10
    for number, name in enumerate(names):

        def change(manifest, arrays, name=name):
            if (spoilt := spoil(arrays.pop(name))) is not None:
                arrays[name] = spoilt

        rewrite(copy := shutil.copytree(saved, tmp_path / str(number)), change)
        with pytest.raises(streamner.StreamnerError, match="is damaged"):
            load_model(copy)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda m, a: a["crf/weights"][5].fill(np.nan), "weights are not all numbers"),
        (lambda m, a: a["crf/weights"][0].fill(1), "first row"),
        (lambda m, a: a["crf/transitions"].fill(-1e35), "transitions are not all numbers"),
        (lambda m, a: a["resources/names/kinds"].fill(-4), "above 0"),
        (lambda m, a: a["resources/lexicon/lengths"].fill(-9), "lengths do not fit"),
        (lambda m, a: m["crf"]["labels"].append("B-moon"), "weights have the shape"),
        (lambda m, a: m["crf"]["labels"].append("O"), "repeated"),
        (lambda m, a: m["crf"]["labels"].append("NN"), "not a BIO label"),
        (lambda m, a: m["crf"]["features"].append("lexicon.vector[1]"), "weights have the shape"),
        (lambda m, a: m["crf"]["features"].append("pos.nothing[0]"), "no attribute"),
        (lambda m, a: m["resources"]["pos"]["features"].append("pos.tag[0]"), "its own tags"),
    ],
)
def test_parts_that_do_not_fit_are_refused_in_words(saved, change, cause):
    rewrite(saved, change)
    with pytest.raises(streamner.StreamnerError, match=cause):
        load_model(saved)


def test_any_change_in_memory_changes_the_id(saved):
    model = load_model(saved)
    names = model.resources["names"]
    changed = [
        replace(model, crf=replace(model.crf, weights=model.crf.weights * 2)),
        replace(model, crf=replace(model.crf, transitions=model.crf.transitions * 2)),
        replace(model, resources={**model.resources, "names": replace(names, longest=1)}),
        replace(model, about=structs.replace(model.about, calibration=Calibration(1))),
    ]
    assert len({model.id, *(other.id for other in changed)}) == 5
    with pytest.raises(ValueError, match="read-only"):
        model.crf.weights[1] = 0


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
    assert sum(file.stat().st_size for file in SHIPPED.iterdir()) <= 35_000_000
