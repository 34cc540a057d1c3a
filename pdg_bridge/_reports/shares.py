"""Splitting OInc by source, arc and row, and ranking the stated entries by how much revising them would help."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from pdg_bridge._model.arc import entries, rows
from pdg_bridge._model.arrays import Floats, log
from pdg_bridge._model.names import Name
from pdg_bridge._model.pdg import PDG
from pdg_bridge._model.score import divergence_terms, entry_masses
from pdg_bridge._reports.contents import TIE_DIGITS, ArcShare, Entry, RowShare, SourceShare, rank
from pdg_bridge._reports.families import Family, joint_states
from pdg_bridge._solution import Solution


def row_shares(pdg: PDG, families: Mapping[int, Family]) -> list[RowShare]:
    """Return a record for each stated row of the families, with the largest share first."""
    found = []
    for position, family in families.items():
        arc = family.arc
        stated, compromise = rows(arc), family.conditional()
        events, conditions = joint_states(pdg, arc.targets), joint_states(pdg, arc.given)
        furthest = np.where(np.isnan(stated), -1, np.nan_to_num(np.abs(compromise - stated)).round(TIE_DIGITS)).argmax(
            axis=1
        )
        cells = np.arange(len(stated)), furthest
        numbers = np.column_stack([stated[cells], compromise[cells], family.row_probability, _row_terms(family)])
        found += [
            RowShare(position, arc.source, events[column], condition, *values)
            for column, condition, values in zip(furthest, conditions, numbers.tolist(), strict=True)
            if not math.isnan(values[0])
        ]
    return sorted(found, key=lambda row: rank(row.share))


def arc_shares(pdg: PDG, shares: Sequence[RowShare]) -> list[ArcShare]:
    """Return a record for every arc, with the largest share first."""
    totals = [0.0] * len(pdg.arcs)
    for row in shares:
        totals[row.arc] += row.share
    found = [ArcShare(i, arc.source, arc.targets, arc.given, arc.beta, totals[i]) for i, arc in enumerate(pdg.arcs)]
    return sorted(found, key=lambda arc: rank(arc.share))


def source_shares(pdg: PDG, shares: Sequence[ArcShare]) -> list[SourceShare]:
    """Return a record for every source, with the largest share first."""
    totals: dict[Name, float] = dict.fromkeys(pdg.sources, 0.0)
    for arc in shares:
        totals[arc.source] += arc.share
    return sorted((SourceShare(*total) for total in totals.items()), key=lambda source: rank(source.share))


def ranked_entries(solution: Solution, families: Mapping[int, Family]) -> list[Entry]:
    """Return a record for each stated entry of the families, with the steepest slope first."""
    if not families:
        return []
    pdg, gradients = solution.pdg, solution.gradients()
    found = []
    for position, family in families.items():
        arc = family.arc
        events, conditions = joint_states(pdg, arc.targets), joint_states(pdg, arc.given)
        stated = rows(arc)
        cells = np.nonzero(~np.isnan(stated))
        slopes = gradients[position].logits.reshape(stated.shape)
        numbers = np.column_stack([stated[cells], family.conditional()[cells], slopes[cells]])
        found += [
            Entry(position, arc.source, events[column], conditions[row], *values)
            for row, column, values in zip(*cells, numbers.tolist(), strict=True)
        ]
    return sorted(found, key=lambda entry: rank(abs(entry.slope)))


def _row_terms(family: Family) -> Floats:
    """Return beta mu(s) KL(mu(T|s) || p(T|s)) for each row s. A hard arc is met, and so adds nothing."""
    arc = family.arc
    terms = np.zeros(len(family.joint))
    if not arc.is_hard:
        mass, row_mass, p = entry_masses(arc, family.joint)
        sizes = entries(arc).row_sizes
        by_row = np.add.reduceat(divergence_terms(mass, row_mass, log(p)), np.cumsum(sizes) - sizes)
        stated = ~np.isnan(rows(arc)).all(axis=1)
        terms[stated] = arc.beta * np.maximum(by_row[: stated.sum()], 0.0)
    return terms
