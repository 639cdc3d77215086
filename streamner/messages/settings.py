"""The settings that `streamner tag` and the daemon share."""

from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta

from streamner.formats.posts import Wanted
from streamner.formats.settings import ReadingSettings


class TaggingSettings(ReadingSettings, frozen=True, kw_only=True):
    model: Annotated[
        Path | None, Meta(description="The directory of a model to use instead of the shipped one.")
    ] = None
    names: Annotated[
        Path | None, Meta(description="A file or folder that lists your own names and their types.")
    ] = None
    types: Annotated[
        tuple[str, ...],
        Meta(
            description="Keep only entities of these types, such as person,company. By default all "
            "are kept."
        ),
    ] = ()
    min_confidence: Annotated[
        float,
        Meta(
            ge=0, le=1, description="Keep only entities with at least this confidence, from 0 to 1."
        ),
    ] = 0.0
    offsets: Annotated[
        Literal["code-points", "utf-16"],
        Meta(
            description="How an entity's start and end are counted. Choose utf-16 for Java and "
            "JavaScript."
        ),
    ] = "code-points"
    any_language: Annotated[
        bool,
        Meta(
            description="Also tag posts that are marked with a language that the model does not "
            "cover."
        ),
    ] = False
    keep: Annotated[
        tuple[str, ...],
        Meta(
            description="More fields to copy into each message: author, url, platform, time, "
            "repost_of, reply_to, or any column or path such as user.location."
        ),
    ] = ()
    publish_deletions: Annotated[
        bool, Meta(description="Write a message for each notice that a post was deleted.")
    ] = False

    def wanted(self) -> Wanted:
        return super().wanted()._replace(keep=self.keep, deletions=self.publish_deletions)
