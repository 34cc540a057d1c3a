"""Lifting the zeros that would let one source veto a state for all."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Real

import numpy as np

from pdg_bridge._errors import ModelError
from pdg_bridge._model.arc import ROUNDING, Arc, entries, rows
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
        arc if arc.is_hard or not shares.get(arc.source) else _lifted(arc, shares[arc.source], _allowed(arc, hard))
        for arc in arcs
    )


def _lifted(arc: Arc, share: float, allowed: Bools) -> Arc:
    if arc.about is not None:
        return _lifted_event(arc, share, allowed.reshape(arc.table.shape))
    table = rows(arc)
    nothing_left = np.nansum(table, axis=1, keepdims=True) >= 1 - ROUNDING
    vetoes = (((table == 0) | (np.isnan(table) & nothing_left)) & allowed).any(axis=1)
    uniform = allowed[vetoes] / allowed[vetoes].sum(axis=1, keepdims=True)
    lifted = table.copy()
    lifted[vetoes] = (1 - share) * table[vetoes] + share * uniform
    return replace(arc, table=frozen(lifted.reshape(arc.table.shape)))


def _lifted_event(arc: Arc, share: float, allowed: Bools) -> Arc:
    """A range vetoes nothing. An event's part of the uniform row is its part of the allowed cells."""
    assert arc.about is not None
    if arc.probability is None or 0 < arc.probability < 1 or not allowed.any():
        return arc
    uniform = (allowed & arc.about.mask(arc.variables)).sum() / allowed.sum()
    return replace(arc, probability=(1 - share) * arc.probability + share * float(uniform))


def _allowed(arc: Arc, hard: Sequence[Arc]) -> Bools:
    """Return, as rows, the cells that the arc speaks of and that its source's hard arcs leave open."""
    allowed = np.ones(arc.table.shape, dtype=bool) if arc.blank is None else ~arc.blank
    axes = list(range(allowed.ndim))
    for other in hard:
        if other.source == arc.source and set(other.variables) <= set(arc.variables):
            allowed = np.einsum(allowed, axes, _open(other), list(map(arc.variables.index, other.variables)), axes)
    if arc.condition is not None:
        inside = arc.condition.mask(arc.variables)
        if arc.about is None:  # the rows that the condition joins must stay equal
            allowed = np.asarray((allowed & inside).any(axis=tuple(range(len(arc.given))), keepdims=True))
        allowed = np.broadcast_to(allowed & inside, arc.table.shape)
    return allowed.reshape(rows(arc).shape)


def _open(hard: Arc) -> Bools:
    if hard.about is None:
        return hard.table != 0
    of_cell, p, _ = entries(hard)
    return (p[of_cell] > 0).reshape(hard.table.shape)
