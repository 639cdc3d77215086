import json
import re

from devkit.pipeline import tweets
from tests.deploy.tools import require
from tests.manual import commands, run

WAYS = ["my zibzab broke again", "thinking of getting a zibzab", "who else loves their zibzab"]


def corrected(text):
    names = re.finditer("(zibzab)|London", text)
    entities = [[*name.span(), "product" if name[1] else "geo-loc"] for name in names]
    return json.dumps({"text": text, "entities": entities}) + "\n"


def test_the_manuals_loop_teaches_a_running_daemon(pipeline, tmp_path):
    require("kcat")
    (tmp_path / "streamner.toml").write_text("")
    daemon = pipeline.serve(config=tmp_path / "streamner.toml").ready()
    pipeline.send([*tweets(200), *WAYS])
    daemon.handled(203)
    sample, *rest = commands("training.md", "Sample, correct, train, evaluate, reload")

    run([sample], tmp_path, BROKER=pipeline.kafka.address, TOPIC=pipeline.input)
    corrections = tmp_path / "corrections.jsonl"
    texts = [json.loads(line)["text"] for line in corrections.read_text().splitlines()]
    assert set(WAYS) <= set(texts)
    corrections.write_text("".join(map(corrected, texts)))
    (tmp_path / "held-out.jsonl").write_text(corrected("is the zibzab any good"))
    output = run(rest, tmp_path, DAEMON_PID=str(daemon.process.pid))
    assert re.findall(r"On held-out.jsonl, \w+: +F1 (\d+)", output) == ["0", "100"]

    daemon.wait_until(lambda: daemon.metric("model_reloads_total", result="succeeded"), "a reload")
    pipeline.send(["sold my zibzab in Oslo"])
    daemon.handled(204)
    [last] = [message for message in pipeline.messages() if message["model"].startswith("mine@")]
    assert [(e["text"], e["type"]) for e in last["entities"]] == [
        ("zibzab", "product"),
        ("Oslo", "geo-loc"),
    ]
