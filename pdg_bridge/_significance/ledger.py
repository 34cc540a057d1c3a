"""Many claims laid end to end, so that one array operation serves them all."""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pdg_bridge._model.arrays import Floats, Ints
from pdg_bridge._significance.claims import Claim


class Tally(NamedTuple):
    """What the claims say in one sample, real or simulated."""

    counts: Floats  # the cases in each entry; 0 for a range or a comparison
    limits: Floats  # a row (low, high) for each range and comparison


class Ledger:
    """The entries, rows and cells of some claims. Claims over the same scope share its cells."""

    def __init__(self, claims: Sequence[Claim], sizes: Sequence[int]) -> None:
        self.claims = claims
        self.scopes = list(dict.fromkeys(claim.scope for claim in claims))
        lengths = [math.prod(sizes[v] for v in scope) for scope in self.scopes]
        self.cell_spans = dict(zip(self.scopes, _spans(lengths), strict=True))
        self.cells = sum(lengths)
        self.entry_spans = _spans([len(claim.p) for claim in claims])
        self.row_spans = _spans([len(claim.cases) for claim in claims])
        self.row_sizes = np.concatenate([claim.row_sizes for claim in claims])
        self.row_of_entry = np.repeat(np.arange(len(self.row_sizes)), self.row_sizes)
        self.row_starts = np.cumsum(self.row_sizes) - self.row_sizes
        self.bounded = [k for k, claim in enumerate(claims) if claim.limits]  # the ranges and comparisons
        self._link_cell = np.concatenate([claim.link_cell + self.cell_spans[claim.scope].start for claim in claims])
        self._link_entry = np.concatenate(
            [claim.link_entry + span.start for claim, span in zip(claims, self.entry_spans, strict=True)]
        )

    def rows_where(self, chosen: Sequence[bool]) -> Ints:
        """Return the rows of the claims that are marked."""
        return np.flatnonzero(np.repeat(chosen, [len(claim.cases) for claim in self.claims]))

    def into_entries(self, cells: Floats) -> Floats:
        """Sum the cells of each entry."""
        return np.bincount(self._link_entry, cells[self._link_cell], len(self.row_of_entry)).astype(float, copy=False)

    def into_cells(self, entries: Floats) -> Floats:
        """Sum, for each cell, the entries that it lies in."""
        return np.bincount(self._link_cell, entries[self._link_entry], self.cells).astype(float, copy=False)

    def row_totals(self, entries: Floats) -> Floats:
        """Sum each row."""
        return np.add.reduceat(entries, self.row_starts)

    def own_row_totals(self, entries: Floats) -> Floats:
        """Return, for each entry, the sum of its row."""
        return self.row_totals(entries)[self.row_of_entry]

    def conditional(self, entries: Floats) -> Floats:
        """Scale each row to sum to 1. A row of zeros stays so."""
        totals = self.own_row_totals(entries)
        return np.divide(entries, totals, out=np.zeros(len(entries)), where=totals > 0)


def deviances(found: Floats, expected: Floats) -> Floats:
    """Return each entry's part of the G statistic. It is never negative, and is 0 where nothing is expected."""
    ratio = np.divide(found, expected, out=np.ones(len(found)), where=(found > 0) & (expected > 0))
    return np.where(expected > 0, np.maximum(2 * (found * np.log(ratio) - found + expected), 0.0), 0.0)


def _spans(lengths: Sequence[int]) -> list[slice]:
    return list(itertools.starmap(slice, itertools.pairwise([0, *itertools.accumulate(lengths)])))
