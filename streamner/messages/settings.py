"""The settings that `streamner tag` and the daemon share."""

from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta

from streamner.formats.posts import Wanted
from streamner.formats.settings import ReadingSettings


class TaggingSettings(ReadingSettings, frozen=True, kw_only=True):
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
    offsets: Annotated[
        Literal["code-points", "utf-16"],
        Meta(description="The unit of entity offsets; utf-16 suits Java and JavaScript."),
    ] = "code-points"
    any_language: Annotated[
        bool, Meta(description="Tag a post whatever language it is marked as.")
    ] = False
    keep: Annotated[
        tuple[str, ...],
        Meta(
            description="More fields for each message: author, url, platform, time, repost_of, "
            "reply_to, or any dotted path or column."
        ),
    ] = ()
    publish_deletions: Annotated[
        bool, Meta(description="Give a message for each notice that a post was deleted.")
    ] = False

    def wanted(self) -> Wanted:
        return super().wanted()._replace(keep=self.keep, deletions=self.publish_deletions)
