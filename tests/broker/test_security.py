import datetime
import re
import sys
import time
from contextlib import suppress
from types import SimpleNamespace

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization

from devkit.apache_kafka import wait_until
from streamner.cli.settings import resolve
from streamner.daemon.broker.contract import BrokerError, Sizes
from streamner.daemon.broker.libraries import broker_for
from streamner.daemon.broker.librdkafka import security
from streamner.daemon.records import Outgoing
from streamner.daemon.settings import Settings
from streamner.errors import StreamnerError
from tests.broker.issuer import CLIENT_SECRET, Issuer
from tests.broker.secured import PASSWORD
from tests.broker.tap import tapped

LONG_AGO = datetime.datetime(2020, 1, 1)


@pytest.fixture
def issuer(kafka):
    with Issuer(kafka.authority.issue_cert("127.0.0.1")) as issuer:
        yield issuer


@pytest.fixture(scope="module")
def topic(kafka):
    kafka.create_topics("logins")
    return "logins"


def broker_with(**flags):
    flags = {name: value and str(value) for name, value in flags.items()}
    return broker_for(resolve(Settings, {"broker_timeout": "2"} | flags, {}, None))


@pytest.fixture
def verdict(topic, client_library):
    """Writes a record from this process, until the broker has either accepted or refused."""

    def write(login, **changes):
        broker = broker_with(client_library=client_library, **login | changes)

        def attempt():
            with suppress(BrokerError), broker.producer(Sizes(1000, 1000)) as producer:
                producer.send(topic, [Outgoing(b"hello", None, [])], [0])
                return producer.confirm(2) and "accepted"

        try:
            return wait_until(attempt, "a verdict")
        except StreamnerError as error:
            return str(error)

    return write


def mutual_tls(kafka):
    return {
        "bootstrap_servers": f"127.0.0.1:{kafka.ports['SSL']}",
        "security_protocol": "SSL",
        "ssl_ca_file": kafka.ca_file,
        "ssl_cert_file": kafka.cert_file,
        "ssl_key_file": kafka.key_file,
        "ssl_key_password_file": kafka.password_file,
    }


def in_one_file(identity, folder):
    identity.private_key_and_cert_chain_pem.write_to_path(folder / "both.pem")
    return {"ssl_cert_file": folder / "both.pem", "ssl_key_file": None}


@pytest.mark.both_clients
def test_serves_over_mutual_tls(pipeline, kafka):
    pipeline.send(["hello"])
    pipeline.serve(**mutual_tls(kafka)).handled(1)
    assert pipeline.texts() == ["hello"]


@pytest.mark.both_clients
def test_one_file_may_hold_a_key_and_a_chain_and_the_system_may_hold_the_authority(
    kafka, verdict, tmp_path, monkeypatch
):
    monkeypatch.setenv("SSL_CERT_FILE", str(kafka.ca_file))
    files = in_one_file(kafka.authority.create_child_ca().issue_cert("client.test"), tmp_path)
    assert verdict(mutual_tls(kafka) | files, ssl_ca_file=None) == "accepted"


@pytest.mark.both_clients
@pytest.mark.parametrize("fault", ["unknown authority", "other host", "no certificate", "expired"])
def test_both_ends_of_tls_are_checked(kafka, verdict, fault, tmp_path):
    expired = kafka.authority.issue_cert("client.test", not_after=LONG_AGO)
    change, complaint = {
        "unknown authority": ({"ssl_ca_file": None}, "trusted.*ssl_ca_file"),
        "other host": ({"bootstrap_servers": f"localhost:{kafka.ports['SSL']}"}, "cert.* host"),
        "no certificate": ({"ssl_cert_file": None, "ssl_key_file": None}, "check ssl_cert_file"),
        "expired": (in_one_file(expired, tmp_path), "check ssl_cert_file"),
    }[fault]
    assert re.search(complaint, verdict(mutual_tls(kafka) | change))


def reissued(authority, not_after=None, without=()):
    """The authority's certificate with the same name and key, but with a fault."""
    old = x509.load_pem_x509_certificate(authority.cert_pem.bytes())
    key = serialization.load_pem_private_key(authority.private_key_pem.bytes(), None)
    dates = old.not_valid_before_utc, not_after or old.not_valid_after_utc
    extensions = [e for e in old.extensions if not isinstance(e.value, without)]
    new = x509.CertificateBuilder(old.issuer, old.subject, key.public_key(), 1, *dates, extensions)
    return new.sign(key, hashes.SHA256()).public_bytes(serialization.Encoding.PEM)


@pytest.mark.parametrize(
    ("fault", "expected"),
    [
        ({"not_after": LONG_AGO}, r"out of date \(certificate has expired\)"),
        (
            {"without": x509.KeyUsage},
            "a faulty certificate .*key usage" if sys.version_info >= (3, 13) else "accepted",
        ),
    ],
    ids=["expired", "no key usage"],
)
def test_a_refused_certificates_message_gives_the_reason(kafka, verdict, fault, expected, tmp_path):
    (tmp_path / "ca.pem").write_bytes(reissued(kafka.authority, **fault))
    assert re.search(expected, verdict(kafka.login(), ssl_ca_file=tmp_path / "ca.pem"))


def test_serves_with_scram_and_a_password_from_the_environment(pipeline, kafka):
    pipeline.send(["hello"])
    login = kafka.login() | {"sasl_password_file": None}
    daemon = pipeline.serve(env={"STREAMNER_SASL_PASSWORD": PASSWORD}, **login).handled(1)
    assert pipeline.texts() == ["hello"]
    assert PASSWORD not in daemon.log + daemon.get("/metrics")[1]


@pytest.mark.both_clients
@pytest.mark.parametrize("mechanism", ["PLAIN", "SCRAM-SHA-256"])
def test_the_other_mechanisms_let_in_a_user_and_no_stranger(kafka, verdict, mechanism):
    login = kafka.login() | {"sasl_mechanism": mechanism}
    assert verdict(login) == "accepted"
    assert "refused the login: check sasl_username" in verdict(login, sasl_username="stranger")


@pytest.mark.both_clients
def test_a_scram_user_may_have_a_distinguished_name(kafka, verdict):
    name = "CN=bob,O=2C"
    kafka.add_user(name, PASSWORD)
    wait_until(lambda: verdict(kafka.login(), sasl_username=name) == "accepted", "a login", 30)


def test_a_wrong_password_ends_the_process_and_is_not_logged(pipeline, kafka):
    login = kafka.login() | {"sasl_password_file": None, "broker_timeout": 3}
    daemon = pipeline.serve(env={"STREAMNER_SASL_PASSWORD": "a-near-miss"}, **login)
    assert "refused the login: check sasl_username" in daemon.last_words()
    assert "a-near-miss" not in daemon.log


def test_a_login_where_none_is_expected_is_refused(kafka, verdict):
    plain = {"bootstrap_servers": kafka.address, "security_protocol": "SASL_PLAINTEXT"}
    assert "check security_protocol" in verdict(kafka.login() | plain, ssl_ca_file=None)


def test_librdkafka_reconnects_when_old_secrets_are_refused(kafka, topic, monkeypatch):
    monkeypatch.setattr(security, "FRESH_SECONDS", 0)
    monkeypatch.setattr(security, "read_sasl_password", lambda _: "last year's")
    login = kafka.login() | {"broker_timeout": 30}
    broker = broker_with(client_library="librdkafka", input_topic=topic, **login)
    with broker.member(SimpleNamespace()) as member, pytest.raises(BrokerError, match="SASL"):
        wait_until(lambda: member.poll(1).records, "the refusal")


@pytest.mark.both_clients
def test_serves_by_token_once_the_token_server_is_up_and_after_the_token_expires(
    pipeline, kafka, issuer
):
    issuer.lifetime, issuer.answer = 4, (503, "")
    daemon = pipeline.serve(delivery="exactly-once", **kafka.token_login(issuer))
    [failure, *_] = daemon.wait_until(lambda: daemon.events("connection failed"), "a failure")
    assert "token server" in failure["error"]

    issuer.answer = None
    pipeline.send(["first"])
    daemon.handled(1)
    expiry = time.time() + issuer.lifetime  # by then the broker has ended every session
    daemon.wait_until(lambda: time.time() > expiry, "the tokens to expire")
    pipeline.send(["second"])
    daemon.handled(2)

    assert pipeline.texts() == ["first", "second"]
    shown = daemon.log + daemon.get("/metrics")[1]
    assert not any(secret in shown for secret in ["staple", *issuer.tokens])


@pytest.mark.both_clients
def test_extensions_go_with_the_token(kafka, issuer, verdict):
    extensions = "logicalCluster=lkc-1,identityPoolId=pool-2"
    login = kafka.token_login(issuer) | {"sasl_oauth_extensions": extensions}
    with tapped(kafka.ports["SASL_SSL"], kafka.authority) as (address, heard):
        assert verdict(login, bootstrap_servers=address) == "accepted"
    sent = f"auth=Bearer {issuer.tokens[0]},{extensions},,".replace(",", "\x01")
    assert sent.encode() in heard


@pytest.mark.both_clients
def test_a_token_that_the_broker_refuses_is_not_shown(kafka, issuer, verdict, caplog):
    refusal = verdict(kafka.token_login(issuer), sasl_oauth_scope="other")
    assert "refused the login: check sasl_oauth_scope" in refusal
    assert issuer.tokens[0] not in refusal + caplog.text


def test_check_logs_in_by_token_and_shows_none(pipeline, kafka, issuer, cli):
    checked = cli("check", *pipeline.flags(**kafka.token_login(issuer)))
    assert f"Topic {pipeline.output}: 2 partitions" in checked.stdout, checked.stderr
    assert issuer.tokens[0] not in checked.stdout + checked.stderr


def test_a_refused_secret_is_a_mistake_and_a_token_server_that_is_down_is_named(
    pipeline, kafka, issuer, cli
):
    issuer.secret, login = "another", kafka.token_login(issuer)
    daemon = pipeline.serve(**login)
    assert daemon.exit_status() == 2
    assert daemon.log.endswith("(invalid_client): check sasl_oauth_client_id and its secret.\n")
    issuer.answer = 503, CLIENT_SECRET
    checked = cli("check", *pipeline.flags(**login))
    assert checked.returncode == 1
    assert "token server at 127.0.0.1" in checked.stderr
    assert "staple" not in daemon.log + checked.stdout + checked.stderr


@pytest.mark.both_clients
@pytest.mark.parametrize("resource", ["TOPIC", "GROUP", "TRANSACTIONAL_ID"])
def test_a_missing_permission_ends_the_process_with_nothing_committed(pipeline, kafka, resource):
    kafka.allow(resource, pipeline.output if resource == "TOPIC" else pipeline.group, "DESCRIBE")
    pipeline.send(["hello"])
    transactions = {"delivery": "exactly-once", "transactional_id": pipeline.group}
    assert "grant" in pipeline.serve(**transactions, **kafka.login()).last_words()
    assert pipeline.committed() == 0
