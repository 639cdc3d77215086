import os

import pytest

from devkit.container import booted
from devkit.pipeline import Pipeline
from tests.broker.secured import SecuredKafka
from tests.systemd.host import CHECKOUT, PROJECT, Host


@pytest.fixture(scope="session")
def kafka(tmp_path_factory):
    """Its SASL listener wants a client certificate as well as the login."""
    both = {"listener.name.sasl_ssl.ssl.client.auth": "required"}
    with SecuredKafka(tmp_path_factory.mktemp("kafka"), both) as broker:
        yield broker


@pytest.fixture(scope="session", params=os.environ.get("DEBIAN", "bookworm").split())
def container(request):
    """With streamner installed. A name such as bullseye=/opt/python lends it that Python."""
    release, _, python = request.param.partition("=")
    shared = {PROJECT: CHECKOUT} | ({python: "/usr/local"} if python else {})
    with booted(release, shared) as container:
        Host.install(container)
        yield container


@pytest.fixture
def client_library():
    return "kafka-python"


@pytest.fixture
def host(container, kafka, tmp_path, client_library):
    """Configured for topics of its own, with nothing started."""
    with Pipeline(kafka, tmp_path, client_library) as pipeline:
        host = Host(container, pipeline.create())
        yield host
        print(host.journal())
        host.clear()


@pytest.fixture
def running(host):
    host.run("systemctl start streamner@0")
    host.tags_posts()
    return host
