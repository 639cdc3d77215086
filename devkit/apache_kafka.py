"""Apache Kafka on loopback: one KRaft node, from jars that Maven resolves. `make kafka` runs it."""

import contextlib
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import click
import psutil
from confluent_kafka import KafkaException
from confluent_kafka.admin import AdminClient, NewTopic

POM = Path(__file__).with_name("pom.xml")
CLASS_PATH = Path(__file__).parents[1] / "build" / "kafka.classpath"
JAVA = [
    "java",
    "-Xmx512m",
    "-XX:+UseSerialGC",
    "-XX:TieredStopAtLevel=1",
    "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
]
STOP_SIGNALS = signal.SIGINT, signal.SIGTERM, signal.SIGHUP
ONE_QUICK_NODE = {
    "process.roles": "broker,controller",
    "node.id": 1,
    "controller.listener.names": "CONTROLLER",
    "auto.create.topics.enable": "false",
    "offsets.topic.replication.factor": 1,
    "offsets.topic.num.partitions": 1,
    "transaction.state.log.replication.factor": 1,
    "transaction.state.log.min.isr": 1,
    "transaction.state.log.num.partitions": 1,
    "transaction.abort.timed.out.transaction.cleanup.interval.ms": 1000,
    "group.initial.rebalance.delay.ms": 0,
    "group.min.session.timeout.ms": 1000,
    "broker.heartbeat.interval.ms": 500,
    "broker.session.timeout.ms": 3000,
    "log.cleaner.dedupe.buffer.size": 2 << 20,
    "log.index.size.max.bytes": 1 << 20,
}


class KafkaUnavailableError(Exception):
    pass


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_until(condition, what, timeout=90, interval=0.1):
    """The condition's first true value."""
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {timeout} s for {what}")
        time.sleep(interval)
    return result


def class_path():
    for program in "java", "mvn":
        if not shutil.which(program):
            raise KafkaUnavailableError(f"Apache Kafka needs {program}, which is not installed")
    if not _is_resolved():
        resolve = ["mvn", "-B", "-q", "-f", POM, "dependency:build-classpath"]
        maven = subprocess.run([*resolve, f"-Dmdep.outputFile={CLASS_PATH}"], capture_output=True)
        if maven.returncode:
            raise KafkaUnavailableError(f"Maven could not fetch Kafka: {maven.stdout[:400]!r}")
        CLASS_PATH.touch()
    return CLASS_PATH.read_text()


def _is_resolved():
    is_current = CLASS_PATH.exists() and CLASS_PATH.stat().st_mtime >= POM.stat().st_mtime
    return is_current and all(Path(jar).exists() for jar in CLASS_PATH.read_text().split(":"))


class Kafka:
    def __init__(self, folder, port=None, protocols=(), properties=None, format_options=()):
        """Listens in plain text, and on a further port for each of `protocols`."""
        self._java = [*JAVA, "-cp", class_path()]
        self._log = folder / "kafka.log"
        self._file = folder / "server.properties"
        self.ports = {"PLAINTEXT": port or free_port()}
        self.ports |= {name: free_port() for name in ("CONTROLLER", *protocols)}
        self.address = f"127.0.0.1:{self.ports['PLAINTEXT']}"
        listeners = {name: f"{name}://127.0.0.1:{port}" for name, port in self.ports.items()}
        settings = ONE_QUICK_NODE | (properties or {})
        settings["log.dirs"] = folder / "data"
        settings["listeners"] = ",".join(listeners.values())
        settings["controller.quorum.voters"] = f"1@127.0.0.1:{self.ports['CONTROLLER']}"
        settings["listener.security.protocol.map"] = ",".join(
            f"{name}:{name.replace('CONTROLLER', 'PLAINTEXT')}" for name in listeners
        )
        self._file.write_text("".join(f"{key}={value}\n" for key, value in settings.items()))
        storage = ["kafka.tools.StorageTool", "format", "-t", "c3RyZWFtbmVyLWJyb2tlcg", "-c"]
        formatting = self._run(*storage, self._file, *format_options)
        if formatting.wait():
            raise KafkaUnavailableError(f"Kafka needs Java 17: {self._log.read_text()[-400:]}")

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()

    def start(self):
        self.process = self._run("kafka.Kafka", self._file)
        self.admin = AdminClient({"bootstrap.servers": self.address, "log_level": 0})
        try:
            wait_until(self._is_up, "Kafka to start")
        except BaseException:
            self.kill()
            raise

    def kill(self):
        self.process.kill()
        self.process.wait()

    def create_topics(self, *names, partitions=2, config=None):
        topics = [NewTopic(name, partitions, config=config or {}) for name in names]
        for created in self.admin.create_topics(topics).values():
            created.result()
        wait_until(lambda: set(names) <= set(self.admin.list_topics().topics), "the new topics")

    def _run(self, *arguments):
        with self._log.open("a") as log:
            return subprocess.Popen([*self._java, *arguments], stdout=log, stderr=log)

    def _is_up(self):
        if self.process.poll() is not None:
            raise RuntimeError(f"Kafka has exited: {self._log.read_text()[-2000:]}")
        with contextlib.suppress(KafkaException):
            return self.admin.list_topics(timeout=0.5).brokers


@contextlib.contextmanager
def temporary_kafka(port=None):
    """For the whole life of a program: however that is stopped, no child and no data remain."""
    with _interrupted_by_signals(), tempfile.TemporaryDirectory() as folder:
        try:
            with Kafka(Path(folder), port) as kafka:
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
