"""Debian in a container, with systemd as its first process. It shares the host's network."""

import contextlib
import os
import shutil
import subprocess
from pathlib import Path

import psutil

from devkit.apache_kafka import wait_until

IMAGES = Path(__file__).parents[1] / "build" / "systemd"
PACKAGES = "systemd-sysv,dbus,python3-venv,ca-certificates,curl"
# With these, pip reaches in the container whatever it reaches on the host.
HOSTS_FILES = "/etc/hosts", "/etc/pip.conf", "/etc/ssl/certs/ca-certificates.crt"
HOSTS_VARIABLES = "PIP_CERT", "PIP_INDEX_URL", "https_proxy", "no_proxy"


class ContainerUnavailableError(Exception):
    pass


def image(release):
    """The root folder of a Debian release, which is downloaded once."""
    root, unfinished = IMAGES / release, IMAGES / f"{release}.unfinished"
    if not root.exists():
        shutil.rmtree(unfinished, ignore_errors=True)
        unfinished.mkdir(parents=True)
        flags = ["--variant=minbase", f"--include={PACKAGES}"]
        subprocess.run(["debootstrap", *flags, release, unfinished], check=True)
        unfinished.rename(root)
    return root


class Container:
    def __init__(self, init):
        self._init = init

    def run(self, script, check=True, stdin=None):
        """Runs a shell script as root, and stops it at the first command that fails."""
        env = {name: os.environ[name] for name in HOSTS_VARIABLES if name in os.environ}
        env["PATH"] = "/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
        command = ["nsenter", "--all", f"--target={self._init.pid}", "sh", "-ec", script]
        done = subprocess.run(
            command, input=stdin or "", env=env, capture_output=True, text=True, timeout=900
        )
        assert not (check and done.returncode), f"{script}\n{done.stdout}{done.stderr}"
        return done

    def write(self, path, text, mode=0o644):
        self.run(f"cat > {path}.new; chmod {mode:o} {path}.new; mv {path}.new {path}", stdin=text)

    def has_booted(self):
        state = self.run("systemctl is-system-running", check=False).stdout.strip()
        return state in ("running", "degraded")


@contextlib.contextmanager
def booted(release, shared):
    """A fresh copy of the image. `shared` maps the host's folders to read-only ones inside."""
    if os.geteuid() or not all(map(shutil.which, ["debootstrap", "systemd-nspawn"])):
        raise ContainerUnavailableError("run as root, with debootstrap and systemd-container")
    shared = shared | {file: file for file in HOSTS_FILES if Path(file).exists()}
    command = ["systemd-nspawn", "--boot", "--ephemeral", f"--directory={image(release)}"]
    command += ["--register=no", "--console=pipe", "--link-journal=no"]
    command += [f"--bind-ro={outside}:{inside}" for outside, inside in shared.items()]
    if not Path("/run/systemd/system").exists():  # no systemd on the host to make it a scope
        command.append("--keep-unit")
    with subprocess.Popen(command, stdin=subprocess.DEVNULL) as nspawn:
        try:
            container = Container(wait_until(lambda: _init_of(nspawn), "systemd to start"))
            wait_until(container.has_booted, "the container to boot")
            yield container
        finally:
            nspawn.terminate()  # which shuts the container down


def _init_of(nspawn):
    if nspawn.poll() is not None:
        raise ContainerUnavailableError("systemd-nspawn cannot boot a container here")
    with contextlib.suppress(psutil.NoSuchProcess):
        return next((p for p in psutil.Process(nspawn.pid).children() if p.name() == "systemd"), 0)
