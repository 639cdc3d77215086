"""Send numbered tweets through several daemons amid faults, then audit the topics: `make chaos`."""

import json
import random
import signal
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import click
from tqdm import tqdm

from devkit.apache_kafka import temporary_kafka, wait_until
from devkit.pipeline import Pipeline, renamed_model

FAULTS = {
    "kill": 6,
    "freeze": 2,
    "add": 2,
    "remove": 2,
    "restart broker": 1,
    "reload": 2,
    "send junk": 2,
}
KEYS = 997
JUNK = [b"\xff\xfe", b"\x00\x01avro", b'{"text": "cut', b'{"no": "text"}']
FREEZE_SECONDS = (5.5, 11)  # always past the session timeout, and sometimes a transaction's
COMMIT_FIRST = ("-m", "devkit.sabotaged", "commit-first")


class Audit(NamedTuple):
    missing: int
    repeated: int
    out_of_order: int

    def passes(self, delivery):
        repeats_allowed = delivery == "at-least-once"
        return not self.missing and not self.out_of_order and (repeats_allowed or not self.repeated)


def numbered(number):
    text = f"Tweet {number} from @fan{number % 89}: saw Adele in London, then flew to New York!"
    return {"key": str(number % KEYS), "value": json.dumps({"id": str(number), "text": text})}


def audit(pipeline, tweets, junk=0):
    """Tweets are known by their ids, and bad records by their keys."""
    outputs, latest, out_of_order = Counter(), {}, 0
    for record in pipeline.stream(pipeline.output):
        number = int(json.loads(record.value())["id"])
        outputs[number] += 1
        if outputs[number] == 1:
            out_of_order += number < latest.get(record.key(), -1)
            latest[record.key()] = number
    letters = Counter(int(record.key()) for record in pipeline.stream(pipeline.dead))
    missing = repeated = 0
    for found, sent in (outputs, tweets), (letters, junk):
        once_each = sum(number in found for number in range(sent))
        missing += sent - once_each
        repeated += found.total() - once_each
    return Audit(missing, repeated, out_of_order)


class Chaos:
    def __init__(self, pipeline, folder, delivery, seed, program=("-m", "streamner")):
        self.faults = Counter()
        self._pipeline = pipeline
        self._random = random.Random(seed)
        self._model = folder / f"model-{pipeline.group}"
        self._options = {"program": program, "delivery": delivery, "model": self._model}
        self._daemons = {}
        self._tweets = self._junk = 0
        renamed_model("first", self._model)

    def run(self, tweets, fault_count):
        """Every kind of fault comes once, and the rest by their weights."""
        extra = self._random.choices(list(FAULTS), FAULTS.values(), k=fault_count - len(FAULTS))
        faults = self._random.sample([*FAULTS, *extra], fault_count)
        self._add()
        self._add()
        for step, fault in enumerate(tqdm(faults, unit="fault", disable=None, leave=False), 1):
            # Usually the last fault has been survived before the next, but not always.
            if self._random.random() < 0.75:
                self._drain()
            for daemon in self._daemons.values():
                daemon.wait_for_status("/healthz", 200)  # now it has its signal handlers
            until = tweets * step // fault_count
            self._pipeline.send(map(numbered, range(self._tweets, until)))
            self._tweets = until
            time.sleep(self._random.uniform(0, 0.2))
            getattr(self, "_" + fault.replace(" ", "_"))()
            self.faults[fault] += 1
        self._drain()
        for daemon in self._daemons.values():
            daemon.ready()
            assert daemon.stop() == 0, daemon.log
        return audit(self._pipeline, self._tweets, self._junk)

    def _drain(self):
        def drained():
            for daemon in self._daemons.values():
                assert daemon.process.poll() is None, f"a daemon has given up:\n{daemon.log}"
            return self._pipeline.committed() == self._tweets + self._junk

        wait_until(drained, "the daemons to catch up", timeout=180)

    def _pick(self):
        return self._random.choice(sorted(self._daemons))

    def _add(self):
        if len(self._daemons) == 4:
            self._remove()
        slot = self._random.choice([slot for slot in range(4) if slot not in self._daemons])
        own_id = f"{self._pipeline.group}-{slot}"
        self._daemons[slot] = self._pipeline.serve(
            transactional_id=own_id, batch_size=1000, **self._options
        )

    def _remove(self):
        daemon = self._daemons.pop(self._pick())
        assert daemon.stop() == 0, daemon.log
        if len(self._daemons) < 2:
            self._add()

    def _kill(self):
        """Its successor either takes over its transactional id, or leaves that to expire."""
        self._daemons.pop(self._pick()).process.kill()
        self._add()

    def _freeze(self):
        process = self._daemons[self._pick()].process
        process.send_signal(signal.SIGSTOP)
        time.sleep(self._random.uniform(*FREEZE_SECONDS))
        process.send_signal(signal.SIGCONT)

    def _restart_broker(self):
        self._pipeline.kafka.kill()
        self._pipeline.kafka.start()

    def _reload(self):
        renamed_model(f"after-{self._tweets}", self._model)
        for daemon in self._daemons.values():
            daemon.process.send_signal(signal.SIGHUP)

    def _send_junk(self):
        numbers = range(self._junk, self._junk + 100)
        self._pipeline.send({"key": str(n), "value": self._random.choice(JUNK)} for n in numbers)
        self._junk = numbers.stop


@click.command()
@click.option("--tweets", default=1_000_000, show_default=True)
@click.option("--faults", default=50, show_default=True, type=click.IntRange(len(FAULTS)))
@click.option("--seed", default=1, show_default=True)
@click.option("--delivery", multiple=True, default=["at-least-once", "exactly-once"])
@click.option("--commit-first", is_flag=True, help="Use a daemon that commits before it sends.")
def main(tweets, faults, seed, delivery, commit_first):
    """Exits with status 1 if an audit fails."""
    failed = False
    options = {"program": COMMIT_FIRST} if commit_first else {}
    for mode in delivery:
        with (
            temporary_kafka() as kafka,
            tempfile.TemporaryDirectory() as folder,
            Pipeline(kafka, Path(folder)).create(partitions=6) as pipeline,
        ):
            chaos = Chaos(pipeline, Path(folder), mode, seed, **options)
            result = chaos.run(tweets, faults)
        failed |= not result.passes(mode)
        print(f"{mode}: {tweets:,} tweets, {faults} faults: {dict(chaos.faults.most_common())}")
        print(f"  {result}: {'passed' if result.passes(mode) else 'FAILED'}", flush=True)
    sys.exit(failed)


if __name__ == "__main__":
    main()
