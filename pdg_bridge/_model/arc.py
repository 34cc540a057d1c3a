"""An arc: one conditional table, with its confidences and its source."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pdg_bridge._errors import ModelError
from pdg_bridge._model.arrays import Floats, Ints, frozen
from pdg_bridge._model.labels import by_label, is_labelled
from pdg_bridge._model.names import Name
from pdg_bridge._model.variable import Variable

ROW_TOLERANCE = 0.01  # a row that misses 1 by no more than this is renormalised
ROUNDING = 1e-15  # a row this near 1 is left alone, so that checking a table twice changes nothing


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class Arc:
    """The belief that `targets` follow `table`, given the variables in `given`. A PDG makes and checks its arcs.

    `table` is read-only, with the axes of `given` and then of `targets`. In a partial belief, NaN marks the entries
    that were not stated. `beta` is the confidence in the table, and `alpha` in the dependence itself. If a merge
    shared alpha out, `own_alpha` is the value from before; otherwise it is None.
    """

    targets: tuple[Name, ...]
    given: tuple[Name, ...]
    table: Floats
    alpha: float
    beta: float
    source: Name
    own_alpha: float | None = None

    @property
    def variables(self) -> tuple[Name, ...]:
        """The variables in the order of the table's axes."""
        return self.given + self.targets

    @property
    def is_hard(self) -> bool:
        """Whether the arc is a constraint: beta is infinite."""
        return self.beta == math.inf

    @property
    def is_partial(self) -> bool:
        """Whether some of the table is not stated."""
        return math.isnan(self.table.sum())

    def __str__(self) -> str:
        return label(self.targets, self.given, self.source)

    def __repr__(self) -> str:
        return f"<Arc {self}, alpha={self.alpha:g}, beta={self.beta:g}>"


class Entries(NamedTuple):
    """What an arc states, as rows of probabilities that each sum to 1.

    A full table is its own entries. In a partial one, a row's unstated cells form one last entry, "the rest", and
    all the rows that say nothing form one last row with a single entry, which every distribution meets.
    """

    of_cell: Ints  # for each cell of the flattened table, its entry
    p: Floats  # for each entry, its probability
    row_sizes: Ints  # for each row, its number of entries


def rows(arc: Arc) -> Floats:
    """Return the table as a matrix, with a row for each joint state of the given variables."""
    return arc.table.reshape(math.prod(arc.table.shape[: len(arc.given)]), -1)


def entries(arc: Arc) -> Entries:
    """Return the arc's entries."""
    return row_entries(rows(arc))


def row_entries(table: Floats) -> Entries:
    """Return the entries of a table that is given as a matrix of rows."""
    if not math.isnan(table.sum()):
        return Entries(np.arange(table.size), table.ravel(), np.full(len(table), table.shape[1]))
    of_cell = np.full(table.shape, -1)
    p: list[float] = []
    row_sizes = []
    for row in np.flatnonzero(~np.isnan(table).all(axis=1)):
        stated = ~np.isnan(table[row])
        values = table[row, stated].tolist()
        of_cell[row] = len(p) + np.where(stated, np.cumsum(stated) - 1, len(values))
        if not stated.all():
            values.append(remainder(values))
        p += values
        row_sizes.append(len(values))
    if (of_cell < 0).any():
        of_cell[of_cell < 0] = len(p)
        p.append(1.0)
        row_sizes.append(1)
    return Entries(of_cell.ravel(), np.array(p), np.array(row_sizes))


def remainder(stated: Sequence[float]) -> float:
    """Return the probability that stated ones leave over, with rounding error read as none."""
    rest = 1 - math.fsum(stated)
    return rest if rest > ROUNDING else 0.0


def label(targets: Sequence[Name], given: Sequence[Name], source: Name) -> str:
    """Write an arc as `P(T | S) from 'source'`."""
    ends = ", ".join(map(str, targets)) + (" | " + ", ".join(map(str, given)) if given else "")
    return f"P({ends})" if source is None else f"P({ends}) from {source!r}"


def checked_table(
    table: ArrayLike, given: Sequence[Variable], targets: Sequence[Variable], where: str, *, partial: bool = False
) -> Floats:
    """Return a read-only copy of a table with its rows renormalised. With `partial`, NaN means "not stated"."""
    axes = (*given, *targets)
    if is_labelled(table):
        table = by_label(table, axes, where)
    try:
        raw = np.asarray(table)
        values = raw.astype(np.float64, order="C", casting="unsafe" if raw.dtype == object else "same_kind")
    except (TypeError, ValueError):
        raise ModelError(f"{where}: the table must be a rectangular array of real numbers.") from None
    shape = tuple(axis.size for axis in axes)
    if values.shape != shape:
        raise ModelError(
            f"{where}: the table has shape {values.shape}, and needs {shape}. Its axes are the given variables and "
            f"then the targets: {[axis.name for axis in axes]}."
        )
    matrix = values.reshape(math.prod(shape[: len(given)]), -1)
    stated = np.where(np.isnan(matrix), 0.0, matrix) if partial else matrix
    if not (stated.min() >= 0 and stated.max() < math.inf):
        cell = int(np.argmin((stated >= 0) & (stated < math.inf)))
        raise ModelError(
            f"{where}: the entry for {_describe(axes, cell)} is {values.flat[cell]}. Use a probability from 0 to 1."
        )
    totals = stated.sum(axis=1)
    if partial:
        totals[np.isnan(matrix).any(axis=1) & (totals < 1)] = 1.0
    misses = np.abs(totals - 1)
    worst = misses.max()
    if worst > ROW_TOLERANCE + 1e-9:
        row = int(misses.argmax())
        which = f"the row for {_describe(given, row)} sums" if given else "the probabilities sum"
        advice = "Normalise over the targets, which are the last axes." if given and not partial else "Scale them."
        raise ModelError(f"{where}: {which} to {totals[row]:.6g}, not 1. {advice}")
    if worst > ROUNDING:
        matrix /= np.where(misses > ROUNDING, totals, 1.0)[:, None]
    return frozen(values)


def _describe(axes: Sequence[Variable], cell: int) -> str:
    position = np.unravel_index(cell, [axis.size for axis in axes])
    return ", ".join(f"{axis.name}={axis.states[i]!r}" for axis, i in zip(axes, position, strict=True))
