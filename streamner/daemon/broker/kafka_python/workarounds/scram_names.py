"""kafka-python sends a SCRAM user's name unescaped, so one such as `CN=bob` cannot log in."""


def escaped(name: str) -> str:
    """As RFC 5802 asks, in section 5.1."""
    return name.replace("=", "=3D").replace(",", "=2C")
