"""What a pickled tagger holds."""

from dataclasses import dataclass, field
from functools import cache

from streamner.errors import StreamnerError
from streamner.formats.names import NameList
from streamner.model.directory import load_model, shipped_checksum
from streamner.model.model import Model

_shipped_model = cache(load_model)  # for all the taggers that a process unpickles


@dataclass(frozen=True)
class Parcel:
    """Equal parcels give taggers that work alike, and comparing them reads only checksums."""

    model: Model | None = field(compare=False)  # None for the shipped one, which every install has
    names: NameList | None = field(compare=False)
    model_checksum: str
    names_checksum: str | None
    types: tuple[str, ...]
    min_confidence: float

    @classmethod
    def of(
        cls, model: Model, names: NameList | None, types: tuple[str, ...], min_confidence: float
    ) -> "Parcel":
        carried = None if model.checksum == shipped_checksum() else model
        checksums = model.checksum, None if names is None else names.checksum
        return cls(carried, names, *checksums, types, min_confidence)

    def unpack_model(self) -> Model:
        model = self.model or _shipped_model()
        if model.checksum != self.model_checksum:
            raise StreamnerError(
                f"This tagger was pickled with the shipped model {self.model_checksum[:8]}, but "
                f"the one installed here is {model.id}: install the same version of streamner on "
                "both sides, or call streamner.load here."
            )
        return model
