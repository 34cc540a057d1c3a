"""What a report finds, as plain records. Their fields are the columns of its DataFrames and the keys of its JSON."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from pdg_bridge._model.names import Name

States: TypeAlias = dict[Name, Name]  # a state for each of some variables

TIE_DIGITS = 6  # numbers that agree this far are tied, so that the model's order decides, and not the solver's rounding


def rank(importance: float) -> float:
    """Return a sort key that puts the most important first."""
    return -float(f"{importance:.{TIE_DIGITS}g}")


class SourceShare(NamedTuple):
    """The part of OInc that falls on one source's arcs."""

    source: Name
    share: float


class ArcShare(NamedTuple):
    """One arc's term of OInc: beta KL(mu(S,T) || p(T|S) mu(S))."""

    arc: int  # here and below, a position in `pdg.arcs`
    source: Name
    targets: tuple[Name, ...]
    given: tuple[Name, ...]
    beta: float
    share: float


class RowShare(NamedTuple):
    """One row's part of its arc's term, and the stated entry of that row from which the compromise is furthest."""

    arc: int
    source: Name
    event: States
    given: States
    stated: float
    compromise: float  # NaN if the compromise never reaches the row
    row_probability: float
    share: float


class Entry(NamedTuple):
    """One stated probability, and the derivative of the inconsistency in its logit."""

    arc: int
    source: Name
    event: States
    given: States
    stated: float
    compromise: float  # NaN if the compromise never reaches the row
    slope: float


class AvoidedRow(NamedTuple):
    """A row on which two tables differ, and which the compromise made rare or impossible."""

    arc: int
    source: Name
    event: States
    given: States
    stated: float
    rival_arc: int
    rival_source: Name
    rival_stated: float
    expected: float  # the row's probability by the sources
    row_probability: float


class MovedMarginal(NamedTuple):
    """One state's probability by a source alone, and in the compromise."""

    source: Name
    variable: Name
    state: Name
    stated: float
    compromise: float
    distance: float  # total variation, over the variable's whole marginal


class Dependence(NamedTuple):
    """The total correlation, in nats, among the parents of a family: by the sources, and in the compromise."""

    parents: tuple[Name, ...]
    targets: tuple[Name, ...]
    stated: float
    compromise: float


class Cause(NamedTuple):
    """A zero, or an entry of a hard row, that takes part in an infinite inconsistency."""

    arc: int
    source: Name
    event: States
    given: States
    stated: float


@dataclass(frozen=True)
class Contents:
    """All the records of one report, each kind with the most important first."""

    sources: Sequence[SourceShare] = ()
    arcs: Sequence[ArcShare] = ()
    rows: Sequence[RowShare] = ()
    entries: Sequence[Entry] = ()
    avoided: Sequence[AvoidedRow] = ()
    moved: Sequence[MovedMarginal] = ()
    dependences: Sequence[Dependence] = ()
    causes: Sequence[Cause] = ()
    notes: Sequence[str] = ()  # what the reader must know before trusting the rest

    @property
    def oinc(self) -> float:
        """The sum of the shares."""
        return math.fsum(source.share for source in self.sources)


RECORDS: dict[str, type[tuple]] = {
    "sources": SourceShare,
    "arcs": ArcShare,
    "rows": RowShare,
    "entries": Entry,
    "avoided": AvoidedRow,
    "moved": MovedMarginal,
    "dependences": Dependence,
    "causes": Cause,
}
