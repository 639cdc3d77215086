import os
import pwd
import resource
import shutil

import numpy as np
import pytest

import streamner
from streamner.cache import prepared as module
from streamner.cache.prepared import prepared
from streamner.model.directory import SHIPPED, load_model


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    return tmp_path / "prepared"


class Maker:
    def __init__(self, size=1000):
        self.calls, self.size = 0, size

    def __call__(self):
        self.calls += 1
        frozen = np.arange(7, dtype=np.int8)
        frozen.flags.writeable = False
        return {"frozen": frozen, "numbers": np.arange(self.size), "empty": np.empty(0)}

    def check(self, name="value"):
        assert prepared(name, self)["numbers"].tolist() == list(range(self.size))
        return self.calls


def test_a_value_is_made_once_and_its_arrays_keep_their_kind(folder):
    make = Maker()
    assert [make.check(), make.check()] == [1, 1]
    value = prepared("value", make)
    assert [array.flags.writeable for array in value.values()] == [False, True, True]
    assert value["numbers"].ctypes.data % 64 == 0
    assert not value["numbers"].flags.owndata


def test_writing_to_an_array_changes_nothing_for_others(folder):
    make = Maker()
    prepared("value", make)["numbers"][:] = 0
    assert make.check() == 1


def test_damage_anywhere_has_it_made_again(folder):
    make = Maker(size=8)
    make.check()
    [file] = folder.iterdir()
    whole = file.read_bytes()
    flipped = [whole[:n] + bytes([whole[n] ^ 1]) + whole[n + 1 :] for n in range(len(whole))]
    for calls, damaged in enumerate([*flipped, b"", whole[:8], whole[:-1], whole + b"\0"], 2):
        file.unlink()
        file.write_bytes(damaged)
        assert [make.check(), make.check()] == [calls, calls]


def test_another_values_file_is_not_trusted(folder):
    make = Maker()
    make.check("one")
    Maker(size=5).check("two")
    one, two = sorted(folder.iterdir())
    two.replace(one)
    assert make.check("one") == 2


def test_a_change_to_our_code_has_it_made_again(folder, monkeypatch):
    make = Maker()
    make.check()
    monkeypatch.setattr(module, "fingerprint", lambda folder: 1)
    assert make.check() == 2


def test_a_folder_that_cannot_be_made_only_costs_time(folder):
    folder.touch()
    make = Maker()
    assert [make.check(), make.check()] == [1, 2]


def test_a_user_with_no_home_only_loses_time(tmp_path, monkeypatch):
    for name in "NUMBA_CACHE_DIR", "XDG_CACHE_HOME", "HOME":
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(pwd, "getpwuid", {}.__getitem__)
    monkeypatch.chdir(tmp_path)
    make = Maker()
    assert [make.check(), make.check()] == [1, 2]
    assert not any(tmp_path.iterdir())


def test_a_full_disk_only_costs_time_and_leaves_nothing(folder):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (4000, limits[1]))
    try:
        calls = Maker().check()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (calls, list(folder.iterdir())) == (1, [])


def test_the_file_that_was_used_longest_ago_makes_way(folder, monkeypatch):
    monkeypatch.setattr(module, "MOST_BYTES", 20_000)
    make = Maker()
    kept = prepared("b", make)
    make.check("a")
    for file in folder.iterdir():
        os.utime(file, (0, 0))
    make.check("a")
    make.check("c")
    assert sorted(file.name[0] for file in folder.iterdir()) == ["a", "c"]
    assert kept["numbers"].sum() == sum(range(1000))


def test_only_its_user_can_read_it(folder):
    Maker().check()
    assert [path.stat().st_mode & 0o077 for path in (folder, *folder.iterdir())] == [0, 0]


def test_a_prepared_model_does_not_hide_damage_to_its_directory(tmp_path):
    load_model()
    copy = shutil.copytree(SHIPPED, tmp_path / "model")
    with next(copy.glob("*.npz")).open("ab") as arrays:
        arrays.write(b"\0")
    with pytest.raises(streamner.StreamnerError, match="does not match its checksum"):
        load_model(copy)


def test_a_model_tags_alike_with_no_cache(folder, monkeypatch):
    text = "Taylor Swift flew to #NewYork with the \N{MATHEMATICAL BOLD CAPITAL L}akers"
    folder.touch()
    uncached = streamner.load().tag(text)
    monkeypatch.undo()
    assert streamner.load().tag(text) == uncached != []
