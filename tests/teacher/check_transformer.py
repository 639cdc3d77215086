"""Run by `make test-teacher`, since it needs torch and downloads a model."""

import streamner
from offline.scoring import score
from tests import toy


def test_a_fine_tuned_transformer_teaches_the_crf_and_is_kept(cli, tmp_path):
    tweets = tmp_path / "tweets.txt"
    tweets.write_text("\n".join(" ".join(s.tokens) for s in toy.corpus(300, seed=3)))
    command = [
        *("distill", toy.write_conll(toy.corpus(160), tmp_path / "gold.conll"), "--tweets", tweets),
        *("--teacher", "sentence-transformers/all-MiniLM-L6-v2", "--learning-rate", 5e-4),
        *("--features", "lexical", "--output", tmp_path / "out"),
    ]
    done = cli(*command, "--count", 100)
    assert done.returncode == 0, done.stderr
    [weights] = (tmp_path / "out").glob("teacher-*/model.safetensors")
    written = weights.stat().st_mtime_ns

    done = cli(*command, "--count", 200)
    assert done.returncode == 0, done.stderr
    assert weights.stat().st_mtime_ns == written
    [labels] = (tmp_path / "out").glob("labels-*")
    assert len(labels.read_text().splitlines()) == 201

    sentences = toy.corpus(100, seed=1)
    found = streamner.load(tmp_path / "out/model").tag_tokens([s.tokens for s in sentences])
    assert score([s.labels for s in sentences], found).typed.f1 > 90
