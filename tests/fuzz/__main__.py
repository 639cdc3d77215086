"""Fuzz one target: python -m tests.fuzz TARGET [libFuzzer's options, or an input to replay]."""

import os
import sys
from pathlib import Path

import atheris

os.environ["NUMBA_DISABLE_JIT"] = "1"  # as plain Python, the tokenizer is traced and bounds-checked

with atheris.instrument_imports(include=["streamner", "offline"]):
    from tests.fuzz.targets import TARGETS

name, *options = sys.argv[1:]
target, seeds = TARGETS[name]
folder = Path("build", "fuzz", name)
inputs = folder / "inputs"
inputs.mkdir(parents=True, exist_ok=True)
for number, seed in enumerate(seeds):
    (inputs / f"seed-{number}").write_bytes(seed)

defaults = ["-seed=1", "-max_total_time=120", "-timeout=10", f"-artifact_prefix={folder}/"]
replaying = any(not option.startswith("-") for option in options)
arguments = [sys.argv[0], *defaults, *options, *([] if replaying else [str(inputs)])]
atheris.Setup(arguments, atheris.instrument_func(target))
atheris.Fuzz()
