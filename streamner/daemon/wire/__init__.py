"""How payloads are written on the topics: bare, or framed with the id of a registered schema."""

import os

from streamner.daemon.settings import Settings
from streamner.daemon.wire.bare import BARE, Wire
from streamner.errors import UsageError


def wire_for(settings: Settings) -> Wire:
    """Contacts nobody, but raises `UsageError` for registry settings that are wrong."""
    if not settings.schema_registry_url:
        return BARE
    # fastavro reads this as it is imported. By default, four bytes may ask for ten million items.
    os.environ.setdefault("FASTAVRO_MAX_ZERO_BYTE_ITEMS", "1000")
    try:
        from streamner.daemon.wire.registered import RegisteredWire
    except ModuleNotFoundError as missing:
        raise UsageError(
            f"schema_registry_url needs {missing.name}: install streamner with its 'registry' "
            "extra, as in pip install '.[registry]'."
        ) from None
    return RegisteredWire(settings)
