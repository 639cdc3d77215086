import os
import resource
import subprocess
import sys

import pytest

PROGRAM = """
from streamner.jit import kernel

@kernel
def double(x):
    return 2 * x

print(double(21), "cached" if double.stats.cache_hits else "compiled")
"""


@pytest.fixture
def run(tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM)

    def run(**options):
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        command = [sys.executable, tmp_path / "program.py"]
        return subprocess.check_output(command, env=environment, text=True, **options).strip()

    return run


@pytest.mark.parametrize(
    ("suffix", "damage"),
    [
        ("nbi", lambda content: b""),
        ("nbc", lambda content: b""),
        (
            "nbc",
            lambda content: content[:600] + bytes(x ^ 1 for x in content[600:900]) + content[900:],
        ),
    ],
)
def test_a_damaged_cache_is_made_again(run, tmp_path, suffix, damage):
    run()
    [file] = tmp_path.rglob(f"*.{suffix}")
    file.write_bytes(damage(file.read_bytes()))
    assert [run(), run()] == ["42 compiled", "42 cached"]


@pytest.mark.parametrize("room", [0, 2000], ids=["for nothing", "for the index alone"])
def test_a_full_disk_only_costs_a_compilation(run, room):
    def fill_the_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    assert [run(preexec_fn=fill_the_disk), run(), run()] == [*["42 compiled"] * 2, "42 cached"]


def test_a_warm_start_imports_neither_the_compiler_nor_scipy():
    program = "import streamner, sys; streamner.load().tag('Hi, \\uff2condon'); print(*sys.modules)"
    for _ in range(2):
        modules = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert "numba.core.caching" in modules
    assert not {"numba.np.arraymath", "scipy.linalg"} & set(modules)
