"""Against Apicurio Registry. Confluent's own serialisers stand at the other end."""

import itertools
import json
import ssl
import sys
import uuid
from types import SimpleNamespace

import pytest
import trustme
from confluent_kafka.schema_registry import SchemaReference
from confluent_kafka.schema_registry.avro import AvroDeserializer, AvroSerializer
from confluent_kafka.serialization import SerializationContext
from hypothesis import given
from hypothesis import strategies as st

from devkit.apicurio import RegistryUnavailableError, apicurio
from streamner.daemon.batch import Batch
from streamner.daemon.broker.contract import TransientError
from streamner.daemon.dead_letters import Diagnosis
from streamner.daemon.records import Limits
from streamner.daemon.settings import Secret, Settings
from streamner.daemon.wire import registered, wire_for
from streamner.daemon.wire.frames import unframed
from streamner.errors import StreamnerError, UsageError
from streamner.messages.annotator import Annotator
from streamner.messages.avro import avro_schema
from streamner.messages.settings import TaggingSettings
from tests.broker.gate import HANG_UP, SILENCE, Gate, avro, framed

TEXT = "Flying to Chicago tomorrow 🎉"
PASSWORD = "s3cr/et+p@ss,w:rd"
UNKNOWN = 1_000_000


def record_of(name, /, **fields):
    fields = [{"name": key, "type": kind} for key, kind in fields.items()]
    return {"type": "record", "name": name, "fields": fields}


POST = record_of("Post", id="long", text="string", lang=["null", "string"])
BODY = avro(POST, {"id": 2**62, "text": TEXT})
CHAIN = record_of("Chain", text="string", quoted=["null", "Chain"])


@pytest.fixture(scope="module")
def registry(tmp_path_factory):
    try:
        with apicurio(tmp_path_factory.mktemp("registry")) as address:
            yield address
    except RegistryUnavailableError as error:
        pytest.skip(str(error))


@pytest.fixture
def gate(registry):
    with Gate(registry) as gate:
        yield gate


@pytest.fixture(scope="module")
def annotator():
    return Annotator(TaggingSettings())


@pytest.fixture(scope="module")
def handle(annotator):
    """The messages of a batch, and its dead letters."""

    def run(wire, *values):
        where = {"topic": "in", "partition": 0, "offset": 0, "timestamp": 0}
        records = [SimpleNamespace(value=value, key=None, headers=[], **where) for value in values]
        batch = Batch(records, Limits(2 << 20, 2 << 20), wire)
        batch.decode(annotator)
        batch.tag(annotator)
        batch.encode(keep_timestamps=False)
        return batch.messages, batch.dead_letters

    return run


def wire_to(url, **settings):
    settings = {"output_topic": uuid.uuid4().hex, "broker_timeout": 90} | settings
    return wire_for(Settings(bootstrap_servers=("kafka",), schema_registry_url=url, **settings))


def test_avro_json_and_bare_payloads_share_a_topic(gate, handle):
    as_json = json.dumps({"text": TEXT}).encode()
    payloads = [
        framed(gate.register("post", POST), BODY),
        framed(
            gate.register("json", {"$schema": "http://json-schema.org/draft-07/schema#"}, "JSON"),
            as_json,
        ),
        framed(gate.register("string", {"type": "string"}), avro("string", TEXT)),
        framed(gate.register("string", {"type": "string"}), avro("string", as_json.decode())),
        framed(gate.register("bytes", {"type": "bytes"}), as_json),
        as_json,
        TEXT.encode(),
    ]
    wire = wire_to(gate.url)
    for _ in range(2):
        messages, letters = handle(wire, *payloads, None)
        assert ([message.text for message in messages], letters) == ([TEXT] * len(payloads), [])
    assert messages[0].id == str(2**62)
    assert len(gate.requests) == 4


def test_a_schema_may_refer_to_others(gate, handle):
    user = record_of("User", name="string")
    gate.register("user", user)
    to_user = SchemaReference("User", "user", 1)
    gate.register("signed", record_of("Signed", text="string", by="User"), references=[to_user])
    references = [SchemaReference("Signed", "signed", 1), to_user]
    either = gate.register("either", ["User", "Signed"], references=references)
    body = b"\2" + avro("string", TEXT) + avro(user, {"name": "Ada"})
    [message], _ = handle(wire_to(gate.url), framed(either, body))
    assert message.text == TEXT


def test_a_field_that_we_do_not_need_spoils_nothing(gate, handle):
    time = {"type": "long", "logicalType": "timestamp-millis"}
    decimal = {"type": "bytes", "logicalType": "decimal", "precision": 5}
    schema = record_of("Odd", text="string", expires=time, price=decimal, score="double")
    plain = record_of("Odd", text="string", expires="long", price="bytes", score="double")
    odd = {"text": TEXT, "expires": 2**63 - 1, "price": b"\1" * 900_000, "score": float("nan")}
    [message], _ = handle(wire_to(gate.url), framed(gate.register("odd", schema), avro(plain, odd)))
    assert message.text == TEXT


def test_a_source_in_avro_is_read_as_its_json_is(gate):
    time = {"type": "long", "logicalType": "timestamp-millis"}
    user = record_of("Author", screen_name="string", location=["null", "string"])
    gone = record_of("Gone", status=record_of("Which", id_str="string"))
    kinds = {"id_str": "string", "text": "string", "created_at": time, "user": user, "delete": gone}
    schema = record_of("Tweet", **{name: ["null", kind] for name, kind in kinds.items()})
    post = {"id_str": "7", "text": "A &amp; B", "created_at": 1_750_000_000_123}
    documents = [post | {"user": {"screen_name": "ada"}}, {"delete": {"status": {"id_str": "7"}}}]
    payloads = [framed(gate.register("tweet", schema), avro(schema, each)) for each in documents]
    openers = wire_to(gate.url).openers([SimpleNamespace(value=payloads[0])])
    assert [json.loads(unframed(payload, openers)) for payload in payloads] == documents


def test_each_bad_payload_is_a_whole_dead_letter_with_its_reason(gate, handle):
    post, huge = gate.register("post", POST), avro("long", 2**62)
    lists = gate.register("lists", record_of("Lists", items={"type": "array", "items": "long"}))
    protobuf = gate.register("proto", 'syntax = "proto3"; message P { string t = 1; }', "PROTOBUF")
    cases = {
        framed(UNKNOWN, BODY): ("unknown_schema", f"no schema {UNKNOWN}"),
        framed(2**32 - 1, BODY): ("unknown_schema", "no schema -1"),
        framed(post, BODY[:-3]): ("bad_avro", f"not Avro of schema {post}"),
        framed(post, BODY + b"more"): ("bad_avro", "left over"),
        framed(post, b"\2" + huge + b"text"): ("bad_avro", "damaged"),
        framed(lists, huge + b"\2\2"): ("bad_avro", "damaged"),
        framed(gate.register("chain", CHAIN), b"\0\2" * 100_000): ("bad_avro", "Recursion"),
        framed(lists, bytes(1 + (1 << 20))): ("too_large", "Avro larger than 1 MiB"),
        framed(lists, b"\0"): ("no_text", "text_field"),
        framed(protobuf, b"\0\n\2hi"): ("binary", "neither Avro nor JSON"),
    }
    messages, letters = handle(wire_to(gate.url), *cases, framed(post, BODY))
    assert [message.text for message in messages] == [TEXT]
    assert [letter.value for letter in letters] == list(cases)
    for diagnosis, (reason, words) in zip(map(Diagnosis.of, letters), cases.values(), strict=True):
        assert (diagnosis.reason, words in diagnosis.message) == (reason, True), diagnosis


def test_any_damage_has_one_outcome(gate, handle):
    wire, post = wire_to(gate.url, output_format="avro"), gate.register("post", POST)
    wire.prepare()

    @given(st.integers(0, len(BODY)), st.integers(0, 3), st.binary(max_size=12))
    def damage(at, lost, added):
        messages, letters = handle(wire, framed(post, BODY[:at] + added + BODY[at + lost :]))
        assert len(messages) + len(letters) == 1

    damage()


def test_with_no_registry_the_letter_names_the_setting(handle):
    _, [letter] = handle(wire_to(None), framed(1, BODY))
    assert "set schema_registry_url" in Diagnosis.of(letter).message


def test_a_private_status_stays_out_of_a_dead_letter(gate, handle):
    status = record_of("Status", content="string", visibility="string")
    schema = record_of("Reply", text="string", parent=status)
    body = avro(
        schema, {"text": "long " * 30_000, "parent": {"content": "Hi", "visibility": "direct"}}
    )
    _, [letter] = handle(wire_to(gate.url), framed(gate.register("status", schema), body))
    assert letter.value == b""
    for audience in "direct", "private", "public":
        payload = framed(UNKNOWN, avro(status, {"content": "<p>Hi</p>", "visibility": audience}))
        for url in gate.url, None:
            _, [letter] = handle(wire_to(url), payload)
            assert letter.value == (payload if audience == "public" else b"")


@pytest.mark.parametrize(
    "fault",
    [
        HANG_UP,
        (503, b"Try later"),
        (500, b'{"error_code": 50001, "message": "Error in the backend data store"}'),
        (429, b""),
        (404, b"404 page not found"),
        (404, b'{"error_code": 404, "message": "HTTP 404 Not Found"}'),
        (200, b"<html>Sign in</html>"),
        (200, b"{}"),
        (302, b""),
    ],
)
def test_whatever_is_not_a_registrys_answer_means_waiting(gate, handle, fault):
    wire, payload = wire_to(gate.url), framed(gate.register("post", POST), BODY)
    wire.prepare()
    gate.fault = fault
    for attempt in wire_to(gate.url).prepare, lambda: handle(wire, payload), wire.prepare:
        with pytest.raises(TransientError, match="No schema registry answers"):
            attempt()
    gate.fault = None
    assert handle(wire, payload)[0][0].text == TEXT
    gate.fault = fault
    wire.prepare()  # which needs nothing more
    assert handle(wire, payload)[0][0].text == TEXT


def test_a_second_address_takes_over(gate, registry, handle):
    with Gate(registry) as broken:
        broken.fault = HANG_UP
        wire = wire_to(f"{broken.url}, {gate.url}/")
        assert handle(wire, framed(gate.register("post", POST), BODY))[0][0].text == TEXT


def test_an_unknown_id_is_asked_about_once_in_each_batch(gate, handle):
    wire, coming = wire_to(gate.url), gate.register("last", record_of("Last")) + 1
    assert len(handle(wire, *[framed(coming, BODY)] * 50)[1]) == 50
    assert len(gate.requests) == 1
    assert gate.register("next", POST | {"name": "Next"}) == coming
    assert handle(wire, framed(coming, BODY))[0][0].text == TEXT


def test_a_flood_of_ids_is_looked_up_a_little_at_a_time(gate, handle, monkeypatch):
    clock = SimpleNamespace(monotonic=itertools.count().__next__)  # a second for each question
    monkeypatch.setattr(registered, "time", clock)
    wire = wire_to(gate.url)
    payloads = [framed(UNKNOWN + n, BODY) for n in range(50)]
    payloads.append(framed(gate.register("post", POST), BODY))
    with pytest.raises(TransientError, match="21 schema ids"):
        handle(wire, *payloads)
    messages, letters = handle(wire, *payloads)
    assert (len(messages), len(letters), len(gate.requests)) == (1, 50, 51)


def test_an_incompatible_subject_is_named(gate):
    gate.register("taken-value", POST)
    gate.client.set_compatibility("taken-value", "BACKWARD")
    wire = wire_to(gate.url, output_topic="taken", output_format="avro")
    for attempt in wire.check, wire.prepare:
        with pytest.raises(StreamnerError, match="not compatible with the subject taken-value"):
            attempt()


def test_a_schema_registered_by_hand_needs_no_right_to_write(gate, cli):
    gate.read_only = True
    wire = wire_to(gate.url, output_topic="guarded", output_format="avro")
    with pytest.raises(StreamnerError, match="does not let us write guarded-value"):
        wire.prepare()
    gate.register("guarded-value", cli("schema", "--avro").stdout.strip())
    wire.prepare()


def test_a_login_works_from_a_file_that_is_renewed_or_from_the_url(gate, tmp_path):
    file = tmp_path / "password"
    file.write_text("old\n")
    wire = wire_to(gate.url, schema_registry_username="ada", schema_registry_password_file=file)
    gate.login = f"ada:{PASSWORD}"
    with pytest.raises(StreamnerError, match="refuses the login"):
        wire.check()
    file.write_text(PASSWORD)
    in_urls = (PASSWORD, PASSWORD.replace("/", "%2F").replace("@", "%40"))
    for each in wire, *(wire_to(gate.url.replace("//", f"//ada:{x}@")) for x in in_urls):
        assert each.check() == [f"Schema registry: {gate.url}"]


def test_the_certificate_is_checked(registry, tmp_path):
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    with Gate(registry, tls) as gate:
        wire_to(gate.url, schema_registry_ca_file=tmp_path / "ca.pem").prepare()
        with pytest.raises(StreamnerError, match=r"untrusted .* schema_registry_ca_file"):
            wire_to(gate.url).prepare()


@pytest.mark.parametrize(
    ("url", "settings", "words"),
    [
        (None, {"output_format": "avro"}, "set schema_registry_url"),
        ("127.0.0.1:8081", {}, "write it as http://"),
        (f"https://ada:{PASSWORD}@", {}, "write it as http://"),
        ("http://127.0.0.1", {"schema_registry_username": "ada"}, "one whole login"),
        ("http://127.0.0.1", {"schema_registry_password": Secret(PASSWORD)}, "one whole login"),
        ("https://127.0.0.1", {"schema_registry_ca_file": __file__}, "to a PEM file"),
    ],
)
def test_wrong_settings_are_refused_at_once(url, settings, words):
    with pytest.raises(UsageError, match=words) as refusal:
        wire_to(url, **settings)
    assert "s3cr" not in str(refusal.value)


def test_a_missing_extra_is_one_sentence(monkeypatch):
    monkeypatch.setitem(sys.modules, "cachetools", None)
    monkeypatch.delitem(sys.modules, registered.__name__)
    with pytest.raises(UsageError, match=r"needs cachetools: .* 'registry' extra"):
        wire_to("http://127.0.0.1")


def test_the_daemon_waits_through_outages_and_writes_avro(pipeline, gate, cli):
    gate.login, gate.fault = f"ada:{PASSWORD}", HANG_UP
    url = gate.url.replace("//", f"//{gate.login}@")
    nulls = gate.register("nulls", record_of("Nulls", items={"type": "array", "items": "null"}))
    serialise = AvroSerializer(gate.client, json.dumps(POST))
    context = SerializationContext(pipeline.input, "value")
    pipeline.send([serialise({"id": 1, "text": TEXT}, context)])
    daemon = pipeline.serve(schema_registry_url=url, output_format="avro")

    def waits(handled):
        before = len(gate.requests)
        daemon.wait_until(lambda: len(gate.requests) >= before + 2, "another try")
        assert (daemon.get("/readyz")[0], daemon.get("/healthz")[0]) == (503, 200)
        assert daemon.metric("records_total") == handled
        gate.fault = None

    waits(handled=0)
    daemon.handled(1)
    gate.fault = (503, b"")
    later = gate.register("later", POST | {"name": "Later"}) + 1
    early, endless = framed(later, BODY), framed(nulls, avro("long", 9_000_000) + b"\0")
    pipeline.send([early, endless])
    waits(handled=1)
    daemon.handled(3).ready()
    for reason in "unknown_schema", "bad_avro":
        assert daemon.metric("records_total", reason=reason) == 1

    assert gate.register("latest", POST | {"name": "Latest"}) == later
    assert cli("dead-letters", "replay", *pipeline.flags()).returncode == 0
    daemon.handled(5)
    read = AvroDeserializer(gate.client)
    messages = [read(record.value()) for record in pipeline.read(pipeline.output)]
    assert sorted(message["id"] for message in messages) == ["1", str(2**62)]
    assert {message["entities"][0]["text"] for message in messages} == {"Chicago"}
    subject = gate.client.get_latest_version(f"{pipeline.output}-value")
    assert json.loads(subject.schema.schema_str) == avro_schema()

    gate.fault, before = SILENCE, len(gate.requests)
    pipeline.send([framed(UNKNOWN, BODY)])
    daemon.wait_until(lambda: len(gate.requests) > before, "a question")
    assert daemon.stop() == 0
    assert pipeline.committed() == 5
    assert gate.url in daemon.log
    assert "s3cr" not in daemon.log


def test_check_reports_the_registry_and_registers_nothing(pipeline, gate, cli):
    flags = pipeline.flags(schema_registry_url=gate.url, output_format="avro")
    assert f"Subject {pipeline.output}-value: takes" in cli("check", *flags).stdout
    assert f"{pipeline.output}-value" not in gate.client.get_subjects()
    gate.fault = HANG_UP
    with pytest.raises(TransientError, match="No schema registry answers"):
        wire_to(gate.url).check()
