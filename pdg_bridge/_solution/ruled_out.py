"""Finding the cases that a compromise at 0+ rules out although no source has a zero for them."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pdg_bridge._inference.distribution import Distribution
from pdg_bridge._inference.factors import normalise
from pdg_bridge._inference.network import Trend
from pdg_bridge._model.arc import Arc
from pdg_bridge._model.arrays import Bools, Floats, log
from pdg_bridge._model.names import Name
from pdg_bridge._model.statement import own_table, zeros
from pdg_bridge._model.wording import States, percentage, states

_Factor = tuple[tuple[int, ...], Floats]

_LEAST_SHARE = 1e-11  # below this, the ratio of two sums is 1 to rounding
_CONIC_ZERO, _CONIC_LEAST_SHARE = 1e-7, 1e-4  # a conic solver has no trend, and leaves this much on what it rules out


class RuledOut(NamedTuple):
    """How much of what the sources expect is ruled out, and a part of it that is easy to name."""

    share: float
    example: States

    def message(self, *, hard: bool) -> str:
        """Say what is wrong, and what to do instead."""
        example = f", such as those with {', '.join(states(self.example))}" if self.example else ""
        return (
            f"At gamma='0+' the compromise gives probability 0 to cases that every source allows{example}. They are "
            f"{percentage(self.share)} of the cases that the sources expect. To predict or to export, solve with "
            "gamma=1, or use revise to keep one source's graph. report() lists the disputes that 0+ avoided."
            + " What hard beliefs rule out between them stays out at any gamma."
            * hard
        )


def vanishing(now: Floats, earlier: Floats, trend: Trend | None) -> Bools:
    """Mark the probabilities that are 0, or are on their way there as gamma falls to 0+."""
    return (now == 0) | (trend.falling(log(now), log(earlier)) if trend else False)


def find_ruled_out(
    compromise: Distribution, core: Sequence[Arc], families: Sequence[tuple[Name, ...]] | None, *, conic: bool
) -> RuledOut | None:
    """Return what the compromise rules out or, given `families`, what its closest network on them does.

    The share is among the cases that all the sources allow, weighted by the first table for each variable.
    """
    numbers, axes, limit = compromise._numbers, compromise._axes, compromise._memory_limit
    in_core = {numbers[name] for arc in core for name in arc.variables}
    trend = compromise._trend
    tables = zip(
        compromise._network.conditionals, (trend.earlier if trend else compromise._network).conditionals, strict=True
    )
    gone = [
        (now.given + now.targets, now.table < _CONIC_ZERO if conic else vanishing(now.table, before.table, trend))
        for now, before in tables
        if now.targets[0] in in_core
    ]
    if not any(mask.any() for _, mask in gone):
        return None
    # With the cliques among its factors, the product gets a tree no larger than the solve's.
    allowed = [*_expected(core, numbers), *((scope, np.ones(mask.shape)) for scope, mask in gone)]
    if families is not None:
        families = [family for family in families if numbers[family[-1]] in in_core]
        masks = _gone_cells(compromise, families, conic)
        in_reached_rows = (mask & ~mask.all(axis=-1, keepdims=True) for mask in masks)
        gone = [
            (tuple(map(numbers.__getitem__, f)), m) for f, m in zip(families, in_reached_rows, strict=True) if m.any()
        ]
    expected, log_all = normalise(axes, allowed, limit)
    log_kept = normalise(axes, [*allowed, *((scope, np.where(mask, 0.0, 1.0)) for scope, mask in gone)], limit)[1]
    share = -math.expm1(log_kept - log_all)
    if share < (_CONIC_LEAST_SHARE if conic else _LEAST_SHARE):
        return None
    scopes = families or list(dict.fromkeys(scope for arc in core for scope in (arc.given, arc.variables) if scope))
    sources = Distribution(expected, variables=axes, memory_limit=limit)
    lost = [
        joint * mask
        for joint, mask in zip(sources._joints(scopes), _gone_cells(compromise, scopes, conic), strict=True)
    ]
    scope, worst = max(zip(scopes, lost, strict=True), key=lambda pair: round(pair[1].max(), 12))
    cell = np.unravel_index(worst.argmax(), worst.shape)
    example = {name: compromise.variables[name].states[i] for name, i in zip(scope, cell, strict=True)}
    return RuledOut(share, example if worst.any() else {})


def _gone_cells(compromise: Distribution, scopes: Sequence[tuple[Name, ...]], conic: bool) -> list[Bools]:
    joints, trend = compromise._joints(scopes), compromise._trend
    earlier = compromise._joints(scopes, earlier=True) if trend else joints
    return [
        now < _CONIC_ZERO if conic else vanishing(now, then, trend) for now, then in zip(joints, earlier, strict=True)
    ]


def _expected(arcs: Sequence[Arc], numbers: dict[Name, int]) -> list[_Factor]:
    """Return factors that are zero just where some source's table is, and otherwise follow each variable's first."""
    explained: set[Name] = set()
    factors = []
    for arc in arcs:
        weights = np.ones(arc.table.shape)
        if arc.alpha and explained.isdisjoint(arc.targets):
            explained.update(arc.targets)
            weights = np.where((table := own_table(arc)) > 0, table, 1 / table.shape[-1])
        factors.append((tuple(numbers[name] for name in arc.variables), weights * ~(zeros(arc) & (arc.beta > 0))))
    return factors
