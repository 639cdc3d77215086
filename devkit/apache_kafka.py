"""Apache Kafka on loopback, as one node or a replicated cluster. `make kafka` runs one node."""

import contextlib
import signal
import socket
import tempfile
import time
from pathlib import Path

import click
import psutil
from confluent_kafka.admin import (
    AdminClient,
    AlterConfigOpType,
    ConfigEntry,
    ConfigResource,
    NewTopic,
)

from devkit import kafka_probe as probe
from devkit.kafka_node import KafkaUnavailableError, Node
from devkit.kafka_probe import GROUP, TRANSACTION

STOP_SIGNALS = signal.SIGINT, signal.SIGTERM, signal.SIGHUP
INTERNAL_TOPICS = "__consumer_offsets", "__transaction_state"
SMALL_AND_QUICK = {
    "controller.listener.names": "CONTROLLER",
    "auto.create.topics.enable": "false",
    "group.initial.rebalance.delay.ms": 0,
    "group.min.session.timeout.ms": 1000,
    "broker.heartbeat.interval.ms": 500,
    "log.cleaner.backoff.ms": 300,
    "log.cleaner.dedupe.buffer.size": 2 << 20,
    "log.index.size.max.bytes": 1 << 20,
    "log.retention.ms": -1,  # or a record with an old timestamp would vanish at some moment
}


def free_ports(count):
    with contextlib.ExitStack() as held:  # so that no port comes twice
        listeners = [
            held.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)
        ]
        return [listener.getsockname()[1] for listener in listeners]


def free_port():
    return free_ports(1)[0]


def wait_until(condition, what, timeout=90, interval=0.1):
    """The condition's first true value."""
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {timeout} s for {what}")
        time.sleep(interval)
    return result


def _replication(brokers):
    """Every broker has a replica of everything, and coordinates its share."""
    majority = brokers // 2 + 1
    return {
        "default.replication.factor": brokers,
        "min.insync.replicas": majority,
        "offsets.topic.replication.factor": brokers,
        "offsets.topic.num.partitions": brokers,
        "transaction.state.log.replication.factor": brokers,
        "transaction.state.log.min.isr": majority,
        "transaction.state.log.num.partitions": brokers,
        # A cluster takes as long to fail over as Kafka's default makes it. One node only restarts.
        "broker.session.timeout.ms": 9000 if brokers > 1 else 3000,
        "transaction.abort.timed.out.transaction.cleanup.interval.ms": 10_000
        if brokers > 1
        else 1000,
    }


class Kafka:
    """One broker is its own controller. Several have a separate one, which no fault touches.

    Each of `brokers` can be killed, stopped, frozen and thawed, and `start` brings it back.
    """

    def __init__(
        self, folder, port=None, protocols=(), properties=None, format_options=(), brokers=1
    ):
        """Each broker listens in plain text, and on a further port for each of `protocols`."""
        protocols = "PLAINTEXT", *protocols
        spare = iter(free_ports(1 + brokers * len(protocols)))
        ports = {n: {name: next(spare) for name in protocols} for n in range(1, brokers + 1)}
        if port:
            ports[1]["PLAINTEXT"] = port
        controller = brokers + 1 if brokers > 1 else 1
        quorum_port = ports.setdefault(controller, {})["CONTROLLER"] = next(spare)
        settings = SMALL_AND_QUICK | _replication(brokers) | (properties or {})
        settings["controller.quorum.voters"] = f"{controller}@127.0.0.1:{quorum_port}"
        settings["listener.security.protocol.map"] = ",".join(
            ["CONTROLLER:PLAINTEXT", *(f"{name}:{name}" for name in protocols)]
        )
        self._nodes = [Node(number, folder, own, settings) for number, own in ports.items()]
        for node in self._nodes:
            node.format(format_options)
        self.brokers = self._nodes[:brokers]
        self.ports = self.brokers[0].ports
        self.address = ",".join(f"127.0.0.1:{b.ports['PLAINTEXT']}" for b in self.brokers)

    def __enter__(self):
        try:
            self.start()
            # Internal topics are made on first use, and only while every broker is up.
            self.group_coordinator("any")
            self.transaction_coordinator("any")
        except BaseException:
            self.kill()
            raise
        return self

    def __exit__(self, *_):
        self.kill()

    @property
    def process(self):
        [only] = self._nodes
        return only.process

    def start(self):
        """Start or thaw every node that is not live, and wait until all replicas are in sync."""
        for node in self._nodes:
            node.revive()
        self.wait_until_in_sync()
        self.admin = AdminClient({"bootstrap.servers": self.address, "log_level": 0})

    def kill(self):
        for node in self._nodes:
            node.kill()

    @contextlib.contextmanager
    def frozen(self):
        for node in self._nodes:
            node.freeze()
        try:
            yield
        finally:
            for node in self._nodes:
                node.thaw()

    def create_topics(self, *names, partitions=2, config=None):
        topics = [NewTopic(name, partitions, config=config or {}) for name in names]
        for created in self.admin.create_topics(topics).values():
            created.result()
        wanted = {(name, number) for name in names for number in range(partitions)}
        wait_until(lambda: self._all_see(lambda seen: wanted <= set(seen.partitions)), "new topics")

    def configure(self, topic, config):
        resource = ConfigResource("topic", topic)
        for name, value in config.items():
            entry = ConfigEntry(name, str(value), incremental_operation=AlterConfigOpType.SET)
            resource.add_incremental_config(entry)
        self.admin.incremental_alter_configs([resource])[resource].result()

    def limit_writes(self, client_id, bytes_per_second):
        assert probe.set_write_quota(self.brokers[0], client_id, bytes_per_second)

    def leaders(self, topic):
        """Each partition's leader at this moment, which is None if that broker is not live."""
        live, seen = self._live(), self._first_answer(probe.metadata, [topic])
        partitions = seen.partitions if seen else {}
        return {number: live.get(p.leader) for (_, number), p in partitions.items()}

    def leader(self, topic, partition=0):
        return wait_until(lambda: self.leaders(topic).get(partition), f"a leader of {topic}")

    def group_coordinator(self, group):
        return wait_until(lambda: self._coordinator(GROUP, group), "a group's coordinator")

    def transaction_coordinator(self, transactional_id):
        return wait_until(
            lambda: self._coordinator(TRANSACTION, transactional_id), "a transaction's coordinator"
        )

    def is_in_transaction(self, transactional_id):
        coordinator = self.transaction_coordinator(transactional_id)
        return probe.transaction_state(coordinator, transactional_id) == "Ongoing"

    def ending_transactions(self):
        return set().union(*map(probe.ending_transactions, self._live().values()))

    def stable_offsets(self, topic):
        """How far a read-committed consumer can read, in each partition whose leader answers."""
        leaders = {(topic, number): broker for number, broker in self.leaders(topic).items()}
        return {number: offset for (_, number), offset in self._stable_offsets(leaders).items()}

    def wait_until_in_sync(self):
        def is_whole(seen):
            in_sync = all(p.in_sync == p.assigned for p in seen.partitions.values())
            return in_sync and len(seen.brokers) == len(self.brokers)

        def is_in_sync():
            for node in self._nodes:
                node.check()
            return self._all_see(is_whole)

        wait_until(is_in_sync, "every broker to be up and in sync")

    def is_serving(self, topics, group):
        """Whether a client that started now could read, write and commit without waiting.

        A write waits for every replica that counts as in sync, so those must be live too.
        """
        live, seen = self._live(), self._first_answer(probe.metadata, [*topics, *INTERNAL_TOPICS])

        def is_writable(replicas):
            return len(replicas.in_sync) > len(self.brokers) // 2 and replicas.in_sync <= set(live)

        if not (seen and all(map(is_writable, seen.partitions.values()))):
            return False
        leaders = {partition: live.get(p.leader) for partition, p in seen.partitions.items()}
        # These ids fall in every partition of the transactions' topic.
        keys = [(GROUP, group), *((TRANSACTION, str(n)) for n in range(len(self.brokers)))]
        leaders_answer = len(self._stable_offsets(leaders)) == len(leaders)
        return leaders_answer and all(self._coordinator(*key) for key in keys)

    def _stable_offsets(self, leaders):
        offsets = {}
        for broker in set(leaders.values()) - {None}:
            offsets |= probe.stable_offsets(broker, [p for p in leaders if leaders[p] is broker])
        return offsets

    def _live(self):
        return {broker.id: broker for broker in self.brokers if broker.is_live}

    def _first_answer(self, question, *arguments):
        answers = (question(broker, *arguments) for broker in self._live().values())
        return next(filter(None, answers), None)

    def _all_see(self, condition):
        return all(seen and condition(seen) for seen in map(probe.metadata, self._live().values()))

    def _coordinator(self, kind, key):
        named = self._live().get(self._first_answer(probe.coordinator_id, kind, key))
        return named and probe.coordinates(named, kind, key) and named


@contextlib.contextmanager
def temporary_kafka(port=None, brokers=1):
    """For the whole life of a program: however that is stopped, no child and no data remain."""
    with _interrupted_by_signals(), tempfile.TemporaryDirectory() as folder:
        try:
            with Kafka(Path(folder), port, brokers=brokers) as kafka:
                yield kafka
        except KafkaUnavailableError as error:
            raise click.ClickException(str(error)) from None
        finally:
            _kill_children()


@contextlib.contextmanager
def _interrupted_by_signals():
    """Each of them acts as Ctrl-C does."""
    received = []

    def interrupt(number, _):
        if not received:  # a second one would cut the clearing up short
            received.append(number)
            raise KeyboardInterrupt

    for number in STOP_SIGNALS:
        if signal.getsignal(number) != signal.SIG_IGN:  # as SIGHUP is under nohup
            signal.signal(number, interrupt)
    try:
        yield
    except Exception:
        if received:  # confluent-kafka can turn the interrupt into an error of its own
            raise KeyboardInterrupt from None
        raise


def _kill_children():
    """A signal can come after a process has started and before we hold its handle."""
    children = psutil.Process().children(recursive=True)
    for child in children:
        with contextlib.suppress(psutil.NoSuchProcess):
            child.kill()
    psutil.wait_procs(children, timeout=10)


@click.command()
@click.option("--port", default=9092, show_default=True)
def main(port):
    """Run Kafka with the daemon's default topics until Ctrl-C or SIGTERM, then delete its data."""
    with contextlib.suppress(KeyboardInterrupt), temporary_kafka(port) as kafka:
        kafka.create_topics("tweets", "tweets.tagged", "tweets.dead-letters", partitions=4)
        print(f"Kafka is up. Try: streamner serve --bootstrap-servers {kafka.address}", flush=True)
        kafka.process.wait()


if __name__ == "__main__":
    main()
