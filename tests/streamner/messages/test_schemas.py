"""Real output is valid under both printed schemas, and says the same in both forms."""

import io
import json
from datetime import UTC, datetime

import fastavro
import jsonschema
import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamner import Entity
from streamner.formats.posts import STANDARD_FIELDS
from streamner.messages.annotator import Annotator
from streamner.messages.avro import as_avro_record
from streamner.messages.message import Deletion, Message
from streamner.messages.settings import TaggingSettings
from streamner.messages.writers import as_json_lines
from tests.cases import POSTS

OTHERWISE_IN_AVRO = {"created_at", "source", "fields", "entities"}
WHOLE = Message(
    *("7", "In Oslo", [Entity("Oslo", "city", 3, 7, 1.0, "osl")], "model@0", 1.5e9, "en"),
    *({"text": "In Oslo"}, "language", "c0ffee", "ada", "https://example.org/7", "mastodon"),
    *(datetime(2025, 1, 2, 3, 4, 5, tzinfo=UTC), "5", "6", {"likes": 3, "tags": ["é"], "no": None}),
)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=4,
)


@pytest.fixture(scope="module")
def validator(cli):
    schema = json.loads(cli("schema").stdout)
    kind = jsonschema.validators.validator_for(schema)
    kind.check_schema(schema)
    return kind(schema)


@pytest.fixture(scope="module")
def through_avro(cli):
    schema = fastavro.parse_schema(json.loads(cli("schema", "--avro").stdout))

    def write_and_read(output):
        file = io.BytesIO()
        fastavro.schemaless_writer(file, schema, as_avro_record(output), strict_allow_default=True)
        return fastavro.schemaless_reader(io.BytesIO(file.getvalue()), schema)

    return write_and_read


def filled(record):
    return {name: value for name, value in record.items() if value not in (None, False, [])}


@pytest.mark.parametrize("everything", [False, True])
def test_real_output_is_valid(validator, through_avro, tmp_path, everything):
    (tmp_path / "names.csv").write_text("name,type,id\nChicago,city,chi\n")
    options = {"names": tmp_path / "names.csv", "keep": (*STANDARD_FIELDS, "user", "id", "lang")}
    options |= {"embed_source": True, "publish_deletions": True}
    annotator = Annotator(TaggingSettings(**options if everything else {}))
    payloads = [case["payload"] for case in POSTS if case["outcome"] in ("published", "ignored")]
    payloads.append('{"id_str": "8", "text": "Yes", "in_reply_to_status_id_str": "7"}')
    outputs = annotator.outputs([post for x in payloads for post in annotator.decode(x.encode())])
    messages = list(map(json.loads, as_json_lines(outputs).splitlines()))
    for output, message in zip(outputs, messages, strict=True):
        validator.validate(message)
        record = filled(through_avro(output))
        assert record.keys() == filled(message).keys()
        assert all(record[name] == message[name] for name in record.keys() - OTHERWISE_IN_AVRO)
    seen = {name for message in messages for name in message}
    assert (seen == {*Message.__struct_fields__, "deleted"}) == everything
    assert any("id" in x for each in messages for x in each.get("entities", ())) == everything


@pytest.mark.parametrize(
    "wrong",
    [
        {"text": None},
        {"id": 7},
        {"entities": [{"text": "Oslo"}]},
        {"skipped": "twice"},
        {"fields": []},
        {"deleted": True},
    ],
)
def test_the_json_schema_tells_right_from_wrong(validator, wrong):
    validator.validate(right := json.loads(msgspec.json.encode(WHOLE)))
    assert not validator.is_valid(right | wrong)


def test_avro_has_every_field_and_several_types_become_text(through_avro):
    as_json = json.loads(msgspec.json.encode(WHOLE))
    assert tuple(as_json) == Message.__struct_fields__
    assert through_avro(WHOLE) == as_json | {
        "created_at": "1500000000.0",
        "source": '{"text":"In Oslo"}',
        "fields": {"likes": "3", "tags": '["é"]', "no": None},
        "deleted": False,
    }
    assert filled(through_avro(Deletion("7", True))) == {"id": "7", "deleted": True}


@given(JSON)
def test_any_json_goes_into_avro_whole(through_avro, value):
    for form in value, msgspec.Raw(msgspec.json.encode(value)):
        text = through_avro(Message(None, "", [], "", source=form, fields={"x": form}))["source"]
        expected = json.loads(msgspec.json.encode(value))
        assert (text if isinstance(expected, str | None) else json.loads(text)) == expected


def test_half_an_emoji_does_not_stop_avro(through_avro):
    message = Message(None, "", [], "", fields={"x": msgspec.Raw(rb'"cut \ud83c"')})
    assert through_avro(message)["fields"] == {"x": "cut \ufffd"}
