"""The program as users get it, in an empty environment away from the checkout.

Run by `make test-install`, since it downloads packages.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from devkit.pipeline import tweets
from tests import toy

PROJECT = Path(__file__).parents[2]
BARE = {k: v for k, v in os.environ.items() if not k.startswith(("STREAMNER_", "PYTHON"))}


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_tags_serves_demonstrates_and_trains(source, pipeline, tmp_path):
    def run(*command, status=0, **options):
        done = subprocess.run(
            list(map(str, command)),
            cwd=tmp_path,
            env=BARE,
            capture_output=True,
            text=True,
            **options,
        )
        assert done.returncode == status, done.stderr
        return done

    pip, program = tmp_path / "env/bin/pip", tmp_path / "env/bin/streamner"
    run(sys.executable, "-m", "venv", "env")
    address = f"git+file://localhost{PROJECT}"  # older pips want a host
    if source == "wheel":
        run(pip, "wheel", "--no-deps", PROJECT)
        address = next(tmp_path.glob("*.whl")).as_uri()
    corpus = toy.write_conll(toy.corpus(100), tmp_path / "corpus.conll")

    run(pip, "install", f"streamner @ {address}")
    assert not {"scikit-learn", "python-crfsuite"} & set(run(pip, "list").stdout.split())
    message = json.loads(run(program, "tag", input="Flying to Chicago tomorrow").stdout)
    assert [entity["text"] for entity in message["entities"]] == ["Chicago"]
    assert "'train' extra" in run(program, "train", corpus, "--output", "own", status=2).stderr

    pipeline.send(tweets(20))
    pipeline.run([program, "serve", *pipeline.flags()]).handled(20)
    assert len(pipeline.messages()) == 20

    run(pip, "install", f"streamner[demo,train] @ {address}")
    assert "geo-loc" in run(program, "demo").stdout
    run(program, "train", corpus, "--output", "own")
    assert '"city"' in run(program, "tag", "--model", "own", input="we go to Oslo").stdout
