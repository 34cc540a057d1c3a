"""Explaining an infinite inconsistency by a few zeros and hard rows that together forbid everything."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pdg_bridge._model.arc import Arc, rows
from pdg_bridge._model.display import Block
from pdg_bridge._model.names import Name
from pdg_bridge._model.pdg import PDG
from pdg_bridge._model.statement import Statement, arc_name, stated_text, zeros
from pdg_bridge._model.wording import States, entry_name, source_name
from pdg_bridge._reports.contents import Contents
from pdg_bridge._reports.section import Section, grid, grouped
from pdg_bridge._reports.study import Study
from pdg_bridge._solution import reconcilable
from pdg_bridge._solution.irreducible import irreducible

CHECKS = 2000  # in each search; enough for a cause of some hundreds of items, which is more than anyone reads


class Cause(NamedTuple):
    """A zero, or an entry of a hard row, that takes part in an infinite inconsistency."""

    arc: int
    source: Name
    event: States
    given: States
    stated: float  # NaN for a range


class _Rule(NamedTuple):
    """One zero of a table; with no column, one row of a hard table; with neither, a whole belief about an event."""

    arc: int
    row: int | None = None
    column: int | None = None


def _find(study: Study) -> list[Cause]:
    """Find an irreducible set of arcs that cannot be reconciled, and then an irreducible set of their rules."""

    def clash(chosen: list[Arc]) -> bool:
        part = PDG()
        part._variables = {name: study.solution.variables[name] for arc in chosen for name in arc.variables}
        part._arcs = chosen
        return not reconcilable(part, study.solution._memory_limit)

    # Alpha has no bearing on a clash, and a full table with alpha = 1 can be peeled, which keeps each check small.
    arcs = {i: replace(study.arcs[i], alpha=float(not study.arcs[i].is_partial)) for i in study.weighed}
    binding = [i for i, arc in arcs.items() if arc.is_hard or zeros(arc).any()]
    culprits, all_arcs_needed = irreducible(binding, lambda chosen: clash([arcs[i] for i in chosen]), CHECKS)
    # The search prefers earlier items, and a zero is easier to read than a row.
    rules = sorted((rule for i in culprits for rule in _rules(i, arcs[i])), key=lambda rule: rule.column is None)
    needed, all_rules_needed = irreducible(rules, lambda chosen: clash(_enforcing(arcs, chosen)), CHECKS)
    if not (all_arcs_needed and all_rules_needed):
        study.note("The search was cut short: these entries clash, but fewer of them may clash too.")
    statements = {i: Statement(arcs[i], study.pdg.variables) for i in culprits}
    count = Counter(rule.arc for rule in needed)
    # An arc that needs few of its rules is the easiest to revise, so it comes first.
    needed.sort(key=lambda rule: (count[rule.arc], rule.arc, rule.row or 0))
    return [
        Cause(rule.arc, arcs[rule.arc].source, *said) for rule in needed for said in _said(statements[rule.arc], rule)
    ]


def _rules(position: int, arc: Arc) -> Iterator[_Rule]:
    if arc.condition is not None:
        yield _Rule(position)
        return
    yield from (_Rule(position, *cell) for cell in np.argwhere(zeros(arc).reshape(rows(arc).shape)).tolist())
    if arc.is_hard:
        yield from (_Rule(position, row) for row in np.flatnonzero(~np.isnan(rows(arc)).all(axis=1)).tolist())


def _said(statement: Statement, rule: _Rule) -> list[tuple[States, States, float]]:
    arc, width = statement.arc, rows(statement.arc).shape[1]
    if rule.row is not None and rule.column is not None:
        return [statement.zero(rule.row * width + rule.column)]
    chosen = statement.stated if rule.row is None else statement.stated & (statement.first_cell // width == rule.row)
    numbers = statement.p * (math.nan if arc.between else 1.0)
    return [(*statement.of_entry(entry), float(numbers[entry])) for entry in np.flatnonzero(chosen).tolist()]


def _enforcing(arcs: Mapping[int, Arc], rules: Iterable[_Rule]) -> list[Arc]:
    """Return arcs that enforce these rules and nothing else."""
    found, forbidden, hard_rows = [], defaultdict(list), defaultdict(list)
    for i, row, column in rules:
        if row is None:
            found.append(arcs[i])
        elif column is None:
            hard_rows[i].append(row)
        else:
            forbidden[i].append((row, column))
    for i, cells in forbidden.items():
        allowed = np.ones(rows(arcs[i]).shape)
        allowed[tuple(np.transpose(cells))] = 0.0
        table = allowed / allowed.sum(axis=1, keepdims=True)
        found.append(replace(arcs[i], table=table.reshape(arcs[i].table.shape), beta=1.0, blank=None))
    for i, chosen in hard_rows.items():
        table = np.full(rows(arcs[i]).shape, math.nan)
        table[chosen] = rows(arcs[i])[chosen]
        blank = arcs[i].blank if arcs[i].is_partial else None
        found.append(replace(arcs[i], table=table.reshape(arcs[i].table.shape), alpha=0.0, blank=blank))
    return found


def _show(contents: Contents, most: int) -> list[Block]:
    def table_line(causes: list[Cause]) -> list[str]:
        return [f"{len(causes):,}", source_name(causes[0].source), arc_name(contents.arcs[causes[0].arc])]

    def line(cause: Cause) -> list[str]:
        stated = stated_text(contents.arcs[cause.arc], cause.stated)
        return [stated, source_name(cause.source), entry_name(cause.event, cause.given)]

    causes = contents["causes"]
    tables = grouped(causes, lambda cause: cause.arc) if len(causes) > most else []
    return [
        Block(
            "Tables that cannot all hold",
            grid(["entries"], ["source", "table"], tables, table_line, most),
            "How many entries of each table take part.",
        ),
        Block(
            "Entries that cannot all hold",
            grid(["stated"], ["source", "entry"], causes, line, most),
            "Each entry is a zero, or belongs to a row of a hard table.",
        ),
    ]


# A part of a cause explains little, so more of it is shown.
SECTION = Section(
    key="causes", place=10, record=Cause, find=_find, show=_show, text_lines=12, html_lines=50, when_infinite=True
)
