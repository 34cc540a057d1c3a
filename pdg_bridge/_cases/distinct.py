"""Folding repeated cases into weights."""

from typing import NamedTuple

import numpy as np

from pdg_bridge._model.arrays import Floats, Ints


class DistinctCases(NamedTuple):
    """Cases with each repeat folded into a weight."""

    codes: Ints
    weights: Floats
    of_case: Ints  # for each original case, its row here


def distinct_cases(codes: Ints, weights: Floats | None = None) -> DistinctCases:
    """Return each different row of `codes` once, with the total weight of its copies."""
    first, of_case = equal_rows(codes)
    return DistinctCases(codes[first], np.bincount(of_case, weights).astype(np.float64), of_case)


def equal_rows(codes: Ints) -> tuple[Ints, Ints]:
    """Return the first row of each set of equal ones, and the set of each row."""
    if not codes.size:
        return np.arange(min(1, len(codes))), np.zeros(len(codes), dtype=np.int64)
    rows = np.ascontiguousarray(codes).view(np.dtype((np.void, codes.shape[1] * codes.itemsize))).ravel()
    return np.unique(rows, return_index=True, return_inverse=True)[1:]
