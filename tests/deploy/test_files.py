import re
import subprocess
import sys
from pathlib import Path

import pytest

from streamner.cli.settings import resolve
from streamner.daemon.settings import Settings
from streamner.errors import UsageError
from tests.broker.confined import directives
from tests.deploy.tools import DEPLOY, UNIT, require


def run(*command):
    require(command[0])
    result = subprocess.run(command, cwd=DEPLOY, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result


def test_the_unit_is_valid_once_the_program_is_installed(tmp_path):
    installed = UNIT.read_text().replace("/opt/streamner/bin", str(Path(sys.executable).parent))
    (tmp_path / UNIT.name).write_text(installed)
    assert "streamner" not in run("systemd-analyze", "verify", tmp_path / UNIT.name).stderr


def test_the_units_exposure_is_at_most_two():
    run("systemd-analyze", "security", "--offline=true", "--threshold=20", UNIT)


def test_the_scrape_configuration_and_rules_are_valid():
    run("promtool", "check", "config", "prometheus.yml")


def test_the_alerts_fire_when_they_should():
    run("promtool", "test", "rules", "alerts.test.yml")


@pytest.mark.parametrize("alert", re.findall(r"alert: (\w+)", (DEPLOY / "alerts.yml").read_text()))
def test_each_alert_is_tested_and_has_a_remedy(alert):
    assert f"alertname: {alert}\n" in (DEPLOY / "alerts.test.yml").read_text()
    assert f"| `{alert}` |" in (DEPLOY.parent / "docs" / "operations.md").read_text()


@pytest.fixture
def config(tmp_path):
    """The example, with every line enabled. None of the files that it names exists."""
    config = tmp_path / "streamner.toml"
    config.write_text(re.sub(r"(?m)^# (\w+ = )", r"\1", (DEPLOY / config.name).read_text()))
    return config


def test_the_example_configuration_is_valid_with_every_line_enabled(config):
    assert resolve(Settings, {}, {}, config).sasl_password_file == config.parent / "sasl-password"


def test_each_secret_in_the_example_is_an_optional_credential(config):
    files = set(re.findall(r'(?m)^\w+_file = "(.*)"', config.read_text())) - {"ca.pem"}
    assert set(directives(UNIT, "LoadCredential")) == {f"{f}:/etc/streamner/{f}" for f in files}
    assert set(directives(UNIT, "SetCredential")) == {rf"{file}:\n" for file in files}


def test_the_check_before_a_reload_needs_the_names_but_no_secrets(config, cli):
    config.write_text(re.sub(r"(?m)^model = .*", "", config.read_text()))
    check = [*directives(UNIT, "ExecReload")[0].split()[1:], "--config", config]
    refused = cli(*check)
    assert refused.returncode != 0
    assert "names.tsv" in refused.stderr
    (config.parent / "names.tsv").write_text("name\ttype\nLondon\tgeo-loc\n")
    passed = cli(*check)
    assert passed.returncode == 0, passed.stderr


def test_wrong_settings_reach_the_one_process_whose_status_can_prevent_a_restart():
    assert directives(UNIT, "RestartPreventExitStatus") == [str(UsageError.exit_status)]
    assert not directives(UNIT, "ExecStartPre")
