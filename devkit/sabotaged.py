"""The program with faults built in, named before its arguments: `commit-first,crash serve`."""

import itertools
import os
import signal
import sys
import time

from streamner.cli import main
from streamner.daemon.batch import Batch
from streamner.daemon.service import Daemon


def commit_first():
    deliver = Daemon._deliver

    def deliver_backwards(daemon, sink, batch, offsets):
        sink.skip_to(offsets)
        deliver(daemon, sink, batch, offsets)

    Daemon._deliver = deliver_backwards


def crash():
    """Die halfway through sending the third batch."""
    deliver, calls = Daemon._deliver, itertools.count(1)

    def deliver_half(daemon, sink, batch, offsets):
        if next(calls) == 3:
            sink.begin(offsets)
            sink.publish(daemon._settings.output_topic, batch.outputs[: len(batch.outputs) // 2])
            os.kill(os.getpid(), signal.SIGKILL)
        deliver(daemon, sink, batch, offsets)

    Daemon._deliver = deliver_half


def freeze():
    """Stop with a batch in hand; on waking, let the heartbeat find out before going on."""
    tag = Batch.tag

    def tag_slowly(batch, annotator):
        Batch.tag = tag
        os.kill(os.getpid(), signal.SIGSTOP)
        time.sleep(1)
        tag(batch, annotator)

    Batch.tag = tag_slowly


def hang():
    """Never finish a batch that has the post "hang"."""
    tag = Batch.tag

    def tag_or_hang(batch, annotator):
        while any(record.value == b"hang" for record in batch.records):
            time.sleep(1)
        tag(batch, annotator)

    Batch.tag = tag_or_hang


if __name__ == "__main__":
    for fault in sys.argv.pop(1).split(","):
        {"commit-first": commit_first, "crash": crash, "freeze": freeze, "hang": hang}[fault]()
    main()
