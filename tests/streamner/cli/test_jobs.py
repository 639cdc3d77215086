import os
import signal
import subprocess
import sys
import time
from contextlib import closing
from itertools import count, islice
from subprocess import PIPE

import psutil
import pytest

from streamner.cli import jobs
from streamner.cli.jobs import in_order
from streamner.errors import StreamnerError

ECHO = """
import signal, sys
from streamner.cli import jobs
signal.signal(signal.SIGINT, signal.default_int_handler)  # a job in the background ignores it
jobs.START_METHOD = sys.argv[1]
try:
    for line in jobs.in_order(bytes.upper, open(0, "rb"), 2):
        print(line.decode(), end="", flush=True)
except KeyboardInterrupt:
    sys.exit("interrupted")
"""


def large(number):
    return os.getpid(), b"%d" % number * 1_000_000


def test_results_come_in_order_from_every_worker():
    pids, results = zip(*in_order(large, range(9), 3), strict=True)
    assert list(results) == [large(number)[1] for number in range(9)]
    assert len(set(pids) - {os.getpid()}) == 3
    assert not any(map(psutil.pid_exists, set(pids) - {os.getpid()}))


@pytest.mark.parametrize(("tasks", "workers"), [(1, 2), (3, 1)])
def test_one_task_or_one_job_needs_no_worker(tasks, workers):
    assert {pid for pid, _ in in_order(large, range(tasks), workers)} == {os.getpid()}


@pytest.mark.parametrize("workers", [1, 2])
@pytest.mark.parametrize("in_the_input", [False, True])
def test_an_error_comes_after_the_results_before_it(workers, in_the_input):
    results = in_order(int, map(int, "123x5") if in_the_input else "123x5", workers)
    assert list(islice(results, 3)) == [1, 2, 3]
    with pytest.raises(ValueError, match="'x'"):
        next(results)


def test_workers_need_no_signal_masks_which_windows_lacks(monkeypatch):
    monkeypatch.delattr(signal, "pthread_sigmask")
    monkeypatch.setattr(jobs, "START_METHOD", "fork")
    assert list(in_order(int, "123", 2)) == [1, 2, 3]


def test_a_slow_reader_holds_up_an_endless_input():
    numbers = count()
    tasks = (bytes(1_000_000) for _ in numbers)
    with closing(in_order(bytes, tasks, 2)) as results:
        list(islice(results, 3))
        time.sleep(0.1)
        assert next(numbers) <= 6


def test_a_worker_that_dies_while_it_answers_is_an_error():
    results = in_order(large, range(9), 2)
    pid, _ = list(islice(results, 2))[-1]
    time.sleep(0.05)  # it is now part of the way through its next answer
    os.kill(pid, signal.SIGKILL)
    with pytest.raises(StreamnerError, match="worker process died"):
        list(results)


@pytest.mark.parametrize("method", {jobs.START_METHOD: None, "spawn": None})
@pytest.mark.parametrize("ending", ["Ctrl-C", "kill"])
def test_no_worker_outlives_its_parent(method, ending):
    pipes = {"stdin": PIPE, "stdout": PIPE, "stderr": PIPE, "bufsize": 0}
    with subprocess.Popen([sys.executable, "-c", ECHO, method], process_group=0, **pipes) as parent:
        for _ in range(2):
            parent.stdin.write(b"a\n")
            assert parent.stdout.readline() == b"A\n"
        if ending == "kill":
            parent.kill()
        else:
            os.killpg(parent.pid, signal.SIGINT)
        # This ends only when the workers, which share the pipe, have gone too.
        assert parent.stderr.read() == (b"" if ending == "kill" else b"interrupted\n")
