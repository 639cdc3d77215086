"""The settings that say how posts are read."""

from typing import Annotated

import msgspec
from msgspec import Meta

from streamner.formats.posts import Decoder, InputFormat, Wanted


class ReadingSettings(msgspec.Struct, frozen=True, kw_only=True):
    input_format: Annotated[
        InputFormat,
        Meta(
            description="Whether to read each payload as JSON or as plain text. With auto, its "
            "first characters decide."
        ),
    ] = "auto"
    text_field: Annotated[
        str | None,
        Meta(
            description="The field or column that holds the text. In JSON, it may be a path such "
            "as body.text."
        ),
    ] = None
    id_field: Annotated[
        str | None,
        Meta(
            description="The field or column that holds the post's id. In JSON, it may be a path "
            "such as body.id."
        ),
    ] = None
    embed_source: Annotated[
        bool,
        Meta(description="Copy the original payload into each message, as the field 'source'."),
    ] = False
    include_private: Annotated[
        bool,
        Meta(
            description="Also read Mastodon statuses that are private, such as followers-only and "
            "direct ones."
        ),
    ] = False

    def wanted(self) -> Wanted:
        return Wanted(self.text_field, self.id_field, self.embed_source, self.include_private)

    def decoder(self) -> Decoder:
        return Decoder(self.input_format, self.wanted())
