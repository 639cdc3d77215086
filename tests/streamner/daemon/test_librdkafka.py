import pytest
from confluent_kafka import KafkaError, KafkaException

from streamner.daemon.broker.contract import BrokerError, FencedError, Sizes
from streamner.daemon.broker.libraries import broker_for
from streamner.daemon.broker.librdkafka.failures import own_errors
from streamner.daemon.broker.librdkafka.options import consumer_options, producer_options
from streamner.daemon.settings import Settings
from streamner.errors import UsageError


def settings(**client):
    return Settings(bootstrap_servers=("127.0.0.1:1",), client_library="librdkafka", client=client)


def test_either_librarys_names_reach_the_client_that_they_are_for():
    given = settings(**{"linger.ms": 7, "fetch_max_wait_ms": "9", "max_request_size": "1046528"})
    consumer, producer = consumer_options(given), producer_options(given, Sizes(5 << 20, 2000))

    assert (producer["linger.ms"], consumer["fetch.wait.max.ms"]) == (7, "9")
    assert (producer["message.max.bytes"], producer["batch.size"]) == ("1046528", 2000)
    assert consumer["message.max.bytes"] <= consumer["fetch.max.bytes"]
    assert broker_for(given).request_limit == 1_046_528


@pytest.mark.parametrize(
    ("name", "value", "complaint"),
    [
        ("acks", 1, "could break delivery"),
        ("request.required.acks", 1, "could break delivery"),
        ("topic.auto.offset.reset", "latest", "could break delivery"),
        ("enable_auto_commit", True, "could break delivery"),
        ("auto.commit.enable", True, "could break delivery"),
        ("isolation_level", "read_uncommitted", "could break delivery"),
        ("enable.ssl.certificate.verification", False, "streamner itself sets"),
        ("ssl.endpoint.identification.algorithm", "none", "streamner itself sets"),
        ("sasl.password", "secret", "streamner itself sets"),
        ("partition.assignment.strategy", "cooperative-sticky", "streamner itself sets"),
        ("group.protocol", "consumer", "streamner itself sets"),
        ("error_cb", "print", "streamner itself sets"),
        ("debug", "all", "streamner itself sets"),
        ("sesion_timeout_ms", 1, 'No such configuration property: "sesion.timeout.ms"'),
        ("compression_type", "zip", 'Invalid value "zip"'),
        ("queue_buffering_max_messages", 50, "streamner itself sets"),
        ("session_timeout_ms", 200_000, "max.poll.interval.ms"),
        ("linger_ms", "soon", "librdkafka refuses"),
    ],
)
def test_a_wrong_or_unsafe_setting_is_named(name, value, complaint):
    with pytest.raises(UsageError, match=complaint):
        broker_for(settings(**{name: value}))


def test_without_the_extra_the_message_says_how_to_get_it(monkeypatch):
    monkeypatch.setattr("importlib.util.find_spec", lambda name: None)
    with pytest.raises(UsageError, match=r"streamner\[librdkafka\]"):
        broker_for(settings())


@pytest.mark.parametrize(
    ("code", "expected"), [(KafkaError._FENCED, FencedError), (0, BrokerError)]
)
def test_an_error_that_the_binding_wraps_or_loses_is_still_one_of_ours(code, expected):
    wrapped = SystemError("returned a result with an exception set")
    wrapped.__cause__ = KafkaException(KafkaError(code)) if code else None
    with pytest.raises(expected), own_errors():
        raise wrapped
