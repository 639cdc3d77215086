"""How a parser, which sees only lines, reports the one that it can't read."""

from streamner.text.safe import for_terminal


class UnreadableLine(ValueError):  # noqa: N818
    def __init__(self, number: int, problem: str) -> None:
        super().__init__(f"line {number}: {problem}.")


def excerpt(text: str) -> str:
    """Enough of the user's text to find it, in quotes."""
    return f"'{for_terminal(text[:40])}{'...' if len(text) > 40 else ''}'"
