"""Explaining an infinite inconsistency by a few zeros and hard rows that together forbid everything."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple, TypeVar

import numpy as np

from pdg_bridge._model.arc import Arc, entries, rows
from pdg_bridge._model.arrays import Bools
from pdg_bridge._model.pdg import PDG
from pdg_bridge._reports.contents import Cause, Contents
from pdg_bridge._reports.families import joint_states
from pdg_bridge._reports.subsets import restricted
from pdg_bridge._solution import reconcilable

CHECKS = 2000  # in each search; enough for a cause of some hundreds of items, which is more than anyone reads

_Item = TypeVar("_Item")


class _Rule(NamedTuple):
    """One zero of an arc's table or, with no column, one whole row of a hard arc."""

    arc: int
    row: int
    column: int | None


def explain_infinity(pdg: PDG, core: Collection[int]) -> Contents:
    """Find an irreducible set of arcs that cannot be reconciled, and then an irreducible set of their rules."""
    # Alpha has no bearing on a clash, and a full table with alpha = 1 can be peeled, which keeps each check small.
    arcs = {i: replace(arc, alpha=float(not arc.is_partial)) for i, arc in enumerate(pdg.arcs) if i in core}
    binding = [i for i, arc in arcs.items() if arc.is_hard or (arc.beta > 0 and _zeros(arc).any())]
    culprits, all_arcs_needed = irreducible(binding, lambda chosen: _clash(pdg, [arcs[i] for i in chosen]))
    # The search prefers earlier items, and a zero is easier to read than a row.
    rules = [_Rule(i, row, column) for i in culprits for row, column in np.argwhere(_zeros(arcs[i])).tolist()]
    for i in culprits:
        if arcs[i].is_hard:
            rules += [_Rule(i, row, None) for row in np.flatnonzero(~np.isnan(rows(arcs[i])).all(axis=1)).tolist()]
    needed, all_rules_needed = irreducible(rules, lambda chosen: _clash(pdg, _enforcing(arcs, chosen)))

    states = {i: (joint_states(pdg, arcs[i].targets), joint_states(pdg, arcs[i].given)) for i in culprits}
    causes, count = [], Counter(rule.arc for rule in needed)
    # An arc that needs few of its rules is the easiest to revise, so it comes first.
    for i, row, column in sorted(needed, key=lambda rule: (count[rule.arc], rule.arc, rule.row)):
        (events, conditions), stated = states[i], rows(arcs[i])[row]
        cells = {column: 0.0} if column is not None else {j: p for j, p in enumerate(stated.tolist()) if p == p}
        causes += [Cause(i, arcs[i].source, events[j], conditions[row], p) for j, p in cells.items()]
    complete = all_arcs_needed and all_rules_needed
    notes = [] if complete else ["The search was cut short: these entries clash, but fewer of them may clash too."]
    return Contents(causes=causes, notes=notes)


def irreducible(items: list[_Item], clash: Callable[[list[_Item]], bool]) -> tuple[list[_Item], bool]:
    """Shrink a list that clashes, and say whether every item that remains is known to be needed.

    This is Junker's QuickXplain: k needed items among n take about 2k log(n/k) checks, and the depth is log n.
    """
    checks = 0

    def needed(kept: list[_Item], candidates: list[_Item], kept_grew: bool) -> list[_Item]:
        nonlocal checks
        if kept_grew:
            checks += 1
            if checks > CHECKS:
                return candidates
            if clash(kept):
                return []
        if len(candidates) <= 1:
            return candidates
        early, late = candidates[: len(candidates) // 2], candidates[len(candidates) // 2 :]
        from_late = needed(kept + early, late, True)
        return needed(kept + from_late, early, bool(from_late)) + from_late

    return needed([], items, False), checks <= CHECKS


def _zeros(arc: Arc) -> Bools:
    """Mark the cells that an arc forbids, including unstated ones for which its row leaves nothing."""
    of_cell, p, _ = entries(arc)
    return (p[of_cell] == 0).reshape(rows(arc).shape)


def _enforcing(arcs: Mapping[int, Arc], rules: Iterable[_Rule]) -> list[Arc]:
    """Return arcs that enforce these rules and nothing else."""
    zeros, hard_rows = defaultdict(list), defaultdict(list)
    for i, row, column in rules:
        if column is None:
            hard_rows[i].append(row)
        else:
            zeros[i].append((row, column))
    found = []
    for i, cells in zeros.items():
        allowed = np.ones(rows(arcs[i]).shape)
        allowed[tuple(np.transpose(cells))] = 0.0
        table = allowed / allowed.sum(axis=1, keepdims=True)
        found.append(replace(arcs[i], table=table.reshape(arcs[i].table.shape), beta=1.0))
    for i, chosen in hard_rows.items():
        table = np.full(rows(arcs[i]).shape, math.nan)
        table[chosen] = rows(arcs[i])[chosen]
        found.append(replace(arcs[i], table=table.reshape(arcs[i].table.shape), alpha=0.0))
    return found


def _clash(pdg: PDG, arcs: list[Arc]) -> bool:
    return not reconcilable(restricted(pdg, (name for arc in arcs for name in arc.variables), arcs))
