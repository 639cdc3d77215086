import random
import ssl

import pytest
import trustme
from structlog.testing import capture_logs

from streamner.daemon.broker.secrets import read_sasl_password, read_secret, read_tls
from streamner.daemon.settings import Settings
from streamner.errors import UsageError

AUTHORITY = trustme.CA()


def issue():
    client = AUTHORITY.issue_cert("client.test")
    return client.cert_chain_pems[0].bytes().decode(), client.private_key_pem.bytes().decode()


def secured(**settings):
    return Settings(bootstrap_servers=("localhost",), security_protocol="SASL_SSL", **settings)


def pair_in_use(cert_file, key_file):
    tls = read_tls(secured(ssl_cert_file=cert_file, ssl_key_file=key_file))
    return tls.certificate, tls.key


def write(files, texts):
    for file, text in zip(files, texts, strict=True):
        file.write_text(text)
    return texts


@pytest.fixture
def files(tmp_path):
    return tmp_path / "client.pem", tmp_path / "client.key"


@pytest.fixture
def copies(tmp_path, monkeypatch):
    """Where systemd puts them. Root can read any file, so a missing original is the unreadable."""
    folder = tmp_path / "credentials"
    folder.mkdir()
    monkeypatch.setenv("CREDENTIALS_DIRECTORY", str(folder))
    return folder


def test_whatever_happens_to_the_files_the_last_whole_pair_is_used(files):
    pairs, chance = [issue() for _ in range(3)], random.Random(0)
    on_disk = list(expected := write(files, pairs[0]))
    ca_file, used = files[0].with_name("ca.pem"), set()
    AUTHORITY.cert_pem.write_to_path(ca_file)  # quicker to load than the system's
    settings = secured(ssl_ca_file=ca_file, ssl_cert_file=files[0], ssl_key_file=files[1])
    for _ in range(150):
        expected = tuple(on_disk) if tuple(on_disk) in pairs else expected
        tls = read_tls(settings)
        assert (tls.certificate, tls.key) == expected
        used.add(expected)
        which = chance.randrange(2)
        whole = chance.choice(pairs)[which]
        on_disk[which] = chance.choice([whole, whole, whole, whole[:100], "", None])
        files[which].unlink(missing_ok=True)
        if on_disk[which] is not None:
            files[which].write_text(on_disk[which])
    assert used == set(pairs)


def test_a_new_certificate_is_not_paired_with_systemds_copy_of_the_old_key(files, copies):
    old = write([files[0], copies / "client.key"], issue())
    assert pair_in_use(*files) == old
    files[0].write_text(issue()[0])
    with capture_logs() as logs:
        assert pair_in_use(*files) == old
    [entry] = logs
    assert entry["event"] == "old secrets kept"
    assert "restart after a renewal" in entry["error"]


def test_a_pair_that_is_replaced_while_it_is_checked_is_read_again(files, monkeypatch):
    load, new = ssl.SSLContext.load_cert_chain, issue()

    def renew_and_load(*arguments):
        write(files, new)
        load(*arguments)

    write(files, [new[0], issue()[1]])
    monkeypatch.setattr(ssl.SSLContext, "load_cert_chain", renew_and_load)
    assert pair_in_use(*files) == new


def test_one_file_for_root_alone_may_hold_both_certificate_and_key(files, copies):
    both = "".join(issue())
    (copies / "client.pem").write_text(both)
    assert pair_in_use(files[0], None) == (both, both)


def test_a_key_is_not_printed(files):
    write(files, issue())
    assert "KEY" not in repr(read_tls(secured(ssl_cert_file=files[0], ssl_key_file=files[1])))


def test_a_password_outlasts_the_rewriting_of_its_file(tmp_path):
    file = tmp_path / "password"
    settings = secured(sasl_username="me", sasl_password_file=file)
    for text, expected in ("old", "old"), ("", "old"), ("new", "new"):
        file.write_text(text)
        assert read_sasl_password(settings) == expected


def test_a_file_that_can_be_read_comes_before_systemds_copy(tmp_path, copies):
    write([tmp_path / "password", copies / "password"], ["new", "old"])
    assert read_secret("sasl_password", None, tmp_path / "password") == "new"


@pytest.mark.parametrize(
    ("copy", "complaint"),
    [(b"\n", "is empty or missing"), (None, "No such file"), ("pw".encode("utf-16"), "not UTF-8")],
)
def test_a_password_that_was_never_good_is_refused_under_its_own_name(
    tmp_path, copies, copy, complaint
):
    if copy:
        (copies / "password").write_bytes(copy)
    with pytest.raises(UsageError, match=f"{tmp_path}/password .*{complaint}"):
        read_secret("sasl_password", None, tmp_path / "password")
