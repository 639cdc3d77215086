import pytest

import streamner
from offline.corpus import Sentence
from offline.distill import labels
from offline.distill.labels import label, read_labelled
from offline.distill.mining import mine_names
from offline.distill.sampling import choose, texts_of
from offline.distill.teachers import with_types_of
from offline.presets import preset
from offline.scoring import score
from offline.training import train
from streamner.errors import StreamnerError, UsageError
from streamner.model.directory import save_model
from streamner.tagging.tagger import Tagger
from tests import toy


@pytest.fixture(scope="module")
def teacher():
    return Tagger(train(toy.corpus(400, seed=2), preset("lexical")))


@pytest.fixture
def tweets(tmp_path):
    file = tmp_path / "tweets.txt"
    file.write_text("\n\n".join(" ".join(sentence.tokens) for sentence in toy.corpus(1000, seed=3)))
    return file


def f1(tagger):
    sentences = toy.corpus(200, seed=1)
    found = tagger.tag_tokens([sentence.tokens for sentence in sentences])
    return score([sentence.labels for sentence in sentences], found).typed.f1


def test_the_student_learns_what_its_gold_tweets_lack(cli, teacher, tweets, tmp_path):
    gold = toy.corpus(6)
    save_model(teacher.model, tmp_path / "teacher")
    done = cli(
        *("distill", toy.write_conll(gold, tmp_path / "gold.conll"), "--tweets", tweets),
        *("--teacher", tmp_path / "teacher", "--features", "lexical", "--output", tmp_path / "out"),
    )
    assert done.returncode == 0, done.stderr
    assert f1(streamner.load(tmp_path / "out/model")) > 95
    assert f1(Tagger(train(gold, preset("lexical")))) < 80


def test_the_student_learns_a_type_that_its_teacher_lacks(cli, teacher, tweets, tmp_path):
    def food(sentences):
        return [
            Sentence([*s.tokens, "eat", "Sushi"], [*s.labels, "O", "B-food"]) for s in sentences
        ]

    gold = [s.retyped(str.upper) for s in toy.corpus(40) + food(toy.corpus(5, seed=4))]
    with tweets.open("a") as file:
        file.writelines("\n" + " ".join(s.tokens) for s in food(toy.corpus(500, seed=5)))
    save_model(teacher.model, tmp_path / "teacher")
    for _ in "first", "resumed":
        done = cli(
            *("distill", toy.write_conll(gold, tmp_path / "gold.conll"), "--tweets", tweets),
            *("--teacher", tmp_path / "teacher", "--features", "lexical", "--output", tmp_path),
        )
        assert done.returncode == 0, done.stderr
    student = streamner.load(tmp_path / "model")
    assert [(e.text, e.type) for e in student.tag("we go to Oslo lol eat Sushi")] == [
        ("Oslo", "city"),
        ("Sushi", "FOOD"),
    ]
    assert f1(student) > 95
    assert len(list(tmp_path.glob("labels-*"))) == 1


def test_a_type_that_the_corpus_names_otherwise_is_renamed(teacher):
    gold = [s.retyped(lambda kind: kind.replace("city", "LOC")) for s in toy.corpus(40)]
    adapted, renamed = with_types_of(gold, teacher)
    assert renamed == {"city": "LOC"}
    assert [e.type for e in adapted.tag("we go to Oslo")] == ["LOC"]
    assert with_types_of([Sentence(["to", "Oslo"], ["O", "B-port"])], teacher)[1] == {}
    assert with_types_of(toy.corpus(40), teacher) == (teacher, {})


def test_an_untyped_corpus_needs_the_option_for_a_typed_teacher(teacher):
    with pytest.raises(UsageError, match="add --untyped"):
        with_types_of([Sentence(["Oslo"], ["B-entity"])], teacher)


def test_an_empty_folder_of_tweets_is_refused():
    with pytest.raises(StreamnerError, match="no tweets to label"):
        choose([], 5, 0)


def test_labelling_resumes_after_a_kill(teacher, tweets, tmp_path, monkeypatch):
    monkeypatch.setattr(labels, "TWEETS_PER_SAVE", 10)
    lines, whole, cut = choose([tweets], 50, 0), tmp_path / "whole", tmp_path / "cut"
    label(teacher, "toy", [tweets], lines, whole)
    cut.write_bytes(b"".join(whole.read_bytes().splitlines(keepends=True)[:22])[:-3])
    asked = []

    class Counting:
        def tag_tokens(self, batch):
            asked.extend(batch)
            return teacher.tag_tokens(batch)

    label(Counting(), "toy", [tweets], lines, cut)
    assert cut.read_bytes() == whole.read_bytes()
    assert len(asked) == 30
    sentences = read_labelled(cut, [tweets])
    assert [s.labels for s in sentences] == teacher.tag_tokens([s.tokens for s in sentences])
    assert b"Oslo" not in whole.read_bytes()


def test_labels_are_never_laid_on_other_tweets(teacher, tweets, tmp_path):
    label(teacher, "toy", [tweets], choose([tweets], 5, 0), tmp_path / "labels")
    tweets.write_text("a new first line\n" + tweets.read_text())
    with pytest.raises(UsageError, match="missing or changed"):
        read_labelled(tmp_path / "labels", [tweets])
    with pytest.raises(UsageError, match="other tweets"):
        label(teacher, "toy", [tweets], [], tmp_path / "labels")


def test_the_sample_favours_names_and_small_sources_and_has_no_repeats(tmp_path):
    large, small = tmp_path / "large", tmp_path / "small"
    large.write_text("".join(f"we met Name{n}\nwe met name{n}x\n\n" for n in range(5000)))
    small.write_text("".join(f"@u{n} see Place{n // 2}\n" for n in range(400)))
    lines = choose([large, small], 500, 0)
    texts = list(texts_of(lines).values())
    assert len({text.split(" ", 1)[1] for text in texts}) == 500
    assert sum("Name" in text for text in texts) > 4 * sum("name" in text for text in texts)
    assert sum("Place" in text for text in texts) > 60
    assert choose([large, small], 100, 0) == lines[:100]


def test_mining_keeps_names_but_not_handles_or_stray_labels():
    sentences = [Sentence(["in", "Oslo", str(n)], ["O", "B-city", "O"]) for n in range(30)]
    sentences.append(Sentence(["in", "@ann", "call 5551234567"], ["B-city", "B-band", "B-band"]))
    assert mine_names(sentences).phrases == ["oslo"]
