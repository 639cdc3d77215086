"""Apicurio Registry on loopback, with its schemas in memory. It speaks Confluent's protocol."""

import contextlib
import re
import shutil
import subprocess
import tarfile
import tempfile
from pathlib import Path

from devkit.apache_kafka import wait_until
from devkit.kafka_node import JAVA

NAME, VERSION = "apicurio-registry-app", "2.3.1.Final"  # Maven Central has it ready to run
HOME = Path(__file__).parents[1] / "build" / f"{NAME}-{VERSION}"
API = "/apis/ccompat/v6"


class RegistryUnavailableError(Exception):
    pass


def _fetch():
    if not (shutil.which("java") and shutil.which("mvn")):
        raise RegistryUnavailableError("Apicurio Registry needs java and mvn")
    HOME.parent.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=HOME.parent) as folder:
        copy = ["mvn", "-B", "-q", "dependency:copy", f"-DoutputDirectory={folder}"]
        artifact = f"-Dartifact=io.apicurio:{NAME}:{VERSION}:tar.gz:all"
        maven = subprocess.run([*copy, artifact], capture_output=True)
        if maven.returncode:
            raise RegistryUnavailableError(f"Maven could not fetch it: {maven.stdout[:400]!r}")
        with tarfile.open(next(Path(folder).glob("*.tar.gz"))) as archive:
            archive.extractall(Path(folder, "whole"), filter="data")
        with contextlib.suppress(OSError):  # another test process was quicker
            Path(folder, "whole").rename(HOME)


@contextlib.contextmanager
def apicurio(folder):
    """Gives its address, to which `API` is added."""
    if not HOME.exists():
        _fetch()
    log_file = folder / "apicurio.log"
    listener = ["-Dquarkus.http.host=127.0.0.1", "-Dquarkus.http.port=0"]
    command = [*JAVA, *listener, "-jar", HOME / f"{NAME}-{VERSION}-runner.jar"]

    def address():
        assert process.poll() is None, log_file.read_text()
        return re.search(r"Listening on: (http://127.0.0.1:\d+)\s", log_file.read_text())

    with log_file.open("w") as log, subprocess.Popen(command, stdout=log, stderr=log) as process:
        try:
            yield wait_until(address, "Apicurio Registry to start", 120)[1]
        finally:
            process.kill()
