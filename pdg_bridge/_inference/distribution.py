"""The queries that a solution answers."""

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

import numpy as np

from pdg_bridge._errors import ImpossibleEvidenceError, ModelError, NoCompromiseError
from pdg_bridge._inference import batches, frames, groups, modes, sampling
from pdg_bridge._inference.engine import Engine
from pdg_bridge._inference.findings import NO_FINDINGS, Findings, read_findings
from pdg_bridge._inference.network import Network, Trend
from pdg_bridge._model.arrays import Floats, Ints
from pdg_bridge._model.names import Name, variable_names
from pdg_bridge._model.table import Table
from pdg_bridge._model.variable import Variable

if TYPE_CHECKING:
    import pandas as pd

Evidence: TypeAlias = Mapping[Name, Name] | None
Likelihood: TypeAlias = Mapping[Name, Any] | None  # for each variable, a list of weights or a mapping from states
Names: TypeAlias = Name | Iterable[Name]
Answer = TypeVar("Answer")

_MOST_AXES = 64  # numpy's limit


class Distribution:
    """A joint distribution that answers exact queries. It never changes, and threads may share it.

    `evidence` maps variables to observed states. `likelihood` maps variables to one weight for each state, and
    multiplies the distribution by those weights. Evidence of probability zero raises ImpossibleEvidenceError.
    """

    def __init__(
        self, network: Network | None, *, variables: tuple[Variable, ...], trend: Trend | None = None, memory_limit: int
    ) -> None:
        self._compromise = network
        self._axes = variables
        self._trend = trend
        self._memory_limit = memory_limit

    @property
    def variables(self) -> Mapping[Name, Variable]:
        """Each variable, by name."""
        return MappingProxyType(self._by_name)

    def query(self, variables: Names, evidence: Evidence = None, *, likelihood: Likelihood = None) -> Table:
        """Return the joint table P(variables | evidence), with its axes in the order asked."""
        if variables is None and None not in self._numbers:
            raise ModelError("query needs a list of variables. For each variable's own table, use marginals.")
        scope, findings = self._scope([None] if variables is None else variables), self._given(evidence, likelihood)
        if len(scope) > _MOST_AXES:
            self._engine.check_memory(8 * math.prod(self._axes[v].size for v in scope), scope, possible=False)
        values = self._accepted(self._engine.joint(scope, findings), findings)
        return Table(tuple([self._axes[variable] for variable in scope]), values)

    def marginals(
        self, evidence: Evidence = None, *, likelihood: Likelihood = None, variables: Names = None
    ) -> dict[Name, Table]:
        """Return each variable's own table given the evidence. An observed variable has all its mass on one state."""
        scope, findings = self._scope(variables), self._given(evidence, likelihood)
        tables = self._accepted(groups.joints(self._engine, [(variable,) for variable in scope], findings), findings)
        axes = self._axes
        return {axes[v].name: Table((axes[v],), values) for v, values in zip(scope, tables, strict=True)}

    def most_probable(
        self, variables: Names = None, evidence: Evidence = None, *, likelihood: Likelihood = None
    ) -> dict[Name, Name]:
        """Return the most probable joint state of `variables`, with all others summed out (marginal MAP).

        By default they are all the unobserved variables, which gives the most probable explanation.
        """
        scope, findings = self._scope(variables), self._given(evidence, likelihood)
        if variables is None:
            scope = tuple(variable for variable in scope if variable not in findings.observed)
        states = self._accepted(modes.most_probable(self._engine, scope, findings), findings)
        return {self._axes[v].name: self._axes[v].states[state] for v, state in zip(scope, states, strict=True)}

    def probability(self, evidence: Evidence = None, *, likelihood: Likelihood = None) -> float:
        """Return P(evidence), or with a likelihood the expected weight. It is 0 for evidence that is ruled out."""
        return float(np.exp(self.log_probability(evidence, likelihood=likelihood)))

    def log_probability(self, evidence: Evidence = None, *, likelihood: Likelihood = None) -> float:
        """Return the natural logarithm of `probability`, which stays accurate where that would underflow."""
        findings = self._given(evidence, likelihood)
        value = self._engine.log_probability(findings)
        if self._trend and self._trend.falling(value, self._earlier.log_probability(findings)):
            return -math.inf
        return min(value, 0.0) + findings.log_scale

    def sample(
        self,
        n: int,
        evidence: Evidence = None,
        *,
        likelihood: Likelihood = None,
        seed: int | np.random.Generator | None = None,
    ) -> "pd.DataFrame":
        """Return `n` independent cases given the evidence, one in each row. The same seed gives the same cases."""
        if not isinstance(n, int | np.integer) or n < 0:
            raise ModelError(f"The number of samples must be a whole number that is not negative, not {n!r}.")
        try:
            rng = np.random.default_rng(seed)
        except (TypeError, ValueError):
            raise ModelError(f"The seed must be a whole number that is not negative, not {seed!r}.") from None
        findings = self._given(evidence, likelihood)
        self._engine.check_memory(9 * int(n) * len(self._axes), self._scope(None), advice="Draw fewer samples at once")
        states = self._accepted(sampling.sample(self._engine, n, findings, rng), findings)
        return frames.states_frame(self._axes, states, range(n))

    def posteriors(
        self, cases: "pd.DataFrame", variables: Names = None, *, n_jobs: int | None = None, progress: bool = True
    ) -> "pd.DataFrame":
        """Return each variable's marginal given each row of `cases`, in columns labelled (variable, state).

        A column of `cases` is a variable. Missing cells and absent columns are unobserved. `n_jobs` is joblib's.
        """
        scope = self._scope(variables)
        values = self._answers("posteriors", cases, scope, n_jobs, progress)
        return frames.probabilities_frame([self._axes[variable] for variable in scope], values, cases.index)

    def predict(
        self, cases: "pd.DataFrame", variables: Names = None, *, n_jobs: int | None = None, progress: bool = True
    ) -> "pd.DataFrame":
        """Return `most_probable` for each row of `cases`. By default that completes each row."""
        scope = self._scope(variables)
        states = self._answers("modes", cases, scope, n_jobs, progress)
        return frames.states_frame([self._axes[variable] for variable in scope], states.T, cases.index)

    def log_probabilities(
        self, cases: "pd.DataFrame", *, n_jobs: int | None = None, progress: bool = True
    ) -> "pd.Series":
        """Return `log_probability` for each row of `cases`: -inf, not an error, for one that is impossible."""
        import pandas as pd

        columns, codes = frames.read_cases(cases, self._axes, self._numbers)
        values = self._log_probabilities(columns, codes, n_jobs, progress)
        return pd.Series(values, index=cases.index, name="log_probability")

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

    def _query_nearby(self, variables: Names, evidence: Evidence) -> Table:
        """Answer as `query` does, even if the evidence is impossible in a part that is d-separated from the query."""
        scope, findings = self._scope(variables), self._given(evidence, None)
        values = self._accepted(self._engine.pruned_joint(scope, findings)[0], findings)
        return Table(tuple([self._axes[variable] for variable in scope]), values)

    def _peak_share(self, variables: Names, evidence: Evidence) -> float:
        """Return the largest entry of the normalised max-marginal of `variables`, over their ancestors."""
        scope, findings = self._scope(variables), self._given(evidence, None)
        self._accepted(self._engine.joint((), findings), findings)
        return modes.peak_share(self._engine, scope, findings)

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
        if answer is None or (
            self._trend
            and self._trend.falling(self._engine.log_probability(findings), self._earlier.log_probability(findings))
        ):
            raise ImpossibleEvidenceError(self._refusal(findings))
        return answer

    def _refusal(self, findings: Findings) -> str:
        evidence = findings.describe(self._axes)
        if self._trend:
            return (
                f"The compromise rules out the evidence {evidence}. If gamma is '0+', solve with a positive gamma, "
                "such as 0.1. What is ruled out there too is forbidden by a zero or by the hard beliefs."
            )
        return (
            f"The evidence {evidence} has probability zero. Check its states. If the model is a compromise, one "
            "source's zero or too small a gamma can cause this: merge with smoothing, or solve with a larger gamma."
        )

    def _log_probabilities(self, columns: tuple[int, ...], codes: Ints, n_jobs: int | None, progress: bool) -> Floats:
        def ask(engine: Engine) -> Floats:
            return batches.run(batches.Batch(engine, "probability", columns, (), codes), codes, n_jobs, progress)[0]

        values = np.minimum(ask(self._engine), 0.0)
        return np.where(self._trend.falling(values, ask(self._earlier)), -math.inf, values) if self._trend else values

    def _answers(
        self, question: batches.Question, cases: Any, scope: tuple[int, ...], n_jobs: int | None, progress: bool
    ) -> Any:
        columns, codes = frames.read_cases(cases, self._axes, self._numbers)
        batch = batches.Batch(self._engine, question, columns, scope, codes)
        weights, answers = batches.run(batch, codes, n_jobs, progress)
        if self._trend:
            weights = self._log_probabilities(columns, codes, n_jobs, progress)
        if len(impossible := np.flatnonzero(weights == -math.inf)):
            refusal = self._refusal(batches.case_findings(columns, codes[impossible[0]]))
            raise ImpossibleEvidenceError(
                f"Row {frames.row_label(cases.index, impossible[0])}: {refusal} log_probabilities(cases) is -inf for "
                f"each such row ({len(impossible)} of {len(codes)})."
            )
        return answers
