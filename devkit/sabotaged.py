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

    def deliver_backwards(daemon, session, batch, offsets):
        session.sink.commit(offsets)
        deliver(daemon, session, batch, offsets)

    Daemon._deliver = deliver_backwards


def crash():
    """Die halfway through sending the third batch."""
    deliver, calls = Daemon._deliver, itertools.count(1)

    def deliver_half(daemon, session, batch, offsets):
        if next(calls) == 3:
            with session.sink.transaction():
                half = batch.outputs[: len(batch.outputs) // 2]
                session.sink.publish(session.settings.output_topic, half)
                os.kill(os.getpid(), signal.SIGKILL)
        deliver(daemon, session, batch, offsets)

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


if __name__ == "__main__":
    for fault in sys.argv.pop(1).split(","):
        {"commit-first": commit_first, "crash": crash, "freeze": freeze}[fault]()
    main()
