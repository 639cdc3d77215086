import csv
import gzip
import io
import json
import os
import pty
import select
import subprocess
import sys
import termios
from datetime import datetime
from subprocess import PIPE

import pyarrow.parquet as pq
import pytest

from offline.corpus import read_corpus, spans
from tests.cases import FILES, FOLDER, POSTS

TAG = [sys.executable, "-m", "streamner", "tag"]
HOSTILE = json.dumps({"id": "=1", "text": "=2 🎉\x1b]0;x\x07\x9b\n off to Oslo and #Lima"})


@pytest.fixture
def names(tmp_path):
    """So that the entities do not depend on the model."""
    path = tmp_path / "names.tsv"
    path.write_text("Oslo\tcity\nLima\tcity\n")
    return "--names", path, "--types", "city", "--offsets", "utf-16"


def texts(output):
    return [json.loads(line)["text"] for line in output.splitlines()]


def test_bad_records_and_files_are_reported_and_the_rest_are_tagged(cli, tmp_path):
    (tmp_path / "cut.gz").write_bytes(gzip.compress(b"lost")[:12])
    (tmp_path / "b.csv.gz").write_bytes(gzip.compress(b"text\nthree\n"))
    lines = 'one\n{"text": \n{"limit": {}}\n\n{"text": "two"}'
    run = cli("tag", "-", "cut.gz", "b.csv.gz", input=lines, cwd=tmp_path)
    assert (run.returncode, texts(run.stdout)) == (1, ["one", "two", "three"])
    bad_line, bad_file, ignored = run.stderr.splitlines()
    assert bad_line.startswith("standard input, line 2: not valid JSON")
    assert bad_file.startswith("cut.gz is damaged")
    assert ignored.endswith("not posts: 1.")


@pytest.mark.parametrize(
    ("options", "pieces"),
    [
        ([], [b"a\n", b'{"text": "b"}\n']),
        ([], [b'[{"text": "a"},', b'{"text": "b"}]']),
        (["--file-format", "csv"], [b"text\na\n", b"b\n"]),
    ],
    ids=["lines", "array", "csv"],
)
def test_each_post_is_answered_before_the_next_arrives(options, pieces):
    with subprocess.Popen(TAG + options, stdin=PIPE, stdout=PIPE, bufsize=0) as process:
        for piece, text in zip(pieces, "ab", strict=True):
            process.stdin.write(piece)
            assert select.select([process.stdout], [], [], 120)[0], "it is waiting for more input"
            assert texts(process.stdout.readline()) == [text]
    assert process.returncode == 0


def test_a_closed_pipe_ends_it_quietly(tmp_path):
    (tmp_path / "many").write_text("a post\n" * 100_000)
    with subprocess.Popen([*TAG, tmp_path / "many"], stdout=PIPE, stderr=PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_progress_shows_on_a_terminal(tmp_path):
    (tmp_path / "posts").write_text("a post\n")
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    run = subprocess.run([*TAG, "posts"], stdout=PIPE, stderr=terminal, cwd=tmp_path)
    os.close(terminal)
    shown = os.read(screen, 4096)
    os.close(screen)
    assert texts(run.stdout) == ["a post"]
    assert b"posts:   0%" in shown


def test_json_lines_hold_no_control_character_and_lose_none(cli, names):
    line = cli("tag", *names, input=HOSTILE).stdout.removesuffix("\n")
    assert line.isprintable()
    assert texts(line) == texts(HOSTILE)


def test_pretty_output_names_types_and_is_inert(cli, names):
    shown = cli("tag", "--pretty", *names, input=HOSTILE).stdout
    assert shown.startswith("=2 🎉\\x1b]0;x\\x07\\x9b\\n off to [Oslo | city] and ")


def test_csv_has_an_entity_a_row_and_no_formula(cli, names):
    output = cli("tag", "--format", "csv", *names, input=HOSTILE).stdout
    oslo, lima = csv.DictReader(output.splitlines())
    assert (oslo["id"], oslo["text"], oslo["type"], oslo["start"]) == ("'=1", "Oslo", "city", "21")
    assert lima["context"].startswith("'=2 🎉\\x1b")


def test_conll_and_messages_can_both_be_trained_on(cli, names, tmp_path):
    (tmp_path / "a.conll").write_text(cli("tag", "--format", "conll", *names, input=HOSTILE).stdout)
    (tmp_path / "a.jsonl").write_text(cli("tag", *names[:-2], input=HOSTILE).stdout)
    from_conll, from_messages = read_corpus([tmp_path / "a.conll", tmp_path / "a.jsonl"])
    assert from_conll == from_messages._replace(original=None)
    assert [from_conll.tokens[a:b] for a, b, _ in spans(from_conll.labels)] == [["Oslo"], ["#Lima"]]


def test_csv_gets_a_last_column_when_the_list_has_ids(cli, tmp_path):
    (tmp_path / "names.csv").write_text("name,type,id\nOslo,city,=1\nZorblax,city,\n")
    flags = "--names", tmp_path / "names.csv", "--types", "city", "--format", "csv"
    rows = csv.reader(cli("tag", *flags, input="to Oslo and Zorblax").stdout.splitlines())
    expected = [("text", "entity_id"), ("Oslo", "'=1"), ("Zorblax", "")]
    assert [(row[1], *row[7:]) for row in rows] == expected


@pytest.mark.parametrize("flags", {tuple(case["flags"]): None for case in FILES}, ids=" ".join)
def test_each_case_file_gives_its_texts_or_its_refusal(cli, flags):
    cases = [case for case in FILES if tuple(case["flags"]) == flags]
    run = cli("tag", *flags, *(case["file"] for case in cases), cwd=FOLDER / "files")
    assert list(filter(None, texts(run.stdout))) == [x for c in cases for x in c.get("texts", ())]
    assert '"skipped"' not in run.stdout
    for case in cases:
        problems = [line for line in run.stderr.splitlines() if line.startswith(case["file"])]
        assert bool(problems) == ("refused" in case)
        assert all(case["refused"] in problem.partition(": ")[2] for problem in problems)


def test_each_case_payload_gives_the_same_from_a_file_as_from_kafka(cli):
    run = cli("tag", input="\n".join(case["payload"] for case in POSTS))
    assert texts(run.stdout) == [case["text"] for case in POSTS if "text" in case]
    assert run.stderr.count(", line ") == sum(c["outcome"] == "dead-lettered" for c in POSTS)


def test_kept_fields_and_deletions_are_the_same_in_each_format(cli, tmp_path):
    (tmp_path / "names.csv").write_text("name,type,id\nOslo,city,osl\n")
    tweet = {"id_str": "7", "text": "to Oslo", "user": {"screen_name": "ann"}, "n": [1], "id": "=7"}
    lines = json.dumps(tweet | {"created_at": 1706702400}) + '\n{"delete": {"status": {"id": 7}}}'
    flags = "--names", tmp_path / "names.csv", "--types", "city", "--publish-deletions"
    flags += "--keep", "time,author,reply_to,n,id"
    as_json, as_csv, as_parquet = (
        cli("tag", *flags, "--format", name, input=lines.encode(), encoding=None).stdout
        for name in ("jsonl", "csv", "parquet")
    )

    message, deletion = map(json.loads, as_json.splitlines())
    kept = {"author": "ann", "time": "2024-01-31T12:00:00Z", "fields": {"n": [1], "id": "=7"}}
    assert message.items() >= kept.items()
    assert deletion == {"id": "7", "deleted": True}

    header, *rows = csv.reader(as_csv.decode().splitlines())
    assert header[7:] == [
        "author",
        "time",
        "reply_to",
        "fields.n",
        "fields.id",
        "deleted",
        "entity_id",
    ]
    assert rows[0][7:] == ["ann", kept["time"], "", "[1]", "'=7", "false", "osl"]
    assert rows[1] == ["7", *[""] * 11, "true", ""]

    entity, gone = pq.read_table(io.BytesIO(as_parquet)).to_pylist()
    assert list(entity) == [*header[:10], "fields", *header[12:]]
    assert (entity["text"], entity["start"], entity["fields"]) == (
        "Oslo",
        3,
        {"n": "[1]", "id": "=7"},
    )
    assert entity["time"] == datetime.fromisoformat(kept["time"])
    assert (gone["id"], gone["deleted"], gone["text"]) == ("7", True, None)


@pytest.mark.parametrize(
    "flags", [["--encoding", "zip"], ["--no-header"], ["--no-header", "--text-field", "0"]]
)
def test_a_wrong_option_for_the_files_is_a_usage_error(cli, flags):
    run = cli("tag", *flags, input="a")
    assert (run.returncode, run.stdout, run.stderr.count("\n")) == (2, "", 1)
    assert flags[0] in run.stderr
