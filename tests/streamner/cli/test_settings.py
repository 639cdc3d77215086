import re
from pathlib import Path

import pytest

from streamner.cli.settings import describe, resolve
from streamner.daemon.settings import Settings
from streamner.errors import UsageError
from streamner.messages.settings import TaggingSettings

REFERENCE = Path(__file__).parents[3] / "docs" / "configuration.md"
BROKER = {"bootstrap_servers": ("kafka:9092",)}


@pytest.fixture
def config(tmp_path):
    return tmp_path / "streamner.toml"


def test_flags_beat_variables_which_beat_the_file(config):
    config.write_text('group_id = "file"\noutput_topic = "file"\nbatch_size = 7')
    variables = {"STREAMNER_GROUP_ID": "variable", "STREAMNER_OUTPUT_TOPIC": "variable"}
    settings = resolve(Settings, BROKER | {"group_id": "flag"}, variables, config)
    assert (settings.group_id, settings.output_topic, settings.batch_size) == (
        "flag",
        "variable",
        7,
    )
    assert (settings.dead_letter_topic, settings.port) == ("tweets.dead-letters", 9464)


def test_text_becomes_each_kind_of_value():
    variables = {
        "STREAMNER_INPUT_TOPIC": "a, b",
        "STREAMNER_KEEP_TIMESTAMPS": "true",
        "STREAMNER_MIN_CONFIDENCE": ".5",
        "STREAMNER_CLIENT": "client_id=x=y,linger_ms=5",
    }
    settings = resolve(Settings, {"bootstrap_servers": ("a:1,[::1]:2", "c")}, variables, None)
    assert settings.bootstrap_servers == ("a:1", "[::1]:2", "c")
    assert (settings.input_topic, settings.keep_timestamps) == (("a", "b"), True)
    assert settings.min_confidence == 0.5
    assert settings.client == {"client_id": "x=y", "linger_ms": "5"}


def test_a_file_saved_on_windows_reads_the_same_and_its_paths_start_beside_it(config):
    config.write_bytes('\ufeff# Réglages\r\n\r\nnames = "prénoms.tsv"\r\n'.encode())
    assert resolve(Settings, BROKER, {}, config).names == config.parent / "prénoms.tsv"


def test_the_daemons_file_and_environment_also_suit_tag(config):
    config.write_text('group_id = "g"\nmin_confidence = 0.5')
    variables = {"STREAMNER_METRICS_PORT": "1", "STREAMNER_DATA": "x", "STREAMNER_PORT": "tcp://x"}
    assert resolve(TaggingSettings, {}, variables, config) == TaggingSettings(min_confidence=0.5)


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (b'output-topik = "x"', "did you mean 'output_topic'"),
        (b"My settings\nbatch_size = 1", "is not TOML.*line 1"),
        ('group_id = "é"'.encode("latin-1"), "is not UTF-8"),
        ('group_id = "g"'.encode("utf-16"), "is not UTF-8"),
        (b"batch_size = 0", "batch_size in .* expected int >= 1"),
        (b"model = 5", "model in .* expected a string"),
        (b'delivery = "twice"', "choose one of at-least-once, exactly-once"),
        (b'input_topic = ["a", "tweets.tagged"]', "feed on its own output"),
        (b'dead_letter_topic = "tweets"', "feed on its own output"),
        (b'dead_letter_topic = "tweets.tagged"', "are the same"),
        (b'output_topic = "two words"', "no topic name"),
        (b"input_topic = []", "length >= 1"),
        (b"instance = 60000", "over 65535"),
    ],
)
def test_a_mistake_in_the_file_is_named(config, content, complaint):
    config.write_bytes(content)
    with pytest.raises(UsageError, match=complaint):
        resolve(Settings, BROKER, {}, config)


@pytest.mark.parametrize(
    ("variables", "complaint"),
    [
        ({}, "No broker is given"),
        ({"STREAMNER_BOOTSTRAP_SERVER": "a"}, "did you mean 'STREAMNER_BOOTSTRAP_SERVERS'"),
        ({"STREAMNER_BOOTSTRAP_SERVERS": "http://a:1"}, "host:port"),
        ({"STREAMNER_BOOTSTRAP_SERVERS": "a:99999"}, "host:port"),
        ({"STREAMNER_CLIENT": "acks"}, "KEY=VALUE"),
        ({"STREAMNER_PORT": "9464"}, "did you mean 'STREAMNER_METRICS_PORT'"),
        ({"STREAMNER_METRIC_PORT": "9464"}, "did you mean 'STREAMNER_METRICS_PORT'"),
        ({"STREAMNER_METRICS_PORT": "localhost:9464"}, "expected int"),
        ({"STREAMNER_PORT_NUMBER": "9464"}, "Unknown setting"),
        ({"STREAMNER_SERVICE_NAME": "tagger"}, "Unknown setting"),
    ],
)
def test_a_mistake_in_the_environment_is_named(variables, complaint):
    with pytest.raises(UsageError, match=complaint):
        resolve(Settings, {}, variables, None)


def service_links(service, host, protocol):
    """What Kubernetes gives every pod in the namespace of a Service with one port, named http."""
    link, url = f"PORT_9464_{protocol.upper()}", f"{protocol}://{host}:9464"
    variables = {"SERVICE_HOST": host.strip("[]"), "SERVICE_PORT": "9464", "PORT": url, link: url}
    variables |= {"SERVICE_PORT_HTTP": "9464", f"{link}_ADDR": host.strip("[]")}
    variables |= {f"{link}_PORT": "9464", f"{link}_PROTO": protocol}
    return {f"{service}_{name}": value for name, value in variables.items()}


@pytest.mark.parametrize("service", ["STREAMNER", "STREAMNER_METRICS", "STREAMNER_EU_2"])
@pytest.mark.parametrize(("host", "protocol"), [("10.0.0.1", "tcp"), ("[fd00::1]", "udp")])
def test_what_kubernetes_sets_for_a_service_of_our_name_is_ignored(config, service, host, protocol):
    config.write_text("metrics_port = 7")
    settings = resolve(Settings, BROKER, service_links(service, host, protocol), config)
    assert settings == Settings(**BROKER, metrics_port=7)


def test_our_own_metrics_port_is_read_among_a_services_variables():
    variables = service_links("STREAMNER_METRICS", "10.0.0.1", "tcp")
    assert resolve(Settings, BROKER, variables | {"STREAMNER_METRICS_PORT": "7"}, None).port == 7


def test_a_secret_has_no_flag_and_never_prints(cli):
    settings = resolve(Settings, BROKER, {"STREAMNER_SASL_PASSWORD": "hunter2"}, None)
    assert settings.sasl_password.reveal() == "hunter2"
    assert "hunter2" not in f"{settings} {settings.sasl_password}"
    refused = cli("serve", "--sasl-password=hunter2")
    assert refused.returncode == 2
    assert "hunter2" not in refused.stderr


def test_the_reference_gives_every_setting_with_its_default_and_help():
    def shown(setting):
        value = ",".join(setting.default) if setting.repeats else setting.default
        if isinstance(value, bool):
            value = str(value).lower()
        return "" if value in (None, "") else f"`{value}`"

    rows = re.findall(r"(?m)^\| `(\w+)` \| ?(.*?) \| (.*) \|$", REFERENCE.read_text())
    assert sorted(rows) == sorted((s.name, shown(s), s.description) for s in describe(Settings))
