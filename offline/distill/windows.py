"""Cuts a post that is too long for a teacher into windows that overlap."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate


def windows(sizes: Sequence[int], room: int) -> Iterator[tuple[range, range]]:
    """The words that each window reads, and those that it labels, given each word's pieces.

    Every word is labelled once, with up to a quarter of the room as context on either side.
    """
    edges, context = [0, *accumulate(sizes)], room // 4
    done = 0
    while done < len(sizes):
        first = bisect_left(edges, max(edges[done] - context, edges[done + 1] - room))
        end = labelled = bisect_right(edges, edges[first] + room) - 1
        if end < len(sizes):
            labelled = max(bisect_right(edges, edges[end] - context) - 1, done + 1)
        yield range(first, end), range(done, labelled)
        done = labelled
