import pytest
import trustme
from hypothesis import given
from hypothesis import strategies as st
from kafka.partitioner import murmur2

from streamner.daemon.broker.kafka_python.options import client_options
from streamner.daemon.delivery.partitioner import Partitioner
from streamner.daemon.records import Outgoing
from streamner.daemon.settings import Secret, Settings
from streamner.errors import UsageError


def options(**settings):
    return client_options(Settings(bootstrap_servers=("kafka:9092",), **settings))


def test_client_settings_are_passed_through_in_their_own_types():
    given = {"linger_ms": "7", "client_rack": "7", "api_version": "2.8", "send_buffer_bytes": "9"}
    given["enable_incremental_fetch_sessions"] = "true"
    passed = options(client=given)
    assert [passed[name] for name in given] == [7, "7", (2, 8), 9, True]


@pytest.mark.parametrize(
    ("name", "unsafe", "safe"),
    [
        ("acks", "1", -1),
        ("allow_auto_create_topics", "true", False),
        ("auto_offset_reset", "latest", "none"),
        ("check_crcs", "false", True),
        ("enable_auto_commit", "true", False),
        ("enable_idempotence", "false", True),
        ("isolation_level", "read_uncommitted", "read_committed"),
        ("retries", "0", float("inf")),
    ],
)
def test_those_that_would_break_the_guarantee_are_refused(name, unsafe, safe):
    assert options()[name] == safe
    with pytest.raises(UsageError, match=f"{name} could break delivery"):
        options(client={name: unsafe})


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"client": {"ssl_check_hostname": False}}, "streamner itself sets"),
        ({"client": {"session.timeout.ms": 1}}, "did you mean 'session_timeout_ms'"),
        ({"client": {"linger_ms": "soon"}}, "linger_ms is not valid"),
        ({"client": {"compression_type": "zip"}}, "choose one of gzip"),
        ({"client": {"proxy_url": "me:secret@127.0.0.1:1"}}, "write it as scheme://"),
        ({"sasl_username": "me"}, "does not log in"),
        ({"ssl_ca_file": "ca.pem"}, "does not encrypt"),
        ({"security_protocol": "SASL_SSL", "sasl_username": "me"}, "needs a login"),
        ({"security_protocol": "SSL", "ssl_ca_file": __file__}, "set ssl_ca_file to a PEM"),
        ({"security_protocol": "SSL", "ssl_key_file": __file__}, "set ssl_cert_file too"),
    ],
)
def test_a_mistake_is_named(settings, complaint):
    with pytest.raises(UsageError, match=complaint):
        options(**settings)


def test_a_certificate_with_anothers_key_is_refused(tmp_path):
    authority, cert, key = trustme.CA(), tmp_path / "cert", tmp_path / "key"
    authority.issue_cert("a.test").cert_chain_pems[0].write_to_path(cert)
    authority.issue_cert("b.test").private_key_pem.write_to_path(key)
    with pytest.raises(UsageError, match="PEM pair"):
        options(security_protocol="SSL", ssl_cert_file=cert, ssl_key_file=key)


def test_a_password_file_loses_only_its_line_end(tmp_path):
    login = {"security_protocol": "SASL_PLAINTEXT", "sasl_username": "me"}
    file = tmp_path / "password"
    file.write_bytes("\ufeff pâss word \r\n".encode())
    assert options(sasl_password_file=file, **login)["sasl_plain_password"] == " pâss word "
    with pytest.raises(UsageError, match="both set"):
        options(sasl_password_file=file, sasl_password=Secret("other"), **login)


@given(st.binary(), st.integers(1, 1000))
def test_a_key_goes_where_kafka_pythons_port_of_the_java_partitioner_puts_it(key, partitions):
    [chosen] = Partitioner().place("any", [Outgoing(b"", key, [])], partitions)
    assert chosen == (murmur2(key) & 0x7FFFFFFF) % partitions
