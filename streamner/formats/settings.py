"""The settings that say how posts are read."""

from typing import Annotated

import msgspec
from msgspec import Meta

from streamner.formats.posts import Decoder, InputFormat, Wanted


class ReadingSettings(msgspec.Struct, frozen=True, kw_only=True):
    input_format: Annotated[
        InputFormat, Meta(description="Read each payload as JSON, as text, or by how it starts.")
    ] = "auto"
    text_field: Annotated[
        str | None, Meta(description="The field with the text; in JSON, dotted if nested.")
    ] = None
    id_field: Annotated[
        str | None, Meta(description="The field with the post's id; in JSON, dotted if nested.")
    ] = None
    embed_source: Annotated[
        bool, Meta(description="Put the original payload in each message, under 'source'.")
    ] = False
    include_private: Annotated[
        bool, Meta(description="Also read Mastodon's followers-only and direct statuses.")
    ] = False

    def wanted(self) -> Wanted:
        return Wanted(self.text_field, self.id_field, self.embed_source, self.include_private)

    def decoder(self) -> Decoder:
        return Decoder(self.input_format, self.wanted())
