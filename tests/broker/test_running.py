import os
import signal
import socket
import time

import psutil
import pytest

from devkit.apache_kafka import free_port
from devkit.pipeline import renamed_model, tweets


def reload(daemon):
    before = daemon.metric("model_reloads_total")
    daemon.process.send_signal(signal.SIGHUP)
    daemon.wait_until(lambda: daemon.metric("model_reloads_total") > before, "a reload")


def in_service(daemon):
    return [sample.labels["model"] for sample in daemon.samples("model_info")]


def test_sighup_changes_the_model_mid_stream_and_a_bad_one_changes_nothing(pipeline, tmp_path):
    config = tmp_path / "streamner.toml"
    config.write_text("")
    new = renamed_model("new", tmp_path / "new")
    daemon = pipeline.serve(config=config, batch_size=200).ready()
    [old] = in_service(daemon)
    pipeline.send(tweets(20_000))
    daemon.handled(1)
    config.write_text('model = "new"')
    reload(daemon)
    assert in_service(daemon) == [new]

    next((tmp_path / "new").glob("*.npz")).write_bytes(b"damaged")
    reload(daemon)
    assert in_service(daemon) == [new]
    assert daemon.metric("model_reloads_total", result="failed") == 1
    assert daemon.metric("model_reload_successful") == 0
    assert "damaged" in daemon.events("reload failed")[0]["error"]

    pipeline.send(tweets(1, start=20_000))
    daemon.handled(20_001)
    messages = sorted(pipeline.messages(), key=lambda message: message["text"])
    assert [message["text"] for message in messages] == tweets(20_001)
    assert {message["model"] for message in messages} == {old, new}
    assert messages[-1]["model"] == new
    assert daemon.metric("rebalances_total") == 1


def test_sighup_reloads_the_names(pipeline, tmp_path):
    names = tmp_path / "names.tsv"
    names.write_text("blorptastic\tbrand\n")
    daemon = pipeline.serve(names=names).ready()
    names.write_text("zibzab\tgadget\n")
    reload(daemon)
    pipeline.send(["my zibzab is blorptastic"])
    daemon.handled(1)

    [message] = pipeline.messages()
    assert [(e["text"], e["type"]) for e in message["entities"]] == [("zibzab", "gadget")]
    assert daemon.metric("entities_total", type="gadget") == 1


@pytest.fixture
def systemd():
    """The socket on which systemd would listen."""
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as listener:
        listener.bind("")  # any free abstract name
        listener.settimeout(60)
        yield listener


def test_systemd_hears_each_state_and_a_stuck_loop_stops_the_watchdog(pipeline, systemd, tmp_path):
    def next_state():
        while (state := systemd.recv(1000).decode()) == "WATCHDOG=1":
            pass
        return state

    config = tmp_path / "streamner.toml"
    config.write_text("")
    env = {"NOTIFY_SOCKET": "@" + systemd.getsockname()[1:].decode(), "WATCHDOG_USEC": "90000000"}
    daemon = pipeline.serve(
        ("-m", "devkit.sabotaged", "hang"), env, config=config, broker_timeout=2
    )
    ready = f"READY=1\nSTATUS=Serving {in_service(daemon)[0]}"
    assert next_state() == ready
    assert [systemd.recv(1000) for _ in range(2)] == [b"WATCHDOG=1"] * 2

    config.unlink()
    os.mkfifo(config)  # reading it hangs the reload, as a dead network disk would
    daemon.process.send_signal(signal.SIGHUP)
    assert next_state().startswith("RELOADING=1\nMONOTONIC_USEC=")
    pipeline.send(tweets(10))
    daemon.handled(10)
    config.write_text("")
    assert next_state() == ready

    pipeline.send(["hang"])
    daemon.wait_for_status("/healthz", 503)
    daemon.process.terminate()
    assert next_state() == "STOPPING=1"
    assert daemon.get("/readyz")[0] == 503


def test_sighup_does_not_kill_a_daemon_that_is_starting(pipeline):
    daemon = pipeline.serve()
    process = psutil.Process(daemon.process.pid)
    daemon.wait_until(lambda: any("numpy" in m.path for m in process.memory_maps()), "its imports")
    while not daemon.events("started") and daemon.process.poll() is None:
        daemon.process.send_signal(signal.SIGHUP)
        time.sleep(0.1)
    daemon.ready().wait_until(lambda: daemon.events("reloaded"), "the reload that it was asked for")


def test_each_instance_has_its_own_port_and_a_taken_one_is_explained(pipeline):
    port = free_port()
    first = pipeline.serve(metrics_port=port - 3, instance=3)
    assert first.port == port
    assert first.get("/nothing")[0] == 404
    assert f"Cannot listen on 127.0.0.1:{port}" in pipeline.serve(metrics_port=port).last_words()


def test_serves_a_model_of_other_types(pipeline, cli, data, tmp_path):
    corpus = data / "other-ner/tweebank/dev.bio"
    assert cli("train", corpus, "--output", tmp_path / "own").returncode == 0
    pipeline.send([{"value": b"Just landed in London with Harry Styles"}])
    daemon = pipeline.serve(model=tmp_path / "own").handled(1)
    [message] = pipeline.messages()
    assert [entity["type"] for entity in message["entities"]] == ["LOC", "PER"]
    assert daemon.metric("entities_total", type="PER") == 1
