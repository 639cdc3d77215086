"""The wire that has a schema registry."""

import json
import time
from collections.abc import Mapping, MutableMapping, Sequence

from cachetools import TTLCache

from streamner.daemon.broker.contract import TransientError
from streamner.daemon.records import Record
from streamner.daemon.settings import Settings
from streamner.daemon.wire.avro import avro_encoder, avro_opener
from streamner.daemon.wire.bare import Wire
from streamner.daemon.wire.frames import UNKNOWN_SCHEMA, Opener, refusing, schema_id_of
from streamner.daemon.wire.registry import Registry
from streamner.formats.posts import Reason
from streamner.messages.avro import avro_schema

OUTPUT_SCHEMA = json.dumps(avro_schema(), indent=2)  # as printed, since Apicurio compares texts
UNKNOWN_IDS_KEPT = 100_000  # the most that a batch can hold
UNKNOWN_SECONDS = 600


class RegisteredWire(Wire):
    def __init__(self, settings: Settings) -> None:
        self._registry = Registry(settings)
        self._subject = f"{settings.output_topic}-value" if settings.output_format == "avro" else ""
        self._prepared = False
        self._known: dict[int, Opener] = {}
        self._unasked: list[int] = []
        # A no serves one batch, since the schema may be registered a moment later. It is kept here
        # only while that batch has to wait.
        self._unknown: MutableMapping[int, bool] = TTLCache(UNKNOWN_IDS_KEPT, UNKNOWN_SECONDS)

    def prepare(self) -> None:
        if not self._prepared:
            self._registry.greet()
            if self._subject:
                self.encode = avro_encoder(self._registry.register(self._subject, OUTPUT_SCHEMA))
            self._prepared = True
        self._ask_about_the_rest()

    def openers(self, records: Sequence[Record]) -> Mapping[int, Opener]:
        found = {schema_id_of(record.value) for record in records}
        ids = [each for each in found if each is not None]
        self._unasked = [x for x in ids if x not in self._known and x not in self._unknown]
        self._ask_about_the_rest()
        for schema_id in ids:
            self._unknown.pop(schema_id, None)
        return {each: self._known.get(each) or _unknown(each) for each in ids}

    def check(self) -> list[str]:
        self._registry.greet()
        lines = [f"Schema registry: {self._registry.address}"]
        if self._subject:
            self._registry.check_fit(self._subject, OUTPUT_SCHEMA)
            lines.append(f"Subject {self._subject}: takes the output's schema")
        return lines

    def _ask_about_the_rest(self) -> None:
        """For a limited time, so that a flood of different ids cannot hold the loop up."""
        deadline = time.monotonic() + self._registry.timeout
        while self._unasked:
            if time.monotonic() > deadline:
                left = len(self._unasked)
                raise TransientError(f"{left:,} schema ids of one batch are yet to be looked up.")
            schema_id = self._unasked[-1]
            match self._registry.schema(schema_id):
                case None:
                    self._unknown[schema_id] = True
                case "AVRO", texts:
                    self._known[schema_id] = avro_opener(schema_id, texts)
                case "JSON", _:
                    self._known[schema_id] = bytes
                case _:
                    advice = f"schema {schema_id} is neither Avro nor JSON; send it as one of those"
                    self._known[schema_id] = refusing(Reason.BINARY, advice)
            self._unasked.pop()


def _unknown(schema_id: int) -> Opener:
    return refusing(
        UNKNOWN_SCHEMA,
        f"the schema registry has no schema {schema_id}, or lacks one that it refers to; set "
        "schema_registry_url to the producer's registry, and replay this",
    )
