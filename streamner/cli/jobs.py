"""`map` in several processes, for a stream that may be slow or endless.

The standard pools won't do: they wait for ever on a worker that dies while it answers, and their
`map` reads all its input first. Here each worker has a connection of its own, which closes when
either side dies, and which holds up whoever is ahead.
"""

import multiprocessing
import pickle
import signal
import sys
import traceback
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import chain, cycle, islice
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection
from queue import SimpleQueue
from threading import Thread
from typing import Any, TypeVar

from streamner.errors import StreamnerError

Task = TypeVar("Task")
Result = TypeVar("Result")

# A fork starts at once and shares the model, but macOS's own libraries may not survive one.
START_METHOD = "fork" if sys.platform == "linux" else "spawn"
DEALER_SECONDS = 0.5  # to wait for it at the end; input may never come


def in_order(
    function: Callable[[Task], Result], tasks: Iterable[Task], jobs: int
) -> Generator[Result, None, None]:
    """Each result as soon as it is ready, or an error in its place. Closing this ends the workers.

    The first task is done here, so that a small input needs no worker and a fork starts warm.
    """
    tasks = iter(tasks)
    yield from map(function, islice(tasks, 1) if jobs > 1 else tasks)
    for second in islice(tasks, 1):
        yield from _from_workers(function, chain([second], tasks), jobs)


def _from_workers(
    function: Callable[[Task], Result], tasks: Iterator[Task], jobs: int
) -> Iterator[Result]:
    turns: SimpleQueue[Connection | Exception | None] = SimpleQueue()
    connections: list[Connection] = []
    # A thread, since waiting for input must not hold up the results.
    dealer = Thread(target=_deal, args=(tasks, connections, turns), daemon=True)
    with ExitStack() as stack:
        stack.callback(lambda: dealer.join(DEALER_SECONDS) if dealer.is_alive() else None)
        with _interrupts_blocked():  # workers stay so, and leave Ctrl-C to us
            for _ in range(jobs):
                connections.append(stack.enter_context(_worker(function, connections)))
            dealer.start()
        while turn := turns.get():
            answer = turn if isinstance(turn, Exception) else _answer(turn)
            if isinstance(answer, Exception):
                raise answer
            yield answer


def _deal(tasks: Iterator[Any], connections: list[Connection], turns: SimpleQueue[Any]) -> None:
    try:
        for task, connection in zip(tasks, cycle(connections)):
            pickled = pickle.dumps(task)
            turns.put(connection)  # first, so that a failure to send is known as a worker's death
            connection.send_bytes(pickled)
        turns.put(None)
    except Exception as error:
        turns.put(error)


def _answer(connection: Connection) -> Any:
    try:
        return connection.recv()
    except (EOFError, OSError):
        raise StreamnerError(
            "A worker process died, perhaps for lack of memory, so the output stops short: run "
            "the command again with fewer --jobs."
        ) from None


@contextmanager
def _interrupts_blocked() -> Iterator[None]:
    if not hasattr(signal, "pthread_sigmask"):  # Windows, where Ctrl-C ends the workers too
        yield
        return
    if START_METHOD == "spawn":
        resource_tracker.ensure_running()  # whose start unblocks them
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


@contextmanager
def _worker(function: Callable[[Any], Any], others: list[Connection]) -> Iterator[Connection]:
    context: Any = multiprocessing.get_context(START_METHOD)
    ours, theirs = context.Pipe()
    process = context.Process(target=_work, args=(function, theirs, [*others, ours]), daemon=True)
    with theirs:
        process.start()
    try:
        yield ours
    finally:
        process.kill()
        process.join()


def _work(function: Callable[[Any], Any], parent: Connection, inherited: list[Connection]) -> None:
    for connection in inherited:  # which would hide the parent's death
        connection.close()
    with suppress(EOFError, OSError, KeyboardInterrupt):
        while True:
            task = parent.recv()
            try:
                answer = function(task)
            except Exception as error:
                error.add_note(traceback.format_exc())
                answer = error
            parent.send(answer)
