"""Disputes that cost nothing, because the compromise made their rows rare or impossible."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from pdg_bridge._model.arc import Arc, rows
from pdg_bridge._model.arrays import Floats, marginal
from pdg_bridge._model.names import Name
from pdg_bridge._model.pdg import PDG
from pdg_bridge._reports.contents import TIE_DIGITS, AvoidedRow, rank
from pdg_bridge._reports.families import Family, joint_states
from pdg_bridge._reports.source_networks import SourceNetworks

RARE = 0.25  # a row is avoided when it keeps no more than this part of the probability that the sources give it
GAP = 0.005  # tables that are closer than this agree to two decimals, which is all that most sources state
NEGLIGIBLE = 1e-6  # a row that a source already makes this rare is often filled with arbitrary numbers


class _Contrast(NamedTuple):
    """What an arc and a rival say of their common targets, as matrices with a row for each of the arc's rows."""

    arc: int
    rival: int
    targets: tuple[Name, ...]
    stated: Floats
    rival_stated: Floats

    def gaps(self) -> Floats:
        return np.nan_to_num(np.abs(self.stated - self.rival_stated)).round(TIE_DIGITS)


def avoided_rows(pdg: PDG, families: Mapping[int, Family], networks: SourceNetworks) -> list[AvoidedRow]:
    """Return the avoided rows, with the most at stake first: the gap times the probability that the row lost.

    A row's expected probability is the least that any source's own network gives it, so that a row which one source
    already holds to be rare does not count.
    """
    contrasts = [contrast for contrast in _contrasts(families) if contrast.gaps().max() >= GAP]
    scopes = list(dict.fromkeys(families[contrast.arc].arc.given for contrast in contrasts))
    stated = dict(zip(scopes, networks.joints(scopes), strict=True))
    found = []
    for contrast in contrasts:
        (arc, _, reached), rival = families[contrast.arc], families[contrast.rival].arc
        expected = np.min(stated[arc.given], axis=0).ravel()
        gaps = contrast.gaps()
        avoided = np.flatnonzero((gaps.max(axis=1) >= GAP) & (expected > NEGLIGIBLE) & (reached <= RARE * expected))
        if avoided.size:
            events, conditions = joint_states(pdg, contrast.targets), joint_states(pdg, arc.given)
            found += [
                AvoidedRow(
                    *(contrast.arc, arc.source, events[column], conditions[row], float(contrast.stated[row, column])),
                    *(contrast.rival, rival.source, float(contrast.rival_stated[row, column])),
                    *(float(expected[row]), float(reached[row])),
                )
                for row, column in zip(avoided, gaps[avoided].argmax(axis=1), strict=True)
            ]
    return sorted(found, key=lambda row: rank(stake(row)))


def stake(row: AvoidedRow) -> float:
    """Return how much an avoided row hides: the gap between the tables, times the probability that the row lost."""
    return abs(row.stated - row.rival_stated) * (row.expected - row.row_probability)


def _contrasts(families: Mapping[int, Family]) -> Iterator[_Contrast]:
    """Compare each conditional table with every other that shares a target, and those with equal parents once."""
    into = defaultdict(list)
    for position, family in families.items():
        for name in family.arc.targets:
            into[name].append(position)
    tables = {position: _completed(family.arc) for position, family in families.items()}
    for position, (arc, _, _) in families.items():
        for other in dict.fromkeys(i for name in arc.targets for i in into[name]) if arc.given else ():
            rival = families[other].arc
            if other > position or set(rival.given) != set(arc.given):
                targets = tuple(name for name in arc.targets if name in rival.targets)
                ours = marginal(tables[position], arc.variables, arc.given + targets)
                theirs = marginal(tables[other], rival.variables, rival.given + targets)
                nearest = _nearest(ours, arc.given, theirs, rival.given)
                count = math.prod(ours.shape[: len(arc.given)])
                yield _Contrast(position, other, targets, ours.reshape(count, -1), nearest.reshape(count, -1))


def _nearest(ours: Floats, given: tuple[Name, ...], theirs: Floats, their_given: tuple[Name, ...]) -> Floats:
    """Return, for each of our entries, the nearest probability that the rival allows in that row.

    Parents that only the rival has may be distributed in any way, so it allows the whole range of its entries over
    their states. Where it is silent for one of them, the result is NaN.
    """
    extra = [axis for axis, name in enumerate(their_given) if name not in given]
    shared = [their_given.index(name) for name in given if name in their_given]
    arranged = theirs.transpose([*extra, *shared, *range(len(their_given), theirs.ndim)])
    shape = [1 if axis < len(given) and given[axis] not in their_given else n for axis, n in enumerate(ours.shape)]
    choices = arranged.reshape([-1, *shape])
    return np.clip(ours, choices.min(axis=0), choices.max(axis=0))


def _completed(arc: Arc) -> Floats:
    """Return the table, with the entry that the others imply filled in wherever a row lacks just one."""
    table = rows(arc)
    unstated = np.isnan(table)
    implied = unstated & (unstated.sum(axis=1, keepdims=True) == 1)
    return np.where(implied, 1 - np.nansum(table, axis=1, keepdims=True), table).reshape(arc.table.shape)
