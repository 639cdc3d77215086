"""Run by `make test-teacher`, since it needs torch and downloads a model."""

import pytest
import torch
from transformers import AutoConfig, AutoModel, BertTokenizer

import streamner
from offline.corpus import Sentence
from offline.distill import transformer
from offline.distill.labels import read_labelled
from offline.distill.teachers import FineTuning, teacher_for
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


def tiny(folder, family, positions, stated_limit):
    """An untrained encoder that knows the toy corpus's words."""
    words = {word for sentence in toy.corpus(200) for word in sentence.tokens} | {"-", "based"}
    vocabulary = ["[CLS]", "[PAD]", "[SEP]", "[UNK]", "[MASK]", *sorted(words)]
    BertTokenizer(
        {word: n for n, word in enumerate(vocabulary)},
        do_lower_case=False,
        model_max_length=stated_limit,
    ).save_pretrained(folder)
    config = AutoConfig.for_model(
        family,
        vocab_size=len(vocabulary),
        max_position_embeddings=positions,
        pad_token_id=1,
        hidden_size=64,
        intermediate_size=64,
        num_hidden_layers=1,
        num_attention_heads=2,
    )
    torch.manual_seed(0)
    AutoModel.from_config(config).save_pretrained(folder)
    return folder


@pytest.mark.parametrize(
    ("family", "positions", "stated_limit", "limit"),
    [
        ("roberta", 130, int(1e30), 128),  # as BERTweet is
        ("bert", 64, int(1e30), 64),
        ("bert", 512, 40, 40),
    ],
)
def test_a_long_post_is_learnt_and_labelled_to_its_end(
    tmp_path, family, positions, stated_limit, limit
):
    words, labels = ["we", "go", "to", "Oslo", "lol"] * 150, ["O", "O", "O", "B-city", "O"] * 150
    tuning = FineTuning(str(tiny(tmp_path / "base", family, positions, stated_limit)), 40, 3e-3)
    _, teacher = teacher_for([Sentence(words, labels)], tuning, tmp_path)
    assert teacher.max_pieces == limit
    assert teacher.tag_tokens([words, [], words[2:]]) == [labels, [], labels[2:]]


def test_a_teacher_of_texts_finds_the_name_in_a_compound(cli, tmp_path):
    gold, tweets = tmp_path / "gold.jsonl", tmp_path / "tweets.txt"
    gold.write_text('{"text": "we go Oslo-based", "entities": [[6, 10, "city"]]}\n' * 64)
    tweets.write_text("we go Oslo-based")
    done = cli(
        *("distill", gold, "--tweets", tweets, "--features", "lexical", "--output", tmp_path),
        *("--teacher", tiny(tmp_path / "base", "bert", 64, 64), "--learning-rate", 5e-3),
    )
    assert done.returncode == 0, done.stderr
    [taught] = read_labelled(next(tmp_path.glob("labels-*")), [tweets])
    assert taught.original.entities == [(6, 10, "city")]


@pytest.mark.parametrize("in_hardware", [False, True])
def test_bfloat16_is_used_only_where_the_device_has_it(tmp_path, monkeypatch, in_hardware):
    monkeypatch.setattr(transformer, "has_bfloat16", lambda device: in_hardware)
    tuning = FineTuning(str(tiny(tmp_path / "base", "bert", 64, 64)), epochs=1)
    used = set()

    def note(layer, given, result):
        if isinstance(layer, torch.nn.Linear):
            used.add(result.dtype)

    with torch.nn.modules.module.register_module_forward_hook(note):
        teacher_for(toy.corpus(10), tuning, tmp_path)[1].tag_tokens([["Oslo"]])
    assert used == {torch.bfloat16 if in_hardware else torch.float32}


def test_a_processor_without_the_instructions_has_no_bfloat16(monkeypatch):
    monkeypatch.setattr(transformer, "get_host_cpu_features", lambda: {"avx512f": True})
    assert not transformer.has_bfloat16(torch.device("cpu"))
