import importlib
import os
import socket
import sys
import time

import pytest

from offline.selection import workers
from offline.selection.workers import start_workers
from streamner.errors import StreamnerError, UsageError


def test_a_dead_local_worker_is_reported_in_words():
    with pytest.raises(StreamnerError, match="fewer --jobs"), start_workers(os._exit, 2) as pool:
        list(pool.map([1]))


def test_a_lost_scheduler_is_reported_in_words(cluster):
    def lose_the_scheduler():
        with start_workers(time.sleep, scheduler=cluster.address) as pool:
            results = pool.map([0, 60])
            next(results)
            cluster.scheduler.kill()
            next(results)

    with pytest.raises(StreamnerError, match="run the command again to resume"):
        lose_the_scheduler()


def test_a_cluster_that_lacks_our_code_is_reported_in_words(cluster, monkeypatch, tmp_path):
    (tmp_path / "here").mkdir()
    (tmp_path / "here" / "only_here.py").write_text("def work(task): pass")
    monkeypatch.syspath_prepend(tmp_path / "here")
    started = start_workers(importlib.import_module("only_here").work, scheduler=cluster.address)
    with pytest.raises(StreamnerError, match="this version of streamner"), started as pool:
        list(pool.map([1]))


@pytest.mark.parametrize("form", ["tcp://127.0.0.1:{}", "nonsense://127.0.0.1:{}"])
def test_an_address_with_no_scheduler_is_reported_in_words(monkeypatch, form):
    monkeypatch.setattr(workers, "CLUSTER_TIMEOUT_SECONDS", 0.5)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        address = form.format(ours.getsockname()[1])
        with pytest.raises(StreamnerError, match="No Dask scheduler answers"):
            start_workers(abs, scheduler=address).__enter__()


def test_without_dask_the_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(UsageError, match="'dask' extra"):
        start_workers(abs, scheduler="unused").__enter__()
