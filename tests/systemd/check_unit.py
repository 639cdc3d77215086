"""The unit as shipped, under a real systemd. Run by `make test-systemd`, since it needs root."""

import datetime
import time

import pytest

from devkit.apache_kafka import wait_until
from tests.broker.issuer import Issuer
from tests.broker.secured import PASSWORD
from tests.systemd.host import ETC, STARTING, documented

both_clients = pytest.mark.parametrize("client_library", ["kafka-python", "librdkafka"])


@both_clients
def test_the_documented_steps_start_two_instances_that_tag_posts(host):
    host.run(STARTING.replace("9464", str(host.port)))
    assert host.show("StatusText").startswith("Serving ")
    wait_until(lambda: host.is_ready(0) and host.is_ready(1), "both to be ready")
    assert host.tags_posts()["London"] == "geo-loc"
    assert PASSWORD not in host.journal()


def test_systemd_knows_every_directive(host):
    assert "streamner" not in host.run("systemd-analyze verify streamner@0.service").stderr


def test_the_service_is_confined_and_cannot_read_the_secrets_themselves(running):
    pid = running.show("MainPID")
    user = running.run(f"stat -c %u /proc/{pid}").stdout.strip()
    as_service = f"setpriv --reuid={user} --regid={user} --clear-groups"
    assert "denied" in running.run(f"{as_service} cat {ETC}/client.key", check=False).stderr
    assert "Seccomp:\t2" in running.run(f"cat /proc/{pid}/status").stdout
    assert "Read-only" in running.run(f"touch /proc/{pid}/root/opt/new", check=False).stderr


def test_a_secret_elsewhere_is_refused_with_a_remedy_that_works(host):
    key = "/etc/ssl/private/kafka.key"
    host.run(f"mv {ETC}/client.key {key}")
    host.configure(ssl_key_file=key)
    assert host.run("systemctl start streamner@0", check=False).returncode == 1
    host.wait_for_line(f"add LoadCredential=kafka.key:{key} to the service")
    host.run(documented("Secrets") + "systemctl start streamner@0")
    assert host.tags_posts()


def test_it_starts_with_no_secret_files_at_all(host):
    host.run(f"rm {ETC}/*")
    secured = "security_protocol ssl_ca_file ssl_cert_file ssl_key_file ssl_key_password_file"
    unset = dict.fromkeys([*secured.split(), "sasl_username", "sasl_password_file"])
    host.configure(bootstrap_servers=host.pipeline.kafka.address, **unset)
    host.run("systemctl start streamner@0")
    assert host.tags_posts()


def test_a_reload_applies_new_names_in_the_same_process(running):
    pid = running.show("MainPID")
    running.write(f"{ETC}/names.csv", "name,type\nLondon,musicartist\n")
    running.configure(names="names.csv")
    running.run(documented("Reloading"))
    running.wait_for_line('"reloaded"')
    running.wait_for("ActiveState", "active")
    assert running.tags_posts()["London"] == "musicartist"
    assert running.show("MainPID") == pid


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"min_confidense": 0.5}, "did you mean 'min_confidence'"),
        ({"model": "broken"}, f"{ETC}/broken"),
        ({"names": "private.csv"}, "Permission denied"),
    ],
    ids=["setting", "model", "names for root alone"],
)
def test_a_failed_reload_is_reported_and_the_service_goes_on(running, change, complaint):
    pid = running.show("MainPID")
    running.run(f"mkdir {ETC}/broken; echo '{{' > {ETC}/broken/model.json")
    running.write(f"{ETC}/private.csv", "name,type\nLondon,musicartist\n", 0o600)
    running.configure(**change)
    assert running.run(documented("Reloading"), check=False).returncode == 1
    running.wait_for_line(complaint)
    assert running.tags_posts()["London"] == "geo-loc"
    assert (running.show("ActiveState"), running.show("MainPID")) == ("active", pid)


def test_a_killed_daemon_is_restarted(running):
    running.run("systemctl kill --signal=KILL streamner@0", check=False)
    running.wait_for("NRestarts", "1")
    assert running.tags_posts()


def test_the_watchdog_restarts_a_frozen_daemon_and_leaves_an_idle_one(running):
    running.run("systemctl start streamner@1")
    idle = "systemctl show streamner@1 --property=MainPID,NRestarts,ActiveState"
    before = running.run(idle).stdout
    time.sleep(5)  # so that the idle one's watchdog would be the first to bite
    running.run(f"kill -STOP {running.show('MainPID')}")
    running.wait_for("NRestarts", "1", timeout=240)
    wait_until(running.is_ready, "the new process to be ready")
    assert "Watchdog timeout" in running.journal()
    assert running.run(idle).stdout == before


def test_stopping_commits_and_leaves_the_group(running):
    running.run("systemctl stop streamner@0")
    assert (running.show("ActiveState"), running.show("Result")) == ("inactive", "success")
    assert (running.pipeline.committed(), running.pipeline.members()) == (1, [])


def test_wrong_settings_fail_the_start_and_are_not_tried_again(host):
    host.configure(delivery="twice")
    assert host.run("systemctl start streamner@0", check=False).returncode == 1
    host.wait_for_line("choose one of at-least-once")
    assert (host.show("ActiveState"), host.show("ExecMainStatus")) == ("failed", "2")
    assert host.show("NRestarts") == "0"


@both_clients
def test_a_renewal_survives_a_reconnection_and_takes_effect_at_a_restart(running):
    pid = running.show("MainPID")
    running.issue_certificate()
    running.lose_the_connection()
    assert running.tags_posts()
    assert running.show("MainPID") == pid
    assert "old secrets kept" in running.journal()

    running.run(documented("Renewing a certificate or a secret"))
    assert running.tags_posts()
    copy = f"/proc/{running.show('MainPID')}/root/run/credentials/streamner@0.service/client.key"
    running.run(f"cmp {copy} {ETC}/client.key")


@both_clients
def test_a_renewal_with_no_restart_takes_effect_when_the_old_certificate_expires(host):
    expiry = datetime.datetime.now(datetime.UTC) + datetime.timedelta(seconds=40)
    host.issue_certificate(not_after=expiry)
    host.run("systemctl start streamner@0")
    host.tags_posts()
    host.issue_certificate()
    wait_until(lambda: datetime.datetime.now(datetime.UTC) > expiry, "the expiry")
    host.lose_the_connection()
    assert host.tags_posts()
    assert "refused this client's certificate" in host.journal()
    assert int(host.show("NRestarts")) > 0


@both_clients
def test_a_renewed_client_secret_takes_effect_when_the_old_one_is_refused(host, kafka):
    with Issuer(kafka.authority.issue_cert("127.0.0.1")) as issuer:
        issuer.lifetime = 8
        host.write(f"{ETC}/client-secret", issuer.secret, 0o600)
        files = {"ssl_ca_file": "ca.pem", "sasl_oauth_client_secret_file": "client-secret"}
        no_password = {"sasl_username": None, "sasl_password_file": None}
        host.configure(**kafka.token_login(issuer) | files | no_password)
        host.run("systemctl start streamner@0")
        assert host.tags_posts()
        host.run(documented("Reloading"))

        host.write(f"{ETC}/client-secret", "renewed", 0o600)
        issuer.secret = "renewed"
        host.wait_for("NRestarts", "1")
        assert host.tags_posts()
        assert not any(token in host.journal() for token in issuer.tokens)
