import json

import pytest

import streamner
from offline.corpus import read_corpus

TEXTS = [
    "🎉🎉 Taylor Swift lands in Melbourne\ntonight \x9b31m",
    "so \U0001d40b\U0001d428\U0001d427\U0001d41d\U0001d428\U0001d427 is where Microsoft meets",
    "nothing to see, move along",
]
POSTS = "".join(json.dumps({"text": text, "lang": "en"}) + "\n" for text in TEXTS)


def sampled(cli, *options):
    done = cli("sample", "-", "--count", 3, *options, input=POSTS)
    assert (done.returncode, done.stderr) == (0, "")
    assert "\x9b" not in done.stdout
    return done.stdout


def names_trained_on(content, tmp_path):
    (tmp_path / "corpus").write_text(content, encoding="utf-8")
    marked = [sentence.marked() for sentence in read_corpus([tmp_path / "corpus"])]
    assert len(marked) == len(TEXTS)
    return sorted((text[a:b], kind) for text, entities in marked for a, b, kind in entities)


@pytest.fixture(scope="module")
def guesses():
    found = sorted((e.text, e.type) for post in streamner.load().tag_batch(TEXTS) for e in post)
    assert len(found) == 4
    return found


@pytest.mark.parametrize("options", [(), ("--format", "conll")])
def test_train_reads_the_guesses(cli, tmp_path, guesses, options):
    assert names_trained_on(sampled(cli, *options), tmp_path) == guesses


def test_doccano_and_train_agree_on_offsets_after_emoji(cli, tmp_path, guesses):
    output = sampled(cli, "--format", "doccano")
    as_doccano_counts = sorted(
        (post["text"].encode("utf-16-le")[2 * start : 2 * end].decode("utf-16-le"), kind)
        for post in map(json.loads, output.splitlines())
        for start, end, kind in post["label"]
    )
    assert {json.loads(line)["text"] for line in output.splitlines()} == set(TEXTS)
    assert names_trained_on(output, tmp_path) == as_doccano_counts == guesses


def test_label_studio_gets_predictions_that_train_reads_once_accepted(cli, tmp_path, guesses):
    tasks = json.loads(sampled(cli, "--format", "label-studio"))
    results = [result for task in tasks for result in task["predictions"][0]["result"]]
    assert {(x["from_name"], x["to_name"]) for x in results} == {("label", "text")}
    exported = [{"data": task["data"], "annotations": task["predictions"]} for task in tasks]
    assert names_trained_on(json.dumps(exported), tmp_path) == guesses


def test_tagged_messages_are_sampled_without_copies_or_other_languages(cli):
    others = [
        {"text": "Heute spielt Borussia Dortmund gegen Schalke", "lang": "de"},
        {"text": "RT @ann: Nothing to see, move along https://t.example/1"},
        {"text": "Oslo " * 300},
    ]
    tagged = cli("tag", "--offsets", "utf-16", input=POSTS + "\n".join(map(json.dumps, others)))
    done = cli("sample", "--count", 6, input=tagged.stdout)
    assert done.returncode == 0
    assert "Wrote 3" in done.stderr
    messages = list(map(json.loads, done.stdout.splitlines()))
    assert {message["text"] for message in messages[:2]} == set(TEXTS[:2])
    assert all(
        m["text"][e["start"] : e["end"]] == e["text"] for m in messages for e in m["entities"]
    )


def test_a_bad_record_is_reported_and_the_other_files_are_sampled(cli, tmp_path):
    (tmp_path / "a.jsonl").write_text('{"body": "cut')
    (tmp_path / "b.csv").write_text("id,body\n1,off to Paris\n")
    done = cli("sample", *sorted(tmp_path.iterdir()), "--text-field", "body", "--count", 1)
    assert done.returncode == 1
    assert "a.jsonl, line 1: not valid JSON" in done.stderr
    assert json.loads(done.stdout)["text"] == "off to Paris"


def test_no_posts_is_one_sentence(cli):
    done = cli("sample", input="\n\n")
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.startswith("Error: There are no posts to sample")
