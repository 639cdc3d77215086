import os
import re
import subprocess
import sys
from pathlib import Path

import streamner
from offline.corpus import read_corpus
from offline.evaluation import evaluate
from tests.toy import write_conll

PAGE = Path(__file__).parents[2] / "docs/training.md"


def test_the_tutorial_runs_and_clearly_beats_lexical(data, tmp_path):
    tweebank = data / "other-ner/tweebank"
    held_out = read_corpus([tweebank / "dev.bio"])
    write_conll(read_corpus([tweebank / "train.bio"])[:400], tmp_path / "mine.conll")
    write_conll(held_out, tmp_path / "held-out.conll")
    script = "".join(re.findall(r"```sh\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.DOTALL))
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    output = subprocess.check_output(
        ["sh", "-ec", script], cwd=tmp_path, env=os.environ | {"PATH": path}, text=True
    )
    assert "PER" in output.split("Serena Williams")[1]
    own, plain = (
        evaluate(streamner.load(tmp_path / name), held_out).scores.typed.f1
        for name in ("my-model", "plain-model")
    )
    print(own, plain)
    assert own > plain + 15
