"""The files under deploy/, with a live daemon."""

import contextlib
import json
import re
import subprocess
import sys
import urllib.parse
from pathlib import Path

import pytest

from devkit.apache_kafka import free_port
from devkit.pipeline import fetch, tweets
from tests.broker import confined
from tests.broker.secured import PASSWORD
from tests.deploy.tools import DEPLOY, UNIT, require


def test_the_daemon_compiles_and_serves_under_the_units_restrictions(pipeline, kafka, tmp_path):
    require("systemd-analyze", "unshare")
    if subprocess.run(["unshare", "-rm", "true"]).returncode:
        pytest.skip("user namespaces are disabled")
    cache, credentials = tmp_path / "cache", tmp_path / "credentials"
    cache.mkdir()
    credentials.mkdir()
    (credentials / "sasl-password").write_text(PASSWORD)
    variables = " ".join(confined.directives(UNIT, "Environment"))
    for old, new in ("%C", cache), ("%i", 0), ("/etc/streamner", DEPLOY):
        variables = variables.replace(old, str(new))
    env = dict(variable.split("=") for variable in variables.split())
    login = kafka.login() | {"sasl_password_file": tmp_path / "unreadable" / "sasl-password"}
    confine = ["unshare", "-rm", sys.executable, confined.__file__, UNIT, cache]
    serve = [sys.executable, "-m", "streamner", "serve", *pipeline.flags(**login)]

    pipeline.send(tweets(3))
    daemon = pipeline.run([*confine, *serve], env | {"CREDENTIALS_DIRECTORY": credentials})
    daemon.handled(3)

    assert pipeline.texts() == tweets(3)
    assert list(cache.rglob("*.nbc"))
    status = Path(f"/proc/{daemon.process.pid}/status").read_text()
    assert re.search(r"CapEff:\t0+\n.*NoNewPrivs:\t1\nSeccomp:\t2", status, re.DOTALL)
    with pytest.raises(OSError, match="Read-only"):
        Path(f"/proc/{daemon.process.pid}/root{tmp_path}/file").touch()
    assert daemon.stop() == 0


@contextlib.contextmanager
def prometheus(target_port, folder):
    """Runs with the shipped scrape configuration and rules, sped up. Gives the API's address."""
    config = (DEPLOY / "prometheus.yml").read_text().replace("15s", "500ms")
    config = re.sub(r"targets: .*", f'targets: ["127.0.0.1:{target_port}"]', config)
    (folder / "prometheus.yml").write_text(config.replace("alerts.yml", f"{DEPLOY}/alerts.yml"))
    address = f"127.0.0.1:{free_port()}"
    flags = ["--config.file=prometheus.yml", "--storage.tsdb.path=tsdb", "--log.level=error"]
    command = ["prometheus", *flags, f"--web.listen-address={address}"]
    with subprocess.Popen(command, cwd=folder) as server:
        try:
            yield f"http://{address}/api/v1"
        finally:
            server.kill()


def test_metrics_are_well_formed_and_every_panel_has_data(pipeline, tmp_path):
    require("prometheus", "promtool")
    panels = json.loads((DEPLOY / "grafana-dashboard.json").read_text())["panels"]
    waiting = {target["expr"] for panel in panels for target in panel.get("targets", [])}
    assert len(waiting) > 15
    (tmp_path / "names.csv").write_text("name,type,id,watch\nLondon,geo-loc,london,true\n")
    daemon = pipeline.serve(names=tmp_path / "names.csv")

    def has_data(query):
        query = query.replace("$job", "streamner").replace("$__rate_interval", "1m")
        status, body = fetch(f"{api}/query?{urllib.parse.urlencode({'query': query})}")
        results = json.loads(body)["data"]["result"] if status == 200 else []
        return any(result["value"][1] != "NaN" for result in results)

    def all_have_data():
        pipeline.send(tweets(20))
        waiting.difference_update([query for query in waiting if has_data(query)])
        return not waiting

    with prometheus(daemon.port, tmp_path) as api:
        daemon.wait_until(all_have_data, waiting)

    lint = ["promtool", "check", "metrics"]
    subprocess.run(lint, input=daemon.get("/metrics")[1], text=True, check=True)
