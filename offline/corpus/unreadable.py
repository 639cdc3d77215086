"""How a parser, which sees only a file's content, reports the part that it can't read."""

from streamner.text.safe import for_terminal

Place = int | str  # a line's number, or words


class Unreadable(ValueError):  # noqa: N818
    def __init__(self, place: Place, problem: str) -> None:
        super().__init__(f"{f'line {place}' if isinstance(place, int) else place}: {problem}.")


def excerpt(text: str) -> str:
    """Enough of the user's text to find it, in quotes."""
    return f"'{for_terminal(text[:40])}{'...' if len(text) > 40 else ''}'"
