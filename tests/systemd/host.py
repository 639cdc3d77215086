"""A machine on which an operator runs streamner as docs/systemd.md says."""

import json
import re
import socket
import time
from contextlib import suppress
from pathlib import Path

from devkit.apache_kafka import wait_until
from devkit.pipeline import fetch, tweets
from tests.broker.secured import PASSWORD, pkcs8

PROJECT = Path(__file__).parents[2]
CHECKOUT = "/root/streamner"
ETC = "/etc/streamner"


def documented(heading):
    """The first shell example under a heading."""
    page = (PROJECT / "docs" / "systemd.md").read_text()
    return re.search(rf"^## {heading}$.*?^```sh\n(.*?)^```", page, re.MULTILINE | re.DOTALL)[1]


def first_of_two_free_ports():
    """Below those that the kernel gives to outgoing connections, so that both stay free."""
    for port in range(20_000, 30_000, 2):
        with (
            suppress(OSError),
            socket.create_server(("127.0.0.1", port)),
            socket.create_server(("127.0.0.1", port + 1)),
        ):
            return port
    raise OSError("no two ports are free")


# A comment stands where the operator edits the configuration.
INSTALLING, STARTING = re.split(r"(?m)^#.*\n", documented("Install"))


class Host:
    @staticmethod
    def install(container):
        container.run(f"cd {CHECKOUT}\n{INSTALLING}")
        container.run(f"/opt/streamner/bin/pip install '{CHECKOUT}[librdkafka]'")

    def __init__(self, container, pipeline):
        self.run, self.write = container.run, container.write
        self.pipeline = pipeline
        self.port = first_of_two_free_ports()
        self._since = time.time()
        self._sent = 0
        self.write(f"{ETC}/ca.pem", pipeline.kafka.ca_file.read_text())
        self.write(f"{ETC}/sasl-password", PASSWORD + "\n", 0o600)
        self.write(f"{ETC}/key-password", PASSWORD + "\n", 0o600)
        self.issue_certificate()
        self.configure()

    def clear(self):
        self.run(f"""
            systemctl stop 'streamner@*'
            systemctl reset-failed
            rm -rf {ETC}/* /etc/systemd/system/streamner@.service.d
            systemctl daemon-reload
        """)

    def issue_certificate(self, **validity):
        """Replaces the client's certificate and its key."""
        client = self.pipeline.kafka.authority.issue_cert("client.test", **validity)
        self.write(f"{ETC}/client.pem", client.cert_chain_pems[0].bytes().decode())
        self.write(f"{ETC}/client.key", pkcs8(client, PASSWORD).decode(), 0o600)

    def configure(self, **changes):
        """A setting of None is left out."""
        settings = {
            "bootstrap_servers": f"127.0.0.1:{self.pipeline.kafka.ports['SASL_SSL']}",
            "input_topic": self.pipeline.input,
            "output_topic": self.pipeline.output,
            "dead_letter_topic": self.pipeline.dead,
            "group_id": self.pipeline.group,
            "metrics_port": self.port,
            "client_library": self.pipeline.client_library,
            "security_protocol": "SASL_SSL",
            "ssl_ca_file": "ca.pem",
            "sasl_username": "tagger",
            "sasl_password_file": "sasl-password",
            "ssl_cert_file": "client.pem",
            "ssl_key_file": "client.key",
            "ssl_key_password_file": "key-password",
        } | changes
        lines = [f"{k} = {json.dumps(v)}\n" for k, v in settings.items() if v is not None]
        self.write(f"{ETC}/streamner.toml", "".join(lines))

    def show(self, name):
        """A property of the first instance."""
        return self.run(f"systemctl show streamner@0 --value --property={name}").stdout.strip()

    def wait_for(self, name, value, timeout=90):
        wait_until(lambda: self.show(name) == value, f"{name}={value}", timeout, interval=0.5)

    def journal(self):
        return self.run(f"journalctl --unit='streamner@*' --since=@{self._since:.6f}").stdout

    def wait_for_line(self, text):
        wait_until(lambda: text in self.journal(), f"{text!r} in the journal", interval=0.5)

    def is_ready(self, instance=0):
        return fetch(f"http://127.0.0.1:{self.port + instance}/readyz")[0] == 200

    def tags_posts(self):
        """Sends a new post, and gives the entities that come back in it."""
        [post] = tweets(1, self._sent)
        self._sent += 1
        self.pipeline.send([post])

        def answers():
            assert self.show("ActiveState") != "failed"
            return [message for message in self.pipeline.messages() if message["text"] == post]

        message = wait_until(answers, "a tagged post", interval=0.5)[0]
        return {entity["text"]: entity["type"] for entity in message["entities"]}

    def lose_the_connection(self):
        self.pipeline.kafka.kill()
        try:
            self.wait_for_line("connection failed")
        finally:
            self.pipeline.kafka.start()
