import datetime
import random
import socket
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
import trustme
from structlog.testing import capture_logs

from devkit.apache_kafka import wait_until
from streamner.daemon.broker import tokens as module
from streamner.daemon.broker.token_server import TokenServerDownError, token_server_for
from streamner.daemon.broker.tokens import Tokens, tokens_for
from streamner.daemon.settings import Secret, Settings
from streamner.errors import StreamnerError, UsageError
from tests.broker.issuer import CLIENT_ID, CLIENT_SECRET, Issuer

AUTHORITY = trustme.CA()
LONG = 60


def login(url, **changes):
    settings = {
        "bootstrap_servers": ("localhost",),
        "security_protocol": "SASL_SSL",
        "sasl_mechanism": "OAUTHBEARER",
        "sasl_oauth_token_url": url,
        "sasl_oauth_client_id": CLIENT_ID,
        "sasl_oauth_client_secret": Secret(CLIENT_SECRET),
        "broker_timeout": LONG,
    }
    return Settings(**settings | changes)


def tokens_from(url, **changes):
    return Tokens(token_server_for(login(url, **changes)))


def value(tokens):
    return tokens.obtain().value.reveal()


@pytest.fixture
def issuer():
    with Issuer() as issuer:
        yield issuer


@pytest.fixture
def clock(monkeypatch):
    """It moves only when told. The wait for a renewal is too long to run out on a busy machine."""
    clock = SimpleNamespace(now=1000.0, time=lambda: clock.now)
    monkeypatch.setattr(module, "time", clock)
    monkeypatch.setattr(module, "MOMENT", LONG)
    return clock


def test_all_connections_share_one_token(issuer):
    settings = login(issuer.url)
    with ThreadPoolExecutor(8) as pool:
        values = list(pool.map(lambda _: value(tokens_for(settings)), range(8)))
    assert values == issuer.tokens * 8
    assert values[0] not in repr(tokens_for(settings).current())


def test_whatever_the_server_does_a_token_is_kept_while_good_and_never_longer(issuer, clock):
    tokens, chance = tokens_from(issuer.url), random.Random(0)
    issued_at, seen = {value(tokens): clock.now}, set()
    for _ in range(60):
        clock.now += chance.uniform(LONG, 1500)
        issuer.answer = chance.choice([None, (503, "")])
        age, requests = clock.now - max(issued_at.values()), issuer.requests
        if issuer.answer and age > 3600 - 30:
            with pytest.raises(TokenServerDownError):
                value(tokens)
            seen.add("failed")
        else:
            token = value(tokens)
            assert token == issuer.tokens[-1]
            assert clock.now - issued_at.setdefault(token, clock.now) < 3600 - 30
            seen.add("cached" if age < 1800 else "kept" if issuer.answer else "renewed")
        assert issuer.requests - requests == (age >= 1800)
    assert seen == {"cached", "renewed", "kept", "failed"}


def test_a_failing_server_is_not_asked_again_at_once(issuer, clock):
    issuer.answer, tokens = (503, ""), tokens_from(issuer.url)
    for _ in range(5):
        with pytest.raises(TokenServerDownError):
            value(tokens)
    assert issuer.requests == 1


def test_a_server_that_hangs_holds_nobody_up_and_its_late_answer_counts(issuer, clock, monkeypatch):
    tokens = tokens_from(issuer.url)
    old = value(tokens)
    monkeypatch.setattr(module, "MOMENT", 0.01)
    issuer.awake.clear()
    clock.now += 3000
    assert value(tokens) == old
    with pytest.raises(TokenServerDownError, match="does not answer in time"):
        tokens_from(issuer.url).current()
    issuer.awake.set()
    wait_until(lambda: value(tokens) != old, "the new token")


def test_a_secret_that_stops_working_is_a_failure_and_its_renewed_file_is_read(
    issuer, clock, tmp_path
):
    """systemd starts the daemon again after status 1, with a new copy, but not after status 2."""
    file = tmp_path / "secret"
    file.write_text(CLIENT_SECRET + "\n", encoding="utf-8")
    tokens = tokens_from(
        issuer.url, sasl_oauth_client_secret=None, sasl_oauth_client_secret_file=file
    )
    old, issuer.secret = value(tokens), "renewed"
    clock.now += 3000
    with capture_logs() as logs:
        assert value(tokens) == old
    assert [entry["event"] for entry in logs] == ["token not renewed"]
    clock.now += 3000
    with pytest.raises(StreamnerError, match="refused the login") as refused:
        value(tokens)
    assert refused.value.exit_status == 1
    file.write_text("renewed")
    clock.now += LONG
    assert value(tokens) == issuer.tokens[1]


@pytest.mark.parametrize(
    ("more", "lifetime"),
    [({"expires_in": "3599"}, 3569), ({"expires_in": 8}, 6), ({"expires_in": None}, 45), ({}, 45)],
)
def test_a_lifetime_may_be_text_or_unstated(issuer, clock, more, lifetime):
    issuer.answer = 200, {"access_token": "opaque", "token_type": "Bearer"} | more
    assert tokens_from(issuer.url).obtain().usable_until == clock.now + lifetime


@pytest.mark.parametrize(
    ("answer", "kind", "complaint"),
    [
        ((400, {"error": "invalid_client", "error_description": "hush"}), UsageError, "its secret"),
        ((400, {"error": "invalid_scope"}), UsageError, "check sasl_oauth_scope"),
        ((200, {"error": "invalid_client"}), UsageError, "its secret"),
        ((401, {"error": "hush"}), UsageError, "its secret"),
        ((403, "hush"), UsageError, "its secret"),
        ((404, "hush"), UsageError, "check sasl_oauth_token_url"),
        ((302, "hush"), UsageError, "HTTP 302"),
        ((307, "hush"), UsageError, "HTTP 307"),
        ((200, {"access_token": "hush\x01a=b"}), UsageError, "gave no token"),
        ((200, {"access_token": "hush", "expires_in": -1}), UsageError, "gave no token"),
        ((200, {"access_token": "hush" * 300_000}), UsageError, "gave no token"),
        (b'HTTP/1.0 200 hush\r\n\r\n{"a":' + b"[" * 100_000, UsageError, "gave no token"),
        (b'HTTP/1.0 200 OK\r\n\r\n{"access_token":"hush\xff"}', UsageError, "gave no token"),
        ((429, "hush"), TokenServerDownError, "HTTP 429"),
        ((503, {"error": "invalid_client"}), TokenServerDownError, "HTTP 503"),
        (b"hush\r\n", TokenServerDownError, "BadStatusLine"),
        (b"HTTP/1.0 200 OK\r\nContent-Length: 99\r\n\r\nhush", TokenServerDownError, "Incomplete"),
    ],
    ids=lambda case: str(case)[:24],
)
def test_a_refusal_is_told_from_an_outage_and_the_server_is_not_quoted(
    issuer, answer, kind, complaint
):
    issuer.answer = answer
    with pytest.raises(kind, match=complaint) as raised:
        value(tokens_from(issuer.url))
    assert "hush" not in str(raised.value)
    assert issuer.requests == 1


def test_a_closed_port_is_an_outage():
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(TokenServerDownError, match="Connection refused"):
            value(tokens_from(f"http://127.0.0.1:{deaf.getsockname()[1]}/token"))


def test_a_host_that_cannot_even_be_encoded_is_a_mistake(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    with pytest.raises(UsageError, match="cannot be addressed"):
        value(tokens_from("https://127.0..1/token"))


def test_a_proxy_is_not_shown_the_secret(issuer, monkeypatch):
    with Issuer() as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        monkeypatch.setenv("no_proxy", "")
        assert [value(tokens_from(issuer.url))] == issuer.tokens


@pytest.mark.parametrize("trusted_by", ["ssl_ca_file", "the system"])
def test_either_source_of_authorities_may_vouch_for_the_server(trusted_by, tmp_path, monkeypatch):
    for name in "ssl_ca_file", "the system":
        (AUTHORITY if name == trusted_by else trustme.CA()).cert_pem.write_to_path(tmp_path / name)
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "the system"))
    with Issuer(AUTHORITY.issue_cert("127.0.0.1")) as issuer:
        tokens = tokens_from(issuer.url, ssl_ca_file=tmp_path / "ssl_ca_file")
        assert [value(tokens)] == issuer.tokens


@pytest.mark.parametrize(
    ("certificate", "complaint"),
    [
        (trustme.CA().issue_cert("127.0.0.1"), "untrusted .*unable to get local issuer"),
        (AUTHORITY.issue_cert("other.test"), "another host .*check sasl_oauth_token_url"),
        (AUTHORITY.issue_cert("127.0.0.1", not_after=datetime.datetime(2020, 1, 1)), "has expired"),
    ],
    ids=["unknown authority", "other host", "expired"],
)
def test_a_server_with_a_wrong_certificate_gets_no_secret(certificate, complaint, tmp_path):
    AUTHORITY.cert_pem.write_to_path(tmp_path / "ca.pem")
    with Issuer(certificate) as issuer, pytest.raises(UsageError, match=complaint):
        value(tokens_from(issuer.url, ssl_ca_file=tmp_path / "ca.pem"))
    assert issuer.requests == 0


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"sasl_mechanism": "PLAIN"}, "sasl_mechanism to OAUTHBEARER"),
        ({"security_protocol": "SSL"}, "security_protocol to SASL_SSL"),
        ({"sasl_oauth_client_id": None}, "needs a login"),
        ({"sasl_oauth_client_secret": None}, "needs a login"),
        ({"sasl_oauth_token_url": "login.test/token"}, "write it as https://"),
        ({"sasl_oauth_token_url": "file:///token"}, "write it as https://"),
        ({"sasl_oauth_token_url": "https://me:hush@login.test/"}, "write it as https://"),
        ({"sasl_oauth_token_url": "https://login.test:99999/"}, "write it as https://"),
        ({"sasl_oauth_token_url": "https://login.test/my realm"}, "write it as https://"),
        ({"sasl_oauth_token_url": "http://login.test/"}, "unencrypted"),
        ({"sasl_oauth_token_url": "http://127.0.0.1.login.test/"}, "unencrypted"),
        ({"sasl_oauth_extensions": {"logical_cluster": "a"}}, "use letters"),
        ({"sasl_oauth_extensions": {"auth": "a"}}, "use letters"),
        ({"sasl_oauth_extensions": {"pool": "a\x01b"}}, "printable ASCII"),
    ],
)
def test_a_mistake_is_named_before_anybody_is_contacted(change, complaint):
    with pytest.raises(UsageError, match=complaint) as raised:
        tokens_for(login("https://login.test/token", **change))
    assert "hush" not in str(raised.value)
