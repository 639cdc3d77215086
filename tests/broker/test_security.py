import pytest

from tests.broker.secured import PASSWORD


def mutual_tls(kafka):
    return {
        "bootstrap_servers": f"127.0.0.1:{kafka.ports['SSL']}",
        "security_protocol": "SSL",
        "ssl_ca_file": kafka.ca_file,
        "ssl_cert_file": kafka.cert_file,
        "ssl_key_file": kafka.key_file,
        "ssl_key_password_file": kafka.password_file,
    }


def test_serves_over_mutual_tls(pipeline, kafka):
    pipeline.send(["hello"])
    pipeline.serve(**mutual_tls(kafka)).handled(1)
    assert pipeline.texts() == ["hello"]


def test_serves_with_scram_and_a_password_from_the_environment(pipeline, kafka):
    pipeline.send(["hello"])
    login = kafka.login() | {"sasl_password_file": None}
    daemon = pipeline.serve(env={"STREAMNER_SASL_PASSWORD": PASSWORD}, **login).handled(1)
    assert pipeline.texts() == ["hello"]
    assert PASSWORD not in daemon.log + daemon.get("/metrics")[1]


@pytest.mark.parametrize("mechanism", ["PLAIN", "SCRAM-SHA-256"])
def test_the_other_mechanisms_log_in(pipeline, kafka, cli, mechanism):
    checked = cli("check", *pipeline.flags(sasl_mechanism=mechanism, **kafka.login()))
    assert checked.returncode == 0, checked.stderr
    assert f"Topic {pipeline.output}: 2 partitions" in checked.stdout


def test_a_wrong_password_ends_the_process_and_is_not_logged(pipeline, kafka):
    login = kafka.login() | {"sasl_password_file": None, "broker_timeout": 6}
    daemon = pipeline.serve(env={"STREAMNER_SASL_PASSWORD": "a-near-miss"}, **login)
    assert "refused the login" in daemon.last_words()
    assert "a-near-miss" not in daemon.log


@pytest.mark.parametrize("fault", ["unknown authority", "other host", "no certificate"])
def test_both_ends_of_tls_are_checked(pipeline, kafka, fault):
    change, complaint = {
        "unknown authority": ({"ssl_ca_file": None}, "untrusted"),
        "other host": ({"bootstrap_servers": f"localhost:{kafka.ports['SSL']}"}, "another host"),
        "no certificate": ({"ssl_cert_file": None, "ssl_key_file": None}, "check ssl_cert_file"),
    }[fault]
    daemon = pipeline.serve(broker_timeout=6, **mutual_tls(kafka) | change)
    assert complaint in daemon.last_words()


@pytest.mark.parametrize("resource", ["TOPIC", "GROUP", "TRANSACTIONAL_ID"])
def test_a_missing_permission_ends_the_process_with_nothing_committed(pipeline, kafka, resource):
    kafka.allow(resource, pipeline.output if resource == "TOPIC" else pipeline.group, "DESCRIBE")
    pipeline.send(["hello"])
    transactions = {"delivery": "exactly-once", "transactional_id": pipeline.group}
    assert "grant" in pipeline.serve(**transactions, **kafka.login()).last_words()
    assert pipeline.committed() == 0
