"""A compromise that can say why it rules a case out, and that warns before it predicts with such gaps."""

import copy
import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Literal, NamedTuple, Self

import numpy as np

from pdg_bridge._inference.distribution import Distribution
from pdg_bridge._inference.findings import Findings
from pdg_bridge._model.display import printable
from pdg_bridge._model.names import Name
from pdg_bridge._model.pdg import PDG
from pdg_bridge._model.statement import Statement, zeros
from pdg_bridge._model.warning import advising, warn
from pdg_bridge._model.weights import Gamma
from pdg_bridge._model.wording import States, entry_name
from pdg_bridge._solution.bans import Ban, blocking_cells
from pdg_bridge._solution.contrasts import Contrast, questions
from pdg_bridge._solution.ruled_out import RuledOut, find_ruled_out, vanishing

_NAMED = 4  # reasons in one message
_DIFFERENT = 1e-9


class Reason(NamedTuple):
    """One statement that helps to make a case impossible.

    It is a zero, or a row that the compromise emptied, because two sources differ on it or it is hard.
    """

    kind: Literal["zero", "dispute", "hard"]
    arc: int
    source: Name
    event: States
    given: States
    stated: float
    rival_source: Name = None
    rival_stated: float = math.nan

    def __str__(self) -> str:
        def by(source: Name) -> str:
            return "" if source is None else f" by {source!r}"

        said = f"{entry_name(self.event, self.given)} is {self.stated:.4g}{by(self.source)}"
        if not math.isnan(self.rival_stated):
            return f"{said} and {self.rival_stated:.4g}{by(self.rival_source)}, so the compromise avoids that row"
        return f"{said}, which is hard and holds only if that row never occurs" if self.kind == "hard" else said


class _Origin(NamedTuple):
    """Where a ban comes from. One of whole rows has the entry to name for each row."""

    arc: int
    statement: Statement
    named: Sequence[int] | None = None
    contrast: Contrast | None = None


class ExplainedCompromise(Distribution, ABC):
    """The part of a solution that traces what it rules out back to the sources."""

    _pdg: PDG
    _has_warned = False

    @property
    @abstractmethod
    def gamma(self) -> Gamma:
        """The weight of the dependences."""

    @property
    @abstractmethod
    def inconsistency(self) -> float:
        """The score of the compromise."""

    @property
    @abstractmethod
    def convex(self) -> bool:
        """Whether gamma is inside the convex range."""

    @property
    @abstractmethod
    def method(self) -> str:
        """What ran."""

    @property
    @abstractmethod
    def _core(self) -> frozenset[int]: ...

    def _before_predicting(self) -> None:
        self._warn_if_ruling_out()

    def _warn_if_ruling_out(self, families: Sequence[tuple[Name, ...]] | None = None) -> bool:
        """Warn if this compromise, or its closest network on `families`, rules out what every source allows."""
        if self.gamma != "0+" or self._has_warned or self._compromise is None or not self._core or not advising():
            return False
        found = self._ruled_out and (self._ruled_out if families is None else self._find_ruled_out(families))
        if found:
            # A hard table of zeros and ones, as between fine and coarse states, rules out no more than its zeros.
            warn(found.message(hard=any(arc.is_hard and (arc.table % 1 != 0).any() for arc in self._pdg.arcs)))
        return bool(found)

    def _warned_once(self) -> Self:
        """Give that warning now, and return a solution that will not repeat it with every prediction."""
        if not self._warn_if_ruling_out():
            return self
        twin = copy.copy(self)
        twin._has_warned = True
        return twin

    @cached_property
    def _ruled_out(self) -> RuledOut | None:
        return self._find_ruled_out(None)

    def _find_ruled_out(self, families: Sequence[tuple[Name, ...]] | None) -> RuledOut | None:
        arcs = self._pdg.arcs
        return find_ruled_out(self, [arcs[i] for i in sorted(self._core)], families, conic=self.method == "conic")

    def _refusal(self, findings: Findings) -> str:
        if not (reasons := self._reasons(findings.observed, findings.weights)):
            return super()._refusal(findings)
        cause, evidence = "; ".join(map(str, reasons)), findings.describe(self._axes)
        if len(reasons) > _NAMED:
            tables = list(dict.fromkeys(printable(self._pdg.arcs[reason.arc]) for reason in reasons))
            named = "; ".join(tables[:_NAMED]) + f"; and {len(tables) - _NAMED:,} more" * (len(tables) > _NAMED)
            cause = (
                f"{len(reasons):,} entries together leave no way for it, in {named}. For one, {reasons[-1]}. "
                "report().explain(evidence) lists them"
            )
        kinds = {reason.kind for reason in reasons}
        if kinds == {"zero"}:
            veto = "A zero is a veto: if" if len(self._pdg.sources) > 1 else "If"
            return (
                f"The evidence {evidence} has probability zero, because {cause}. Check its states. {veto} the case can "
                "happen, correct the entry, or merge with smoothing."
            )
        if "hard" in kinds:
            advice = "Give the hard belief a finite beta, or correct it."
        else:
            advice = (
                f"Solve with a {'positive' if self.gamma == '0+' else 'larger'} gamma, such as {self._least_beta:g}."
            )
        return f"The compromise rules out the evidence {evidence}, because {cause}. {advice}"

    @property
    def _least_beta(self) -> float:
        return min((arc.beta for arc in self._pdg.arcs if arc.alpha and 0 < arc.beta < math.inf), default=1.0)

    def _reasons(self, observed: Mapping[int, int], weights: Mapping[int, np.ndarray] | None = None) -> list[Reason]:
        """Return a few statements that together make a case impossible: zeros alone, if they are enough."""
        unlikely = [Ban((variable,), weight == 0) for variable, weight in (weights or {}).items()]
        for kinds in ("zeros", "all"):
            found = self._zero_bans if kinds == "zeros" else self._row_bans and self._zero_bans + self._row_bans
            bans = unlikely + [ban for ban, _ in found]
            if cells := blocking_cells(bans, observed, self._axes, self._memory_limit):
                reasons = (self._reason(found[i - len(unlikely)][1], cell) for i, cell in cells if i >= len(unlikely))
                return list({repr(reason): reason for reason in reasons}.values())
        return []

    def _reason(self, origin: _Origin, cell: int) -> Reason:
        arcs, (position, statement, named, contrast) = self._pdg.arcs, origin
        if named is None:
            return Reason("zero", position, arcs[position].source, *statement.zero(cell))
        entry = named[statement.row[statement.of_cell[cell]]]
        if contrast is None:
            return Reason(
                "hard", position, arcs[position].source, *statement.of_entry(entry), float(statement.p[entry])
            )
        (ours, stated), (theirs, rival_stated) = sorted(
            (int(b.arc[entry]), float(b.value[entry])) for b in contrast[:2]
        )
        kind: Literal["hard", "dispute"] = "hard" if arcs[ours].is_hard and arcs[theirs].is_hard else "dispute"
        return Reason(
            kind, ours, arcs[ours].source, *statement.of_entry(entry), stated, arcs[theirs].source, rival_stated
        )

    @cached_property
    def _zero_bans(self) -> list[tuple[Ban, _Origin]]:
        believed = ((i, arc, zeros(arc)) for i, arc in enumerate(self._pdg.arcs) if arc.beta)
        return [
            (Ban(self._numbered(arc.variables), mask), _Origin(i, Statement(arc, self.variables)))
            for i, arc, mask in believed
            if mask.any()
        ]

    @cached_property
    def _row_bans(self) -> list[tuple[Ban, _Origin]]:
        """The rows that have no mass, and are disputed or hard. The widest disputes come first."""
        arcs = self._pdg.arcs
        asked = questions({i: arcs[i] for i in sorted(self._core) if arcs[i].beta}, self.variables)
        scopes = [question.statement.arc.variables for question in asked]
        joints = self._joints(scopes) if scopes else []
        earlier = self._joints(scopes, earlier=True) if self._trend and scopes else joints
        found = []
        for question, joint, before in zip(asked, joints, earlier, strict=True):
            statement = question.statement
            empty = vanishing(statement.masses(joint)[1], statement.masses(before)[1], self._trend)
            if not empty.any():
                continue
            opinions = [question.own, *map(question.rival_opinion, question.rivals)]
            options: list[tuple[int, np.ndarray, Contrast | None]] = [
                (0, c.gap, c) for c in map(question.contrast, opinions)
            ]
            options += [(i, 2 * _DIFFERENT * statement.stated, None) for i in question.statements if arcs[i].is_hard][
                :1
            ]
            for position, gap, contrast in options:
                named = statement.best_in_rows(gap.round(12))
                if (banned := empty & (gap[named] > _DIFFERENT)).any():
                    mask = banned[statement.row[statement.of_cell]].reshape(joint.shape)
                    ban = Ban(self._numbered(statement.arc.variables), mask)
                    found.append(
                        (-gap[named][banned].max(), ban, _Origin(position, statement, named.tolist(), contrast))
                    )
        return [(ban, origin) for _, ban, origin in sorted(found, key=lambda each: each[0])]

    def _numbered(self, names: Sequence[Name]) -> tuple[int, ...]:
        return tuple(self._numbers[name] for name in names)
