import contextlib
import os
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from devkit.apache_kafka import free_port, wait_until
from devkit.kafka_node import KafkaUnavailableError, class_path


@pytest.fixture
def launcher(tmp_path):
    """As `make kafka` runs it, with its data under tmp_path."""
    try:
        class_path()
    except KafkaUnavailableError as error:
        pytest.skip(str(error))
    command = [sys.executable, "-m", "devkit.apache_kafka", f"--port={free_port()}"]
    options = {"cwd": Path(__file__).parents[2], "env": os.environ | {"TMPDIR": str(tmp_path)}}
    with psutil.Popen(command, stdout=subprocess.PIPE, process_group=0, **options) as process:
        yield process
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)


def running(launcher, main_class):
    def find():
        with contextlib.suppress(psutil.NoSuchProcess):
            return [child for child in launcher.children() if main_class in child.cmdline()]

    return wait_until(find, main_class, interval=0.01)[0]


@pytest.mark.parametrize(
    ("stage", "stop"),
    [("formatting", signal.SIGTERM), ("starting", signal.SIGHUP), ("up", signal.SIGTERM)],
)
def test_a_signal_stops_java_and_removes_its_folder(launcher, tmp_path, stage, stop):
    java = running(launcher, "kafka.tools.StorageTool" if stage == "formatting" else "kafka.Kafka")
    if stage == "up":
        assert launcher.stdout.readline().startswith(b"Kafka is up")
    assert list(tmp_path.iterdir())
    launcher.send_signal(stop)
    status = launcher.wait(60)

    if survived := java.is_running():
        java.kill()
    assert (status, survived, list(tmp_path.iterdir())) == (0, False, [])
