"""Pooling arcs that have the same ends into the terms that a solver sees."""

import functools
import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from pdg_bridge._model.arc import Arc
from pdg_bridge._model.arrays import Floats, marginal
from pdg_bridge._model.names import Name
from pdg_bridge._model.score import FEASIBILITY

_SAME_TABLE = 1e-13  # relative difference that rounding explains


class Term(NamedTuple):
    """Arcs with the same ends, as one arc whose weights are their sums.

    Soft tables pool geometrically, weighted by beta. That is exact, because sum_a beta_a KL(mu || p_a) is
    beta KL(mu || p) for the pooled p, whose rows sum to less than 1 where the tables differ. Hard tables pool to
    zero on the rows where they differ.
    """

    given: tuple[int, ...]
    targets: tuple[int, ...]
    table: Floats  # NaN where a partial belief is silent
    alpha: float
    beta: float
    arcs: tuple[int, ...]  # positions in the PDG; the first sets the order of the axes
    conditional: bool  # whether the table is complete and its rows sum to 1

    @property
    def scope(self) -> tuple[int, ...]:
        """The variables in the order of the table's axes."""
        return self.given + self.targets


def pool(arcs: Sequence[Arc], number: Mapping[Name, int]) -> list[Term]:
    """Return the terms of some arcs. Arcs with no weight are left out, and partial beliefs stay apart."""
    parallel: dict[object, list[int]] = {}
    for position, arc in enumerate(arcs):
        if arc.alpha or arc.beta:
            partial = not arc.alpha and arc.is_partial
            ends: object = position if partial else (frozenset(arc.given), frozenset(arc.targets))
            parallel.setdefault(ends, []).append(position)
    terms = []
    for ends, positions in parallel.items():
        for members, table, alpha, beta, conditional in _pools(arcs, positions):
            first = arcs[members[0]]
            given, targets = tuple([number[name] for name in first.given]), tuple([number[n] for n in first.targets])
            terms.append(Term(given, targets, table, alpha, beta, members, conditional and isinstance(ends, tuple)))
    return terms


def _pools(arcs: Sequence[Arc], positions: list[int]) -> list[tuple[tuple[int, ...], Floats, float, float, bool]]:
    """Return (arcs, table, alpha, beta, conditional) for one pool, or for a hard pool and a soft one."""
    first = arcs[positions[0]]
    if len(positions) == 1 and first.beta:
        return [(tuple(positions), first.table, first.alpha, first.beta, True)]
    alpha = math.fsum(arcs[i].alpha for i in positions)
    believed = [i for i in positions if arcs[i].beta]
    if not believed:
        return [(tuple(positions), np.ones_like(first.table), alpha, 0.0, False)]
    unbelieved = [i for i in positions if not arcs[i].beta]
    tables = _aligned(arcs, believed)
    if all(_same(table, tables[0]) for table in tables[1:]):
        return [((*believed, *unbelieved), tables[0], alpha, sum(arcs[i].beta for i in believed), True)]

    pools = []
    if hard := [i for i in believed if arcs[i].is_hard]:
        tables = _aligned(arcs, hard)
        target_axes = tuple(range(len(first.given), first.table.ndim))
        agreed = np.ptp(tables, axis=0).max(axis=target_axes, keepdims=True) <= FEASIBILITY
        pools.append(((*hard, *unbelieved), np.where(agreed, tables[0], 0.0), alpha, math.inf, False))
        alpha, unbelieved = 0.0, []
    if soft := [i for i in believed if not arcs[i].is_hard]:
        beta = math.fsum(arcs[i].beta for i in soft)
        powers = [table ** (arcs[i].beta / beta) for i, table in zip(soft, _aligned(arcs, soft), strict=True)]
        pools.append(((*soft, *unbelieved), functools.reduce(np.multiply, powers), alpha, beta, False))
    return pools


def _same(a: Floats, b: Floats) -> bool:
    """Most rivals differ in their first entry, which is far quicker to test than all of them."""
    return math.isclose(a.item(0), b.item(0), rel_tol=_SAME_TABLE) and bool((np.abs(a - b) <= _SAME_TABLE * a).all())


def _aligned(arcs: Sequence[Arc], positions: list[int]) -> list[Floats]:
    axes = arcs[positions[0]].variables
    return [
        arcs[i].table if arcs[i].variables == axes else marginal(arcs[i].table, arcs[i].variables, axes)
        for i in positions
    ]
