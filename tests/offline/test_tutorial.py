import streamner
from offline.corpus import read_corpus
from offline.evaluation import evaluate
from tests.manual import commands, run
from tests.toy import write_conll


def test_the_tutorial_runs_and_clearly_beats_lexical(data, tmp_path):
    tweebank = data / "other-ner/tweebank"
    held_out = read_corpus([tweebank / "dev.bio"])
    write_conll(read_corpus([tweebank / "train.bio"])[:400], tmp_path / "mine.conll")
    write_conll(held_out, tmp_path / "held-out.conll")
    output = run(commands("training.md", "A corpus with types of your own"), tmp_path)
    assert "PER" in output.split("Serena Williams")[1]
    own, plain = (
        evaluate(streamner.load(tmp_path / name), held_out).scores.typed.f1
        for name in ("my-model", "plain-model")
    )
    assert own > max(plain + 15, 51)
