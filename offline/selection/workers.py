"""Where evaluations run: in this process, in local processes, or on a Dask cluster."""

import multiprocessing
import operator
import os
import pickle
import signal
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, CancelledError, ProcessPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from typing import Any, NamedTuple

import joblib
from tqdm import tqdm

from streamner.errors import StreamnerError, UsageError

Function = Callable[[Any], Any]

CLUSTER_TIMEOUT_SECONDS = 30


class Workers(NamedTuple):
    size: int
    map: Callable[[Sequence[Any]], Iterator[Any]]  # results come in the order of their tasks


def start_workers(
    function: Function, jobs: int | None = None, scheduler: str | None = None
) -> AbstractContextManager[Workers]:
    """Workers that apply `function`. It may be large: each of them is sent it only once."""
    if scheduler:
        return _cluster(function, scheduler)
    jobs = jobs or joblib.cpu_count()  # which heeds a container's limit
    if jobs == 1:
        return nullcontext(Workers(1, partial(map, function)))
    return _processes(function, jobs)


@contextmanager
def _processes(function: Function, jobs: int) -> Iterator[Workers]:
    # As bytes, or each worker would finish its imports before the next could start.
    pickled = pickle.dumps(function)
    pool = ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"), _settle, (pickled,))

    def run(tasks: Sequence[Any]) -> Iterator[Any]:
        # Not `pool.map`: on Ctrl-C it cancels futures that the pool is busy marking as failed.
        futures = [pool.submit(_apply, task) for task in tasks]
        return (future.result() for future in futures)

    try:
        yield Workers(jobs, run)
    except BrokenExecutor as error:
        raise StreamnerError(
            "A worker process died, perhaps for lack of memory: run the command again, with "
            "fewer --jobs, to resume."
        ) from error
    finally:
        pool.shutdown(cancel_futures=True)


_function: Function  # set in each worker process


def _settle(pickled: bytes) -> None:
    global _function
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends a worker at once, and quietly
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    tqdm.set_lock(threading.RLock())  # its own is a semaphore, which an ended worker would leak
    _function = pickle.loads(pickled)


def _exit_with_parent() -> None:
    """A pool's workers would otherwise wait for ever on a parent that was killed."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _apply(task: Any) -> Any:
    return _function(task)


@contextmanager
def _cluster(function: Function, address: str) -> Iterator[Workers]:
    try:
        import distributed
    except ModuleNotFoundError as missing:
        raise UsageError(
            "--scheduler needs Dask: install streamner with its 'dask' extra, as in "
            "pip install '.[dask]'."
        ) from missing
    try:
        client = distributed.Client(address, timeout=CLUSTER_TIMEOUT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise StreamnerError(
            f"No Dask scheduler answers at {address}: start one, or correct --scheduler."
        ) from error
    try:
        with client:
            client.wait_for_workers(1, timeout=CLUSTER_TIMEOUT_SECONDS)
            # Scattered data is lost with the workers that hold it; a task's result is remade.
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Sending large graph")
                shared = client.submit(lambda: function, pure=False)

            def run(tasks: Sequence[Any]) -> Iterator[Any]:
                futures = client.map(operator.call, [shared] * len(tasks), tasks, pure=False)
                return (future.result() for future in futures)

            yield Workers(len(client.nthreads()), run)
    except (TimeoutError, CancelledError, ImportError, distributed.KilledWorker) as error:
        raise StreamnerError(
            f"The Dask cluster at {address} failed ({type(error).__name__}): see that it has "
            "workers with this version of streamner, and run the command again to resume."
        ) from error
