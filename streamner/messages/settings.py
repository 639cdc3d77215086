"""The settings that `streamner tag` and the daemon share."""

from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta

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
