"""Send numbered tweets through several daemons amid faults, then audit the topics: `make chaos`."""

import itertools
import json
import random
import signal
import sys
import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple

import click
from tqdm import tqdm

from devkit.apache_kafka import temporary_kafka
from devkit.pipeline import DELIVERIES, LIBRARIES, Pipeline, renamed_model
from devkit.stalls import Trickle

# Each has a method of `Chaos`, and a weight.
DAEMON_FAULTS = {
    "kill a daemon": 6,
    "freeze a daemon": 2,
    "pause a daemon": 2,
    "add a daemon": 2,
    "remove a daemon": 2,
    "reload": 2,
    "send junk": 2,
}
BROKER_FAULTS = {
    "kill a leader": 1,
    "kill the group coordinator": 1,
    "kill a transaction coordinator": 1,
    "freeze a leader": 1,
    "freeze the group coordinator": 1,
    "freeze a transaction coordinator": 1,
    "restart the brokers one by one": 1,
}
FAULTS = DAEMON_FAULTS | BROKER_FAULTS | {"two at once": 4}
KEYS = 997
JUNK = [b"\xff\xfe", b"\x00\x01avro", b'{"text": "cut', b'{"no": "text"}']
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


def audit(pipeline, tweets, junk=0, trickled=()):
    """Tweets and trickled posts are known by their ids, and bad records by their keys."""
    outputs, latest, out_of_order = Counter(), {}, 0
    for record in pipeline.stream(pipeline.output):
        number = int(json.loads(record.value())["id"])
        outputs[number] += 1
        if outputs[number] == 1:
            out_of_order += number < latest.get(record.key(), -1)
            latest[record.key()] = number
    letters = Counter(int(record.key()) for record in pipeline.stream(pipeline.dead))
    missing = repeated = 0
    for found, sent in (outputs, [*range(tweets), *trickled]), (letters, range(junk)):
        once_each = sum(number in found for number in sent)
        missing += len(sent) - once_each
        repeated += found.total() - once_each
    return Audit(missing, repeated, out_of_order)


def draw_faults(kinds, count, seed):
    """Every kind comes once, as far as the count allows, and the rest by their weights."""
    chance = random.Random(seed)
    extra = chance.choices(kinds, [FAULTS[kind] for kind in kinds], k=max(0, count - len(kinds)))
    return chance.sample([*kinds, *extra], count)


class Chaos:
    def __init__(self, pipeline, folder, seed, **settings):
        """The daemons run with `settings`, which are those of `Pipeline.serve`."""
        self.stalls = defaultdict(list)  # by the kind of fault
        self._pipeline, self._kafka = pipeline, pipeline.kafka
        self._trickle = Trickle(pipeline)
        self._random = random.Random(seed)
        self._model = folder / f"model-{pipeline.group}"
        self._settings = settings | {"model": self._model, "batch_size": 1000}
        self._daemons = {}  # by transactional id
        self._tweets = self._junk = 0
        renamed_model("first", self._model)

    def run(self, tweets, faults):
        self._start_daemon()
        self._start_daemon()
        with self._trickle:
            for step, fault in enumerate(tqdm(faults, unit="fault", disable=None, leave=False), 1):
                self._survive(fault, until=tweets * step // len(faults))
            trickled = self._trickle.finish()
        for daemon in self._daemons.values():
            assert daemon.ready().stop() == 0, daemon.log
        return audit(self._pipeline, self._tweets, self._junk, trickled)

    def _survive(self, fault, until):
        """The fault strikes while the daemons work through a burst of tweets."""

        def strike():
            self._pipeline.send(map(numbered, range(self._tweets, until)))
            self._tweets = until
            time.sleep(self._random.uniform(0, 0.2))
            self._inject(fault)

        for daemon in self._daemons.values():
            daemon.ready()
        try:
            self.stalls[fault].append(self._trickle.measure(strike, linger=0))
        finally:
            for daemon in self._daemons.values():
                assert daemon.process.poll() is None, f"a daemon has given up:\n{daemon.log}"

    def _inject(self, fault):
        getattr(self, "_" + fault.replace(" ", "_"))()

    def _pick(self):
        return self._random.choice(sorted(self._daemons))

    def _start_daemon(self):
        ids = [f"{self._pipeline.group}-{slot}" for slot in range(4)]
        own_id = self._random.choice([free for free in ids if free not in self._daemons])
        self._daemons[own_id] = self._pipeline.serve(transactional_id=own_id, **self._settings)
        return self._daemons[own_id]

    def _add_a_daemon(self):
        if len(self._daemons) == 4:
            self._remove_a_daemon()
        self._start_daemon().ready()

    def _remove_a_daemon(self):
        daemon = self._daemons.pop(self._pick())
        assert daemon.stop() == 0, daemon.log
        if len(self._daemons) < 2:
            self._add_a_daemon()

    def _kill_a_daemon(self):
        """Its successor either takes over its transactional id, or leaves that to expire."""
        self._daemons.pop(self._pick()).process.kill()
        self._start_daemon().wait_for_status("/healthz", 200)  # now it has its signal handlers

    def _pause_a_daemon(self):
        """It wakes before anybody has given up on it."""
        process = self._daemons[self._pick()].process
        process.send_signal(signal.SIGSTOP)
        time.sleep(self._random.uniform(0.5, 2))
        process.send_signal(signal.SIGCONT)

    def _freeze_a_daemon(self):
        """It wakes once output flows without it, so its session and transaction have expired."""
        own_id = self._pick()
        process = self._daemons[own_id].process
        process.send_signal(signal.SIGSTOP)
        for _ in range(100 if self._settings["delivery"] == "exactly-once" else 0):
            if self._kafka.is_in_transaction(own_id):
                break
            process.send_signal(signal.SIGCONT)
            time.sleep(self._random.uniform(0, 0.02))
            process.send_signal(signal.SIGSTOP)
        self._trickle.catch_up()
        process.send_signal(signal.SIGCONT)

    def _reload(self):
        renamed_model(f"after-{self._tweets}", self._model)
        for daemon in self._daemons.values():
            daemon.process.send_signal(signal.SIGHUP)

    def _send_junk(self):
        numbers = range(self._junk, self._junk + 100)
        self._pipeline.send({"key": str(n), "value": self._random.choice(JUNK)} for n in numbers)
        self._junk = numbers.stop

    def _kill_a_leader(self):
        self._do_without(self._leader().kill)

    def _kill_the_group_coordinator(self):
        self._do_without(self._kafka.group_coordinator(self._pipeline.group).kill)

    def _kill_a_transaction_coordinator(self):
        self._do_without(self._kafka.transaction_coordinator(self._pick()).kill)

    def _freeze_a_leader(self):
        self._do_without(self._leader().freeze)

    def _freeze_the_group_coordinator(self):
        self._do_without(self._kafka.group_coordinator(self._pipeline.group).freeze)

    def _freeze_a_transaction_coordinator(self):
        self._do_without(self._kafka.transaction_coordinator(self._pick()).freeze)

    def _restart_the_brokers_one_by_one(self):
        for broker in self._kafka.brokers:
            broker.stop()
            self._kafka.start()

    def _two_at_once(self):
        """The second comes before the group has got over the first."""
        self._inject(self._random.choice(["kill a daemon", "remove a daemon"]))
        several_brokers = len(self._kafka.brokers) > 1
        self._inject(
            self._random.choice([*DAEMON_FAULTS, *(BROKER_FAULTS if several_brokers else ())])
        )

    def _leader(self):
        topic = self._random.choice([self._pipeline.input, self._pipeline.output])
        return self._kafka.leader(topic, self._random.randrange(len(self._kafka.leaders(topic))))

    def _do_without(self, take_down):
        """A broker that has others to stand in for it stays down until output flows again."""
        take_down()
        if len(self._kafka.brokers) > 1:
            self._trickle.catch_up()
        self._kafka.start()


def report(stalls):
    yield f"  {'fault':34}{'times':>5}{'longest stall':>15}{'after recovery':>16}"
    for fault in filter(stalls.__contains__, FAULTS):
        longest, after_recovery = map(max, zip(*stalls[fault], strict=True))
        line = f"  {fault:34}{len(stalls[fault]):5}{longest:13.1f} s"
        yield line + (f"{after_recovery:14.1f} s" if fault in BROKER_FAULTS else "")


def choices(name, values, help):
    """An option that may be repeated, and that means all its values if it is left out."""
    return click.option(name, multiple=True, default=values, type=click.Choice(values), help=help)


@click.command()
@click.option("--tweets", default=250_000, show_default=True, help="In each run.")
@click.option(
    "--faults", default=17, show_default=True, type=click.IntRange(1), help="In each run."
)
@click.option("--seed", default=1, show_default=True)
@choices("--kind", tuple(FAULTS), help="Only this kind of fault.")
@choices("--client-library", LIBRARIES, help="Only this client.")
@choices("--delivery", DELIVERIES, help="Only this mode.")
@click.option("--commit-first", is_flag=True, help="Use a daemon that commits before it sends.")
def main(tweets, faults, seed, kind, client_library, delivery, commit_first):
    """One run on three brokers for each client and mode. Exits with status 1 if an audit fails."""
    failed = False
    settings = {"client": None}  # the default timeouts, which are those that users have
    if commit_first:
        settings["program"] = COMMIT_FIRST
    for library, mode in itertools.product(client_library, delivery):
        with (
            temporary_kafka(brokers=3) as kafka,
            tempfile.TemporaryDirectory() as folder,
            Pipeline(kafka, Path(folder)).create(partitions=6) as pipeline,
        ):
            chaos = Chaos(
                pipeline, Path(folder), seed, client_library=library, delivery=mode, **settings
            )
            result = chaos.run(tweets, draw_faults(kind, faults, seed))
        failed |= not result.passes(mode)
        print(f"{library}, {mode}: {tweets:,} tweets, {faults} faults")
        print(*report(chaos.stalls), sep="\n")
        print(f"  {result}: {'passed' if result.passes(mode) else 'FAILED'}", flush=True)
    sys.exit(failed)


if __name__ == "__main__":
    main()
