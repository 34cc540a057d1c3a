"""What a report says, as sentences and small tables that the text and the HTML both show."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple, TypeVar

from pdg_bridge._model.names import Name
from pdg_bridge._reports import wording
from pdg_bridge._reports.avoided import stake
from pdg_bridge._reports.contents import ArcShare, AvoidedRow, Contents, MovedMarginal, rank
from pdg_bridge._reports.wording import counted, entry_name, nats, probability, source_name
from pdg_bridge._solution import Solution

NOISE = 1e-7  # times the smallest beta: the accuracy of a solve, below which a share or a slope means nothing
MINOR = 1e-3  # a share below this part of OInc is not worth a line

_Record = TypeVar("_Record")


class Section(NamedTuple):
    """A titled table. Its first columns are numbers, and the last `words` of them are text."""

    key: str
    title: str
    headers: tuple[str, ...]
    words: int
    lines: list[tuple[str, ...]]
    total: int  # how many lines there would be with no limit

    def heading(self) -> str:
        """Return the title, with a count if lines were left out."""
        return self.title if len(self.lines) == self.total else f"{self.title} ({len(self.lines)} of {self.total:,})"


def headline(solution: Solution) -> str:
    """State the inconsistency."""
    amount = "infinite" if solution.inconsistency == math.inf else f"{nats(solution.inconsistency)} nats"
    return f"Inconsistency: {amount} at gamma = {wording.gamma(solution.gamma)}"


def summary(solution: Solution, contents: Contents) -> list[str]:
    """Return the sentences that help to read the headline."""
    if solution.inconsistency == math.inf:
        sources = dict.fromkeys(source_name(cause.source) for cause in contents.causes)
        return [
            f"No distribution meets all of the entries below, from {', '.join(sources)}.",
            "A zero is a veto, and so is a hard table. Revise one, smooth the zeros, or make a hard beta finite.",
            *contents.notes,
        ]
    oinc = contents.oinc
    said = []
    if solution.gamma != "0+":
        structure = nats(solution.inconsistency - oinc)
        said.append(f"The tables add {nats(oinc)} (OInc), and the dependences {structure} (gamma * SInc).")
    if oinc <= noise(contents):
        said.append("The compromise meets every table." if contents.arcs else "There are no tables to disagree.")
    else:
        # Two arcs with (1/2 + d, 1/2 - d) and the reverse score -beta log(1 - 4 d^2).
        beta = contents.arcs[0].beta
        half_gap = math.sqrt(-math.expm1(-oinc / beta)) / 2
        low, high = probability(0.5 - half_gap), probability(0.5 + half_gap)
        said.append(
            f"The tables conflict as much as two with beta = {beta:.3g} that put one event at {low} and {high}."
        )
    return [*said, *contents.notes]


def noise(contents: Contents) -> float:
    """Return the size of a share that cannot be told from 0."""
    return NOISE * min((arc.beta for arc in contents.arcs if 0 < arc.beta < math.inf), default=1.0)


def sections(contents: Contents, limit: Callable[[str], int]) -> list[Section]:
    """Return the sections that have something to say, each cut to the number of lines that `limit` gives its key."""
    oinc = contents.oinc
    floor = max(noise(contents), MINOR * oinc)

    def section(
        key: str,
        title: str,
        numbers: Sequence[str],
        words: Sequence[str],
        records: Sequence[_Record],
        line: Callable[[_Record], tuple[str, ...]],
    ) -> Section:
        lines = [line(record) for record in records[: limit(key)]]
        return Section(key, title, (*numbers, *words), len(words), lines, len(records))

    def arc_line(arc: ArcShare) -> tuple[str, ...]:
        table = wording.table_name(arc.targets, arc.given)
        return nats(arc.share), f"{arc.share / oinc:.0%}", source_name(arc.source), table

    parents = {arc.arc: arc.given for arc in contents.arcs}
    steep = (entry for entry in contents.entries if abs(entry.slope) > floor)
    culprits = _grouped(contents.causes, lambda cause: cause.arc) if len(contents.causes) > limit("causes") else []
    found = [
        section(
            "culprits", "Tables that cannot all hold", ["entries"], ["source", "table"], culprits,
            lambda c: (f"{len(c):,}", source_name(c[0].source), wording.table_name(c[0].event, c[0].given)),
        ),
        section(
            "causes", "Entries that cannot all hold", ["stated"], ["source", "entry"], contents.causes,
            lambda c: (probability(c.stated), source_name(c.source), entry_name(c.event, c.given)),
        ),
        section(
            "sources", "Sources", ["share", "part"], ["source"],
            contents.sources if oinc > floor and len(contents.sources) > 1 else (),
            lambda s: (nats(s.share), f"{s.share / oinc:.0%}", source_name(s.source)),
        ),
        section(
            "arcs", "Tables", ["share", "part"], ["source", "table"],
            [arc for arc in contents.arcs if arc.share > floor], arc_line,
        ),
        section(
            "avoided", "Avoided disputes: rows that the compromise made rare, so that they cost little",
            ["gap", "row was", "row is"], ["dispute"], _disputes(contents.avoided),
            lambda rows: _dispute_line(rows, parents),
        ),
        section(
            "rows", "Rows", ["share", "stated", "compromise"], ["source", "entry"],
            [row for row in contents.rows if row.share > floor],
            lambda r: (
                nats(r.share), probability(r.stated), probability(r.compromise),
                source_name(r.source), entry_name(r.event, r.given),
            ),
        ),
        section(
            "entries", "Revise first", ["slope", "stated", "compromise"], ["source", "change"],
            [row[0] for row in _grouped(steep, lambda entry: (entry.arc, *entry.given.values()))],
            lambda e: (
                nats(e.slope), probability(e.stated), probability(e.compromise), source_name(e.source),
                f"{'lower' if e.slope > 0 else 'raise'} {entry_name(e.event, e.given)}",
            ),
        ),
        section(
            "moved", "Marginals that moved", ["stated", "compromise"], ["source", "state that moved most"],
            _grouped(contents.moved, lambda shift: shift.variable), _shift_line,
        ),
        section(
            "dependences", "Dependences introduced, as total correlation", ["stated", "compromise"], ["among"],
            contents.dependences,
            lambda d: (
                nats(d.stated), nats(d.compromise),
                f"{wording.names(d.parents)} (parents of {wording.names(d.targets)})",
            ),
        ),
    ]  # fmt: skip
    return [section for section in found if section.lines]


def _grouped(records: Iterable[_Record], key: Callable[[_Record], object]) -> list[list[_Record]]:
    groups = defaultdict(list)
    for record in records:
        groups[key(record)].append(record)
    return list(groups.values())


def _disputes(rows: Sequence[AvoidedRow]) -> list[list[AvoidedRow]]:
    """Gather the avoided rows by their targets, with the most at stake first."""
    return sorted(_grouped(rows, lambda row: frozenset(row.event)), key=lambda group: rank(sum(map(stake, group))))


def _dispute_line(rows: list[AvoidedRow], parents: Mapping[int, tuple[Name, ...]]) -> tuple[str, ...]:
    row = rows[0]
    others = len({(other.arc, *other.given.values()) for other in rows}) - 1
    ours, theirs = f"by {source_name(row.source)}", f"by {source_name(row.rival_source)}"
    if row.source == row.rival_source:
        ours, theirs = "in one table", "in another" if row.source is None else f"in another, both {ours}"
    rival = probability(row.rival_stated)
    if 0 < row.rival_stated < 1 and any(name not in row.given for name in parents[row.rival_arc]):
        rival = f"{'at most' if row.rival_stated < row.stated else 'at least'} {rival}"
    if any(name not in parents[row.rival_arc] for name in row.given):
        rival += " on average"
    dispute = f"{entry_name(row.event, row.given)} is {probability(row.stated)} {ours} and {rival} {theirs}"
    return (
        probability(abs(row.stated - row.rival_stated)),
        probability(row.expected),
        probability(row.row_probability),
        f"{dispute} (and {counted(others, 'more row')})" if others else dispute,
    )


def _shift_line(shifts: list[MovedMarginal]) -> tuple[str, ...]:
    shift = min(shifts, key=lambda shift: rank(abs(shift.compromise - shift.stated)))
    state = entry_name({shift.variable: shift.state}, {})
    return probability(shift.stated), probability(shift.compromise), source_name(shift.source), state
