"""One process of Apache Kafka, from jars that Maven resolves."""

import shutil
import signal
import subprocess
from pathlib import Path

POM = Path(__file__).with_name("pom.xml")
CLASS_PATH = Path(__file__).parents[1] / "build" / "kafka.classpath"
CLUSTER_ID = "c3RyZWFtbmVyLWJyb2tlcg"
JAVA = [
    "java",
    "-Xmx512m",
    "-Xms64m",
    "-XX:+UseSerialGC",
    "-XX:TieredStopAtLevel=1",
    "-XX:+UnlockDiagnosticVMOptions",
    "-XX:-BytecodeVerificationRemote",
    "-XX:-UsePerfData",  # a killed process would leave its file behind
    "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
]


class KafkaUnavailableError(Exception):
    pass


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


def _write_properties(file, properties):
    file.write_text("".join(f"{key}={value}\n" for key, value in properties.items()))


class Node:
    """A broker, a controller or both. `ports` has a port for each listener's protocol."""

    def __init__(self, number, folder, ports, properties):
        self.id = number
        self.ports = ports
        self.process = None
        self._is_frozen = False
        self._java = [*JAVA, "-cp", class_path()]
        self._log = folder / f"kafka-{number}.log"
        self._file = folder / f"kafka-{number}.properties"
        self._data = folder / f"kafka-{number}"
        roles = {"broker": "PLAINTEXT", "controller": "CONTROLLER"}
        own = {
            "node.id": number,
            "process.roles": ",".join(role for role in roles if roles[role] in ports),
            "listeners": ",".join(f"{name}://127.0.0.1:{port}" for name, port in ports.items()),
            "log.dirs": self._data,
        }
        _write_properties(self._file, properties | own)

    def __repr__(self):
        return f"node {self.id}"

    @property
    def is_live(self):
        """Its process exists and is not frozen."""
        return self.process is not None and self.process.poll() is None and not self._is_frozen

    def format(self, options):
        if "CONTROLLER" in self.ports:
            storage = ["kafka.tools.StorageTool", "format", "-t", CLUSTER_ID, "-c", self._file]
            if self._run(*storage, *options).wait():
                raise KafkaUnavailableError(f"Kafka needs Java 17: {self._log.read_text()[-400:]}")
        else:  # a broker needs only this file, which is quicker to write than Java is to start
            self._data.mkdir()
            identity = {"version": 1, "cluster.id": CLUSTER_ID, "node.id": self.id}
            _write_properties(self._data / "meta.properties", identity)

    def revive(self):
        """Start or thaw it, if need be, without waiting for it."""
        if self.process is None or self.process.poll() is not None:
            self.process = self._run("kafka.Kafka", self._file)
        self.thaw()

    def check(self):
        if self.process.poll() is not None:
            raise RuntimeError(f"Kafka has exited: {self._log.read_text()[-2000:]}")

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    def stop(self):
        """A broker hands its partitions over before it goes."""
        self.process.terminate()
        self.process.wait(90)

    def freeze(self):
        """Its ports still accept connections, but nothing answers."""
        self.process.send_signal(signal.SIGSTOP)
        self._is_frozen = True

    def thaw(self):
        self.process.send_signal(signal.SIGCONT)
        self._is_frozen = False

    def _run(self, *arguments):
        with self._log.open("a") as log:
            return subprocess.Popen([*self._java, *arguments], stdout=log, stderr=log)
