"""What stands behind every query: reading its arguments, choosing its engine, and refusing impossible evidence."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

import numpy as np

from pdg_bridge._cases import Cases
from pdg_bridge._errors import AccuracyWarning, ImpossibleEvidenceError, ModelError, NoCompromiseError
from pdg_bridge._inference import batches, groups
from pdg_bridge._inference.engine import Engine
from pdg_bridge._inference.findings import NO_FINDINGS, Findings, read_findings
from pdg_bridge._inference.network import Network, Trend
from pdg_bridge._model.arrays import Floats, Ints
from pdg_bridge._model.names import Name, variable_names
from pdg_bridge._model.table import Table
from pdg_bridge._model.variable import Variable
from pdg_bridge._model.warning import warn
from pdg_bridge._model.wording import counted

if TYPE_CHECKING:
    from pdg_bridge._model.pdg import PDG

Evidence: TypeAlias = Mapping[Name, Name] | None
Likelihood: TypeAlias = Mapping[Name, Any] | None  # for each variable, a list of weights or a mapping from states
Names: TypeAlias = Name | Iterable[Name]
Answer = TypeVar("Answer")


class Answerer:
    """The private half of a Distribution."""

    _intervention = ""  # in words, if this is the distribution after one

    def __init__(
        self, network: Network | None, *, variables: tuple[Variable, ...], trend: Trend | None = None, memory_limit: int
    ) -> None:
        self._compromise = network
        self._axes = variables
        self._trend = trend
        self._memory_limit = memory_limit

    def _as_network(self) -> "PDG | None":
        """Return a new plain network if this stands for one, so that exports keep its graph. A revision does."""
        return None

    def _before_predicting(self) -> None:
        """Warn of anything that would mislead a prediction. A solution at 0+ may."""

    def _causal_network(self) -> Network | None:
        """Return the same distribution on a graph whose arrows somebody vouched for, or None if there is none."""
        return None

    @property
    def _network(self) -> Network:
        if self._compromise is None:
            raise NoCompromiseError(
                "The inconsistency is infinite, so there is no compromise to query. report() names the zeros and hard "
                "beliefs that clash: soften one of them, or merge with smoothing."
            )
        return self._compromise

    @cached_property
    def _by_name(self) -> dict[Name, Variable]:
        return {variable.name: variable for variable in self._axes}

    @cached_property
    def _numbers(self) -> dict[Name, int]:
        return {variable.name: number for number, variable in enumerate(self._axes)}

    @cached_property
    def _engine(self) -> Engine:
        return Engine(self._network, self._memory_limit)

    @cached_property
    def _earlier(self) -> Engine:
        return Engine(self._trend.earlier, self._memory_limit) if self._trend else self._engine

    def _joints(self, scopes: Sequence[tuple[Name, ...]], *, earlier: bool = False) -> list[Floats]:
        """Return many small prior tables, from the compromise or from the trend's earlier point."""
        numbered = [tuple(self._numbers[name] for name in scope) for scope in scopes]
        tables = groups.joints(self._earlier if earlier else self._engine, numbered, NO_FINDINGS)
        return self._accepted(tables, NO_FINDINGS)

    def _scope(self, variables: Names) -> tuple[int, ...]:
        if variables is None:
            return tuple(range(len(self._axes)))
        if isinstance(variables, Mapping) and not all(isinstance(x, Variable | Table) for x in variables.values()):
            raise ModelError(
                f"The query needs a list of variables. If {variables!r} is observed, pass it as evidence=."
            )
        return tuple([self._numbers[name] for name in variable_names(variables, self._numbers, "The query")])

    def _given(self, evidence: Evidence, likelihood: Likelihood) -> Findings:
        return read_findings(evidence, likelihood, self._axes, self._numbers)

    def _accepted(self, answer: Answer | None, findings: Findings) -> Answer:
        """Return an answer, unless its findings are impossible or ruled out."""
        if answer is None or (self._trend and self._log_probability(findings) == -math.inf):
            raise ImpossibleEvidenceError(self._refusal(findings))
        return answer

    def _log_probability(self, findings: Findings) -> float:
        """Return log P(findings) without their `log_scale`, or -inf if they are ruled out."""
        value = min(self._engine.log_probability(findings), 0.0)
        if not self._trend:
            return value
        earlier = self._earlier.log_probability(findings)
        return float(_judged(self._trend, value, earlier, lambda _: findings.describe(self._axes)))

    def _refusal(self, findings: Findings) -> str:
        evidence = findings.describe(self._axes)
        if self._intervention:
            return (
                f"The evidence {evidence} has probability zero under do({self._intervention}). Evidence is what is "
                "seen after the intervention, so leave out whatever the intervention sets or rules out."
            )
        if self._trend:
            return (
                f"The compromise rules out the evidence {evidence}. If gamma is '0+', solve with a positive gamma, "
                "such as 0.1. What is ruled out there too is forbidden by a zero or by the hard beliefs."
            )
        return (
            f"The evidence {evidence} has probability zero. Check its states. If the model is a compromise, one "
            "source's zero or too small a gamma can cause this: merge with smoothing, or solve with a larger gamma."
        )

    def _log_probabilities(
        self,
        columns: tuple[int, ...],
        codes: Ints,
        n_jobs: int | None,
        progress: bool,
        place: Callable[[int], str] = "row {}".format,
    ) -> Floats:
        def which(rows: Ints) -> str:
            return f"of {counted(len(rows), 'case')}, the first in {place(int(rows[0]))},"

        def ask(engine: Engine) -> Floats:
            return batches.run(batches.Batch(engine, "probability", columns, (), codes), codes, n_jobs, progress)[0]

        values = np.minimum(ask(self._engine), 0.0)
        return _judged(self._trend, values, ask(self._earlier), which) if self._trend else values

    def _answers(
        self, question: batches.Question, cases: Cases, scope: tuple[int, ...], n_jobs: int | None, progress: bool
    ) -> Any:
        columns, codes = cases.columns(self._numbers), cases.codes
        batch = batches.Batch(self._engine, question, columns, scope, codes)
        weights, answers = batches.run(batch, codes, n_jobs, progress)
        if self._trend:
            weights = self._log_probabilities(columns, codes, n_jobs, progress, cases.sheet.place)
        if len(impossible := np.flatnonzero(weights == -math.inf)):
            refusal = self._refusal(batches.case_findings(columns, codes[impossible[0]]))
            place = cases.sheet.place(int(impossible[0]))
            raise ImpossibleEvidenceError(
                f"{place[0].upper()}{place[1:]}: {refusal} log_probabilities(cases) is -inf for "
                f"each such row ({len(impossible)} of {len(codes)})."
            )
        return answers


def _judged(trend: Trend, log_now: Any, log_earlier: Any, describe: Callable[[Ints], str]) -> Floats:
    """Return log probabilities with -inf for those that are falling. Warn once of any that have not settled."""
    if len(unsettled := np.flatnonzero(trend.unsettled(log_now, log_earlier))):
        warn(
            f"The probability of the evidence {describe(unsettled)} had not settled when the solve ended, so answers "
            "that are given it may be off. It is too rare for the solver to resolve, or at gamma='0+' lies in a "
            "near-tie, which a positive gamma settles.",
            AccuracyWarning,
        )
    return np.where(trend.falling(log_now, log_earlier), -math.inf, log_now)
