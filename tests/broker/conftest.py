import pytest

from devkit.apache_kafka import KafkaUnavailableError
from devkit.pipeline import DELIVERIES, LIBRARIES, Pipeline
from tests.broker.secured import SecuredKafka


@pytest.fixture(scope="session")
def kafka(tmp_path_factory):
    """One Apache Kafka for all the tests."""
    try:
        broker = SecuredKafka(tmp_path_factory.mktemp("kafka"))
    except KafkaUnavailableError as error:
        pytest.skip(str(error))
    with broker:
        yield broker


@pytest.fixture
def bare_pipeline(kafka, tmp_path, client_library):
    """Its topics do not exist yet."""
    with Pipeline(kafka, tmp_path, client_library) as pipeline:
        yield pipeline


@pytest.fixture
def pipeline(bare_pipeline):
    return bare_pipeline.create()


@pytest.fixture(params=DELIVERIES)
def delivery(request):
    return request.param


@pytest.fixture
def client_library():
    """A test marked `both_clients` runs on the other one too."""
    return "kafka-python"


def pytest_generate_tests(metafunc):
    if metafunc.definition.get_closest_marker("both_clients"):
        metafunc.parametrize("client_library", LIBRARIES)
