"""Lifting the zeros that would let one source veto a state for all."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Real

import numpy as np

from pdg_bridge._errors import ModelError
from pdg_bridge._model.arc import ROUNDING, Arc, rows
from pdg_bridge._model.arrays import Bools, frozen


def checked_smoothing(value: object, what: str) -> float:
    """Return the share of a row that smoothing spreads evenly. `what` opens any error."""
    if isinstance(value, Real) and not isinstance(value, bool) and 0 <= float(value) < 1:
        return float(value)
    raise ModelError(f"{what} is {value!r}. It must be at least 0 and below 1, such as 0.001.")


def smoothed(arcs: Sequence[Arc], shares: Mapping[object, float]) -> tuple[Arc, ...]:
    """Replace each row p that holds a zero by (1 - share) p + share * uniform, with the share of the arc's source.

    Hard arcs keep their zeros, and a cell that a hard arc of the same source forbids gets nothing.
    """
    hard = [arc for arc in arcs if arc.is_hard]
    return tuple(
        arc if arc.is_hard or not shares[arc.source] else _lifted(arc, shares[arc.source], _allowed(arc, hard))
        for arc in arcs
    )


def _lifted(arc: Arc, share: float, allowed: Bools) -> Arc:
    table = rows(arc)
    nothing_left = np.nansum(table, axis=1, keepdims=True) >= 1 - ROUNDING
    vetoes = (((table == 0) | (np.isnan(table) & nothing_left)) & allowed).any(axis=1)
    uniform = allowed[vetoes] / allowed[vetoes].sum(axis=1, keepdims=True)
    lifted = table.copy()
    lifted[vetoes] = (1 - share) * table[vetoes] + share * uniform
    return replace(arc, table=frozen(lifted.reshape(arc.table.shape)))


def _allowed(arc: Arc, hard: Sequence[Arc]) -> Bools:
    """Return, in the shape of the arc's rows, the cells that its source's hard arcs leave open."""
    allowed = np.ones(arc.table.shape, dtype=bool)
    axes = list(range(allowed.ndim))
    for other in hard:
        if other.source == arc.source and set(other.variables) <= set(arc.variables):
            allowed = np.einsum(allowed, axes, other.table != 0, list(map(arc.variables.index, other.variables)), axes)
    return allowed.reshape(rows(arc).shape)
