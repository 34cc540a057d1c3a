"""Lists of lists as flat arrays, which kernels can read."""

import itertools
from collections.abc import Sequence

import numpy as np

from pdg_bridge._model.arrays import Ints


def starts(lengths: Ints) -> Ints:
    """Return where each of some stretches starts when they lie end to end, and one more element to mark the end."""
    first = np.zeros(len(lengths) + 1, dtype=np.int64)
    np.cumsum(lengths, out=first[1:])
    return first


def stretches(work: Ints, most: int) -> list[tuple[int, int]]:
    """Cut a list into ranges of about `most` work, so that Ctrl-C and the clock get a look between them."""
    if work.sum() <= most:
        return [(0, len(work))]
    cuts = np.flatnonzero(np.diff(np.cumsum(work) // most)) + 1
    return list(itertools.pairwise([0, *cuts.tolist(), len(work)]))


def ragged(lists: Sequence[Sequence[int]]) -> tuple[Ints, Ints]:
    """Return where each list starts, with one more element to mark the end, and the lists end to end."""
    first = starts(np.fromiter(map(len, lists), np.int64, len(lists)))
    return first, np.fromiter(itertools.chain.from_iterable(lists), np.int64, first[-1])
