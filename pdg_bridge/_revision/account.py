"""The account of a revision: which rows changed, what moved them, and how near each statement came to holding."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pdg_bridge._model.arc import Arc
from pdg_bridge._model.arrays import Floats, Ints
from pdg_bridge._model.comparison import Comparison
from pdg_bridge._model.names import Name
from pdg_bridge._revision.conditionals import Reading
from pdg_bridge._revision.costs import SIGNS
from pdg_bridge._revision.fitting import Fit
from pdg_bridge._revision.host import joints
from pdg_bridge._revision.objective import Objective
from pdg_bridge._revision.records import ChangedRow, Influence, StatementFit

DATA = "data"  # the source that the cases are shown as
_CHANGED = 1e-6  # a row that moved by less is not listed
_INFLUENCES = 3  # the most that are listed for one row
_LEAST_SHARE = 0.02
_SEPARATE = 100  # past this many beliefs, influences are given by source, since each costs two passes
_GAP, _NATS = 0.01, 0.5  # a soft statement is met if it is within this probability, and costs no more than this


class _Piece(NamedTuple):
    """Some knowledge whose influence is measured as one."""

    source: Name
    text: str
    statements: list[int]


def changed_rows(objective: Objective, fit: Fit, authors: dict[int, int]) -> tuple[list[ChangedRow], list[Influence]]:
    """Return the rows that moved, the furthest first, and the knowledge that moved each."""
    host, after = objective.host, fit.point.tables
    moves = after - host.before
    change = host.row_sums(np.abs(moves)) / 2
    rows = np.flatnonzero(change > _CHANGED)
    rows = rows[np.argsort(-change[rows], kind="stable")]
    pieces = [*_pieces(objective), _Piece(DATA, "cases", [])]
    best, gains, total = np.zeros((0, len(rows)), dtype=np.int64), np.zeros((0, len(rows))), np.zeros(len(rows))
    for number, gain in enumerate(_gains(objective, fit, pieces[:-1], authors) if len(rows) else ()):
        total += np.maximum(gain[rows], 0.0)
        best, gains = np.vstack([best, np.full(len(rows), number)]), np.vstack([gains, gain[rows]])
        order = np.argsort(-gains, axis=0, kind="stable")[:_INFLUENCES]
        best, gains = np.take_along_axis(best, order, 0), np.take_along_axis(gains, order, 0)
    shares = gains / np.where(total > 0, total, math.inf)

    changes, influences, ends = [], [], np.append(host.row_starts, len(after))
    for row, numbers, parts in zip(rows.tolist(), best.T.tolist(), shares.T.tolist(), strict=True):
        entry = int(ends[row] + np.abs(moves[ends[row] : ends[row + 1]]).round(12).argmax())
        variable, state, given = host.locate(entry)
        movers = [
            (pieces[number], share) for number, share in zip(numbers, parts, strict=True) if share >= _LEAST_SHARE
        ]
        influences += [Influence(variable, given, piece.source, piece.text, share) for piece, share in movers]
        values = map(float, (host.before[entry], after[entry], change[row]))
        cases = float(host.row_cases[row]) if host.has_count else math.nan
        sources = tuple(dict.fromkeys(piece.source for piece, _ in movers))
        changes.append(ChangedRow(variable, given, state, *values, cases, sources))  # type: ignore[call-arg, arg-type]
    return changes, influences


def statement_fits(objective: Objective, fit: Fit) -> list[StatementFit]:
    """Return how each statement stands, the costliest first. A table is shown by the worst entry of its worst row."""
    conditionals, log_q = objective.conditionals, fit.point.log_q
    cost, nearest, _ = objective.costs.soft(log_q)
    ruled_out = {each.statement for each in objective.costs.ruled_out}
    found = []
    for number, statement in enumerate(objective.statements):
        if statement.kind == "host":
            break
        origin, span = statement.origin, slice(*conditionals.starts[number : number + 2])
        q, starts = np.exp(log_q[span]), np.cumsum(statement.row_sizes) - statement.row_sizes
        possible, entry, worst = objective.first.possible[span], 0, float(cost[span].sum())
        values = [np.where(possible, np.exp(logs[span]), 0.0) for logs in (objective.first.log_q, log_q)]
        if not len(q):
            continue
        if isinstance(origin, Comparison):
            (before, after), low, high = (_ratio(origin, each) for each in values), origin.low, origin.high
            gap = float(np.abs(nearest[span] - q).max()) if nearest[span].any() else 0.0
            met = (
                origin.interval[0] <= after <= origin.interval[1] if origin.interval else gap <= _GAP and worst <= _NATS
            )
        else:
            if not origin.between:
                row_costs = np.add.reduceat(cost[span], starts)
                live = np.logical_or.reduceat(possible, starts)
                row = int(np.where(live, row_costs, -1.0).argmax())
                own = slice(starts[row], starts[row] + statement.row_sizes[row])
                entry, worst = int(starts[row] + _furthest(statement.p[own], q[own], origin)), float(row_costs[row])
            before, after = (float(each[entry]) for each in values)
            low, high = origin.between or (float(statement.p[entry]),) * 2
            met = max(low - after, after - high) <= _GAP and worst <= _NATS
        published = isinstance(origin, Comparison) and origin.interval is not None
        cases = statement.cases.sum() if statement.kind == "table" else statement.cases[0]
        found.append(
            StatementFit(
                origin.source,
                statement.entry_text(objective.host, entry),
                origin.kind if isinstance(origin, Comparison) else statement.kind,
                low,
                high,
                before,
                after,
                math.inf if statement.is_hard else math.nan if published else float(cases),
                max(float(cost[span].sum()), 0.0),
                statement.is_hard or (bool(met) and number not in ruled_out),
            )
        )
    return sorted(found, key=lambda each: -each.cost)


def carried_cases(objective: Objective, fit: Fit) -> Floats:
    """Return the cases behind each revised row: the host's, and those of the data, tables and single probabilities.

    A belief's cases go to the tables of the variables that it is about, shared among their rows as its condition makes
    likely. Ranges, comparisons and hard statements are not counts of anything, and add none.
    """
    host = objective.host
    cases = host.row_cases.copy()
    gained = host.row_sums(fit.point.counts) + objective.indirect_cases
    engine = host.engine_under(fit.point.tables)
    for statement in objective.statements:
        if statement.kind == "belief" and not statement.is_hard and isinstance(statement.origin, Arc):
            scope, of_cell, _ = statement.views[0]
            inside = np.unravel_index(np.flatnonzero(of_cell >= 0), [host.sizes[v] for v in scope])
            allowed = {v: np.isin(np.arange(host.sizes[v]), states) for v, states in zip(scope, inside, strict=True)}
            condition = {v: states.astype(np.float64) for v, states in allowed.items() if not states.all()}
            for v in host.scope(statement.origin.targets):
                (shares,) = joints(engine, [host.families[v][:-1]], condition)
                gained[host.rows(v)] += statement.cases[0] * shares.ravel()
    for v in objective.tables:
        cases[host.rows(v)] = np.maximum(gained[host.rows(v)], cases[host.rows(v)])
    return cases


def _furthest(p: Floats, q: Floats, belief: Arc) -> int:
    """Return the entry of a row that misses most, but never "the rest" of a belief, which has no name."""
    named = len(p) - (belief.is_partial and belief.blank is None and belief.counts is None and len(p) > 1)
    return int(np.abs(p - q)[:named].round(12).argmax())


def _ratio(comparison: Comparison, q: Floats) -> float:
    signs = SIGNS[comparison.kind]
    with np.errstate(divide="ignore", invalid="ignore"):
        return float(q[signs > 0].prod() / q[signs < 0].prod())


def _pieces(objective: Objective) -> list[_Piece]:
    """Return each belief and comparison, and each source's tables together."""
    knowledge = [statement for statement in objective.statements if statement.kind != "host"]
    separate = sum(statement.kind != "table" for statement in knowledge) <= _SEPARATE
    pieces: dict[tuple[Name, str], list[int]] = {}
    for number, statement in enumerate(knowledge):
        text = "tables" if statement.kind == "table" else statement.text(objective.host) if separate else "beliefs"
        pieces.setdefault((statement.origin.source, text), []).append(number)
    return [_Piece(source, text, numbers) for (source, text), numbers in pieces.items()]


def _gains(objective: Objective, fit: Fit, pieces: list[_Piece], authors: dict[int, int]) -> Iterator[Floats]:
    """Yield, for each piece and then for the cases, how much each row's change lowered its cost.

    That is the mean of the cost's slopes before and after, times the step. A hard statement's cost is its multiplier
    times its miss, and it gains whatever it took from a row to make a zero.
    """
    host, costs, free = objective.host, objective.costs, objective.free
    ends = objective.first, Reading(objective.conditionals, fit.point.tables)
    pulls = [costs.soft(end.log_q).pull - fit.multipliers @ costs.hard.matrix for end in ends]
    owner: Ints = np.repeat(np.arange(len(objective.statements)), np.diff(objective.conditionals.starts))
    step = np.log(ends[1].tables[free] / ends[0].tables[free])

    def by_row(slopes: list[Floats]) -> Floats:
        mean = sum(objective.in_logits(slope, end.tables) for slope, end in zip(slopes, ends, strict=True)) / 2
        return np.bincount(host.row_of[free], mean * step, len(host.row_starts)).astype(np.float64)

    for piece in pieces:
        objective.meter.check_time()
        own = np.isin(owner, piece.statements)
        gain = by_row([end.backward(pull * own) for end, pull in zip(ends, pulls, strict=True)])
        struck = np.array([entry for entry, number in authors.items() if number in piece.statements], dtype=np.int64)
        np.add.at(gain, host.row_of[struck], host.before[struck] * host.row_cases[host.row_of[struck]])
        yield gain
    if objective.data:
        yield by_row([objective.data.evaluate(end.tables)[1] for end in ends])
