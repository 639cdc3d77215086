"""Forward selection over families of genes: the heuristic first step of Akhtar et al."""

from collections.abc import Callable, Sequence

import numpy as np

from offline.mode.evolution import Masks


def select_greedily(
    families: Masks, merits: Callable[[Masks], Sequence[float]]
) -> tuple[Masks, int]:
    """Switch on the family (a row) that adds most merit, until none adds any.

    Returns the mask, and how many candidates were tried.
    `merits` is given all of a round's candidates at once, so it can score them in parallel.
    """
    chosen: Masks = np.zeros_like(families[0])
    best, tried = -np.inf, 0
    while len(families):
        candidates = families | chosen
        scores = merits(candidates)
        tried += len(candidates)
        winner = int(np.argmax(scores))
        if scores[winner] <= best:
            break
        chosen, best = candidates[winner], scores[winner]
        families = np.delete(families, winner, axis=0)
    return chosen, tried
