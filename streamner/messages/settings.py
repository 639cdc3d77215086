"""The settings that `streamner tag` and the daemon share."""

from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from streamner.formats.posts import Decoder, InputFormat


class TaggingSettings(msgspec.Struct, frozen=True, kw_only=True):
    model: Annotated[
        Path | None, Meta(description="A model directory, in place of the shipped model.")
    ] = None
    names: Annotated[
        Path | None, Meta(description="A file or folder of your own names and their types.")
    ] = None
    types: Annotated[
        tuple[str, ...], Meta(description="Keep only entities of these types; all if empty.")
    ] = ()
    min_confidence: Annotated[
        float, Meta(ge=0, le=1, description="Keep only entities with at least this confidence.")
    ] = 0.0
    input_format: Annotated[
        InputFormat, Meta(description="Read each payload as JSON, as text, or by how it starts.")
    ] = "auto"
    text_field: Annotated[
        str | None, Meta(description="The field with the text; in JSON, dotted if nested.")
    ] = None
    id_field: Annotated[
        str | None, Meta(description="The field with the post's id; in JSON, dotted if nested.")
    ] = None
    offsets: Annotated[
        Literal["code-points", "utf-16"],
        Meta(description="The unit of entity offsets; utf-16 suits Java and JavaScript."),
    ] = "code-points"
    embed_source: Annotated[
        bool, Meta(description="Put the original payload in each message, under 'source'.")
    ] = False

    def decoder(self) -> Decoder:
        return Decoder(self.input_format, self.text_field, self.id_field, self.embed_source)
