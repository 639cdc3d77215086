import csv
import gc
import gzip
import io
import json
import os
import pickle
import pty
import select
import subprocess
import sys
import termios
from datetime import datetime
from subprocess import PIPE

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner

from offline.corpus import read_corpus, spans
from streamner.cli.tag import Job, tag
from streamner.formats import files
from streamner.formats.post_files.readers import Form, pieces_of
from streamner.messages.settings import TaggingSettings
from tests.cases import FILES, FOLDER, POSTS

TAG = [sys.executable, "-m", "streamner", "tag"]
HOSTILE = json.dumps({"id": "=1", "text": "=2 🎉\x1b]0;x\x07\x9b\n off to Oslo and #Lima"})


@pytest.fixture
def names(tmp_path):
    """So that the entities do not depend on the model."""
    path = tmp_path / "names.tsv"
    path.write_text("Oslo\tcity\nLima\tcity\n")
    return "--names", path, "--types", "city", "--offsets", "utf-16"


@pytest.fixture
def own_collector(monkeypatch):
    """For the command in this process, whose garbage must still be collected."""
    monkeypatch.setattr(gc, "freeze", lambda: None)
    monkeypatch.setattr(gc, "set_threshold", lambda _: None)


@pytest.fixture
def run_here(own_collector):
    return lambda *args: CliRunner().invoke(tag, list(map(str, args)), catch_exceptions=False)


@pytest.fixture
def output(run_here, tmp_path):
    """Of the command, for a file with this content."""

    def run(content, *flags):
        (tmp_path / "posts").write_text(content)
        return run_here(tmp_path / "posts", *flags).stdout_bytes

    return run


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
        (["--jobs=2"], [b"a\n", b"b\n", b"c\n"]),
        ([], [b'[{"text": "a"},', b'{"text": "b"}]']),
        (["--file-format", "csv"], [b"text\na\n", b"b\n"]),
    ],
    ids=["lines", "jobs", "array", "csv"],
)
def test_each_post_is_answered_before_the_next_arrives(options, pieces):
    with subprocess.Popen(TAG + options, stdin=PIPE, stdout=PIPE, bufsize=0) as process:
        for piece, text in zip(pieces, "abc", strict=False):
            process.stdin.write(piece)
            assert select.select([process.stdout], [], [], 120)[0], "it is waiting for more input"
            assert texts(process.stdout.readline()) == [text]
    assert process.returncode == 0


def test_a_closed_pipe_ends_it_quietly_though_its_input_stays_open():
    pipes = {"stdin": PIPE, "stdout": PIPE, "stderr": PIPE, "bufsize": 0}
    with subprocess.Popen([*TAG, "--jobs=2"], **pipes) as process:
        process.stdin.write(b"a post\n")
        process.stdout.readline()
        process.stdout.close()
        process.stdin.write(b"another\n")
        assert (process.stderr.read(), process.wait()) == (b"", 0)


@pytest.fixture
def every_kind(tmp_path, monkeypatch):
    """Files that are read in many pieces, with a bad record late in each."""
    monkeypatch.setattr(files, "READ_BYTES", 1 << 14)
    posts = [f"Post {number} is from Oslo, by Ann Lee" for number in range(3000)]
    objects = [json.dumps({"text": text}) for text in posts]
    contents = {
        "a.txt": "\r".join([*posts, ":)", "{bad", "end"]),
        "a.jsonl": "\r\n".join([*objects, '{"limit": {}}', "{bad"]),
        "a.json": "[" + ",\n".join([*objects, "7", '{"text": 1}']),
        "a.csv": "\n".join(["id,text", *(f'1,"{text}"' for text in posts), "1,2,3"]),
    }
    for name, content in contents.items():
        (tmp_path / name).write_text(content)
    (tmp_path / "cut.gz").write_bytes(gzip.compress(contents["a.jsonl"].encode())[:-500])
    pq.write_table(pa.table({"text": [*map(str.encode, posts), b"\xff"]}), tmp_path / "a.parquet")
    return [tmp_path / name for name in (*contents, "cut.gz", "a.parquet")]


@pytest.mark.parametrize("output_format", ["jsonl", "parquet"])
def test_jobs_change_nothing(run_here, every_kind, output_format):
    one, many = (run_here(*every_kind, "--format", output_format, "--jobs", n) for n in (1, 3))
    assert (many.stdout_bytes, many.stderr, many.exit_code) == (one.stdout_bytes, one.stderr, 1)
    for place in "txt, line 3002", "jsonl, line 3002", "json, line 3001", "csv, line 3002":
        assert f"a.{place}: " in many.stderr
    assert "a.parquet, row 3001: " in many.stderr


def test_a_job_and_a_piece_can_be_sent_to_a_new_process(own_collector, every_kind):
    """As they are where processes are not forked."""
    job = Job(TaggingSettings(), "csv", on_terminal=False)
    piece = next(pieces_of(every_kind[0], Form(), TaggingSettings()))
    rendered = job(piece.decode().posts)
    job, piece = pickle.loads(pickle.dumps((job, piece)))
    assert job(piece.decode().posts) == rendered != b""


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


def test_json_lines_hold_no_control_character_and_lose_none(output, names):
    line = output(HOSTILE, *names).decode().removesuffix("\n")
    assert line.isprintable()
    assert texts(line) == texts(HOSTILE)


def test_pretty_output_names_types_and_is_inert(output, names):
    shown = output(HOSTILE, "--pretty", *names).decode()
    assert shown.startswith("=2 🎉\\x1b]0;x\\x07\\x9b\\n off to [Oslo | city] and ")


def test_csv_has_an_entity_a_row_and_no_formula(output, names):
    table = output(HOSTILE, "--format", "csv", *names).decode()
    oslo, lima = csv.DictReader(table.splitlines())
    assert (oslo["id"], oslo["text"], oslo["type"], oslo["start"]) == ("'=1", "Oslo", "city", "21")
    assert lima["context"].startswith("'=2 🎉\\x1b")


def test_conll_and_messages_can_both_be_trained_on(output, names, tmp_path):
    (tmp_path / "a.conll").write_bytes(output(HOSTILE, "--format", "conll", *names))
    (tmp_path / "a.jsonl").write_bytes(output(HOSTILE, *names[:-2]))
    from_conll, from_messages = read_corpus([tmp_path / "a.conll", tmp_path / "a.jsonl"])
    assert from_conll == from_messages._replace(original=None)
    assert [from_conll.tokens[a:b] for a, b, _ in spans(from_conll.labels)] == [["Oslo"], ["#Lima"]]


def test_csv_gets_a_last_column_when_the_list_has_ids(output, tmp_path):
    (tmp_path / "names.csv").write_text("name,type,id\nOslo,city,=1\nZorblax,city,\n")
    flags = "--names", tmp_path / "names.csv", "--types", "city", "--format", "csv"
    rows = csv.reader(output("to Oslo and Zorblax", *flags).decode().splitlines())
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


def test_kept_fields_and_deletions_are_the_same_in_each_format(output, tmp_path):
    (tmp_path / "names.csv").write_text("name,type,id\nOslo,city,osl\n")
    tweet = {"id_str": "7", "text": "to Oslo", "user": {"screen_name": "ann"}, "n": [1], "id": "=7"}
    lines = json.dumps(tweet | {"created_at": 1706702400}) + '\n{"delete": {"status": {"id": 7}}}'
    flags = "--names", tmp_path / "names.csv", "--types", "city", "--publish-deletions"
    flags += "--keep", "time,author,reply_to,n,id"
    as_json, as_csv, as_parquet = (
        output(lines, *flags, "--format", name) for name in ("jsonl", "csv", "parquet")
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
