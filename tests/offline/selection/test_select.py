"""`streamner select`, as a user runs it."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress

import click
import numpy as np
import psutil
import pytest

import streamner
from devkit.apache_kafka import wait_until
from offline.cli.select import select
from offline.cli.train import train
from offline.corpus import read_corpus
from offline.presets import selection_json
from offline.scoring import Score, Scores, score
from offline.selection import charts
from offline.selection.front import Point
from offline.selection.posts import Posts
from offline.selection.search import BIASES, Outcome, Settings
from offline.training import Recipe
from streamner.errors import UsageError
from streamner.features.feature import window

SEARCH = ["--features", "lexical", "--population", 12, "--generations", 12, "--finalists", 4]
RESULTS = ("checkpoint.jsonl", "front.json", "selection.json", "report.html", "model/model.json")
HOSTILE = "<script>document.title='obeyed'</script>"
OVERLAPS = """<script>
const texts = [...document.querySelectorAll("svg text")]
const boxes = texts.map(text => text.getBoundingClientRect())
const meet = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom
document.body.dataset.overlaps = boxes.filter(a => boxes.some(b => a != b && meet(a, b))).length
document.body.dataset.numbers = texts.filter(text => text.style.fontSize == "8px").length
</script>"""


def write_corpus(path, seed, tweets=120):
    """Endings and the word before both hint at a type, and neither is always right."""
    rng = np.random.default_rng(seed)
    cues = {"band": ("saw", "ers"), HOSTILE: ("in", "ton"), None: ("the", "ing")}
    lines = []
    for _ in range(tweets):
        for kind in rng.choice(list(cues), 3):
            before, ending = (
                cues[kind if rng.random() < 0.7 else rng.choice(list(cues))][n] for n in (0, 1)
            )
            word = "".join(rng.choice(list("abdeklmo"), 3)) + ending
            word = word.title() if rng.random() < (0.7 if kind else 0.2) else word
            lines += [f"{before}\tO", f"{word}\t{f'B-{kind}' if kind else 'O'}"]
        lines.append("")
    path.write_text("\n".join(lines))
    return path


def run(command, *args):
    """In this process, which saves starting one."""
    command.main(list(map(str, args)), standalone_mode=False)


def results(directory):
    return {name: (directory / name).read_bytes() for name in RESULTS}


def front(directory):
    return json.loads((directory / "front.json").read_text())["points"]


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    return write_corpus(tmp_path_factory.mktemp("corpus") / "train.conll", seed=0)


@pytest.fixture(scope="module")
def finished(corpus, tmp_path_factory):
    output = tmp_path_factory.mktemp("finished")
    run(select, corpus, *SEARCH, "--cost", "--jobs", 1, "--output", output)
    return output


@pytest.fixture
def again(corpus, finished, tmp_path):
    """Repeat the finished search's command, on a copy of its directory."""
    shutil.copytree(finished, tmp_path, dirs_exist_ok=True)
    return lambda *more: run(select, corpus, *SEARCH, "--cost", "--output", tmp_path, *more)


@contextmanager
def under_way(corpus, output, *options):
    """The same search in a process group of its own, once it has scored some candidates."""
    args = ["select", corpus, *SEARCH, "--cost", "--output", output, *options]
    command = [sys.executable, "-m", "streamner", *map(str, args)]
    with subprocess.Popen(
        command,
        stderr=subprocess.PIPE,
        text=True,
        process_group=0,
        # A test run in the background would pass on its deafness to Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            journal = output / "checkpoint.jsonl"
            wait_until(lambda: journal.exists() and journal.read_text().count("\n") > 30, "scores")
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def test_after_ctrl_c_and_a_kill_other_workers_reach_the_same_result(corpus, finished, tmp_path):
    with under_way(corpus, tmp_path / "stopped", "--jobs", 2) as process:
        os.killpg(process.pid, signal.SIGINT)
        said = process.communicate(timeout=60)[1]
    assert process.returncode == 1
    assert re.fullmatch(r"Starting .* 2 worker.* Expected time: .*\s+Aborted!\n", said), said

    with under_way(corpus, tmp_path / "killed", "--jobs", 2) as process:
        workers = psutil.Process(process.pid).children()
        process.kill()
        process.communicate(timeout=60)  # which ends only when the workers close their stderr
    assert len(workers) >= 2

    for output in tmp_path / "stopped", tmp_path / "killed":
        assert not (output / "model").exists()
        run(select, corpus, *SEARCH, "--cost", "--jobs", 1, "--output", output)
        assert results(output) == results(finished)


def test_a_cluster_that_loses_a_worker_reaches_the_same_result(corpus, finished, cluster, tmp_path):
    output = tmp_path / "output"
    with under_way(corpus, output, "--scheduler", cluster.address) as process:
        cluster.workers[0].kill()
        assert not (output / "model").exists()
        said = process.communicate(timeout=240)[1]
    assert process.returncode == 0, said
    assert "on 2 worker(s)" in said
    assert results(output) == results(finished)


def test_the_bias_widens_the_front_beyond_the_papers(again, finished, tmp_path):
    again("--algorithm", "paper", "--generations", 1, "--jobs", 1)
    assert {point["entity_bias"] for point in front(tmp_path)} == {0}
    ours, papers = (max(x["recall"] for x in front(folder)) for folder in (finished, tmp_path))
    assert ours > papers + 3


def test_no_mask_is_scored_twice(finished):
    keys = [json.loads(line)[0] for line in results(finished)[RESULTS[0]].splitlines()[1:]]
    assert len(set(keys)) == len(keys) > 100


def test_more_generations_go_on_from_the_same_checkpoint(again, finished, tmp_path):
    again("--generations", 13, "--jobs", 1)
    before, after = (results(x)["checkpoint.jsonl"] for x in (finished, tmp_path))
    assert after.startswith(before)
    assert 0 < after.count(b"\n") - before.count(b"\n") <= 12 + 4 * len(BIASES)


@pytest.mark.parametrize("change", [("--folds", 2), ("--untyped",)], ids=str)
def test_a_checkpoint_whose_scores_would_not_hold_is_refused(again, finished, tmp_path, change):
    with pytest.raises(UsageError, match="made from other data or settings"):
        again(*change)
    assert results(tmp_path) == results(finished)


def test_a_checkpoint_is_refused_once_labels_have_changed(corpus, again, tmp_path):
    edited = tmp_path / "edited.conll"
    edited.write_text(corpus.read_text().replace("B-band", "O", 9))
    with pytest.raises(UsageError, match="tweets, folds or features"):
        run(select, edited, *SEARCH, "--cost", "--output", tmp_path)


def test_the_front_is_a_true_one_with_the_best_f1_first(finished):
    assert sum(point["chosen"] for point in front(finished)) == 1
    points = front(finished)[:-1]  # the last may be all features, if the check kept those
    assert points[0]["f1"] == max(point["f1"] for point in points)
    table = np.array([(p["precision"], p["recall"], -p["cost"]) for p in points])
    assert not any((a >= b).all() and (a > b).any() for a in table for b in table)


def test_another_point_is_taken_without_searching_again(again, finished, tmp_path):
    others = [point for point in front(finished) if not point["chosen"]]
    other = max(others, key=lambda point: point["precision"])
    limits = ["--min-precision", other["precision"], "--max-cost", other["cost"]]
    again("--maximise", "recall", *limits)
    model = streamner.load(tmp_path / "model").model
    assert list(map(str, model.crf.features)) == other["features"]
    assert model.about.calibration.entity_bias == other["entity_bias"]
    assert results(tmp_path)["checkpoint.jsonl"] == results(finished)["checkpoint.jsonl"]


def test_limits_that_no_point_meets_leave_the_model_as_it_was(again, finished, tmp_path):
    with pytest.raises(UsageError, match="No point on the front meets"):
        again("--min-precision", 100, "--min-recall", 100)
    assert results(tmp_path) == results(finished)


def test_training_on_the_selection_gives_the_same_model(corpus, finished, tmp_path):
    run(train, corpus, "--features", finished / "selection.json", "--output", tmp_path)
    assert streamner.load(tmp_path).model.id == streamner.load(finished / "model").model.id


@pytest.mark.parametrize("fitness", ["sgd", "lbfgs"])
def test_a_point_that_was_asked_for_scores_on_dev_what_the_front_says(corpus, tmp_path, fitness):
    dev, extra = (write_corpus(tmp_path / f"{seed}.conll", seed, 40) for seed in (1, 2))
    tiny = ["--population", 4, "--generations", 1, "--fitness", fitness, "--jobs", 1]
    one_family = tmp_path / "suffixes.json"
    one_family.write_text('{"preset": "lexical", "features": ["suffix1", "suffix3", "case[-1]"]}')
    options = ["--dev", dev, "--extra", extra, "--features", one_family, "--output", tmp_path]
    run(select, corpus, *tiny, *options, "--maximise", "recall")
    searched = Posts([], read_corpus([dev]), [], Recipe(()), sets_aside=True).dev
    tokens, gold, _ = zip(*searched, strict=True)
    found = streamner.load(tmp_path / "model").tag_tokens(tokens)
    [point] = [point for point in front(tmp_path) if point["chosen"]]
    assert point["entity_bias"] > 0
    assert point["f1"] == round(score(gold, found).typed.f1, 2) > 30
    assert ("Sgd" in (tmp_path / "checkpoint.jsonl").read_text()) == (fitness == "sgd")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--dev", __file__, "--folds", 3], "give only one"),
        (["--population", 3], "not in the range"),
    ],
)
def test_bad_options_are_refused_before_anything_is_written(corpus, tmp_path, options, cause):
    with pytest.raises((UsageError, click.UsageError), match=cause):
        run(select, corpus, *SEARCH, "--output", tmp_path / "output", *options)
    assert not (tmp_path / "output").exists()


def test_a_selection_of_no_features_is_refused(corpus, tmp_path):
    (tmp_path / "none.json").write_text('{"preset": "lexical", "features": []}')
    with pytest.raises(UsageError, match="not a selection of features"):
        run(select, corpus, "--features", tmp_path / "none.json", "--output", tmp_path)


def test_a_dev_set_that_is_trained_on_is_refused(corpus, tmp_path):
    with pytest.raises(UsageError, match="also to be trained on"):
        run(select, corpus, "--dev", corpus, "--output", tmp_path)


def test_another_corpus_keeps_its_own_types(data, tmp_path):
    (tmp_path / "few.json").write_bytes(selection_json("tweets", window("case shipped.tag")))
    tiny = ["--population", 4, "--generations", 1, "--finalists", 1, "--folds", 2, "--jobs", 1]
    options = ["--features", tmp_path / "few.json", "--output", tmp_path]
    run(select, data / "other-ner/tweebank/dev.bio", *tiny, *options)
    assert streamner.load(tmp_path / "model").types == ("LOC", "MISC", "ORG", "PER")
    assert json.loads((tmp_path / "front.json").read_text())["held_out"]["chosen"]["f1"] > 30


def crowded_chart():
    """Forty points, nearly all in one small heap."""
    counts = [(10, 11), (90, 300), *((50 + n % 5, 80 + n // 5) for n in range(38))]
    scores = [Score(correct, found, 100) for correct, found in counts]
    points = [Point(("word",), Scores(x, x, {}, 0), 1) for x in scores]
    outcome = Outcome(Settings(), [], points, points, *points[:2])
    return charts.front_chart(outcome, points[2], ("recall", "Recall"), ("precision", "Precision"))


def test_a_browser_shows_the_report_whole_and_types_as_text(finished, tmp_path):
    browser = shutil.which("chromium") or pytest.skip("needs Chromium")
    alone = tmp_path / "report.html"
    alone.write_bytes(results(finished)["report.html"] + (crowded_chart() + OVERLAPS).encode())
    offline = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
    flags = ["--headless", "--no-sandbox", f"--user-data-dir={tmp_path}", *offline, "--dump-dom"]
    page = subprocess.check_output([browser, *flags, alone.as_uri()], text=True, timeout=120)
    assert "<title>Feature selection: lexical</title>" in page
    assert "&lt;script&gt;document.title='obeyed'&lt;/script&gt;" in page
    assert page.count("<svg") == 3 + 1
    assert 'data-overlaps="0"' in page
    assert int(re.search(r'data-numbers="(\d+)"', page)[1]) > 40 + 10
    assert page.count("●") == next(len(x["features"]) for x in front(finished) if x["chosen"])
    assert all(f"<td>{point['f1']:.2f}</td>" in page for point in front(finished))
    assert not re.findall(r'(?:src="|href="|url\()[^#]|@import', page)
