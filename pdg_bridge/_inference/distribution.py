"""The queries that a solution answers."""

from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any

import numpy as np

from pdg_bridge._errors import ImpossibleEvidenceError, NoCompromiseError
from pdg_bridge._inference.network import Network, Trend
from pdg_bridge._model.arrays import Floats
from pdg_bridge._model.names import Name, variable_names
from pdg_bridge._model.table import Table
from pdg_bridge._model.variable import Variable
from pdg_bridge._trees.tree import clique_tree


class Distribution:
    """A joint distribution that answers exact queries."""

    def __init__(
        self, network: Network | None, *, variables: tuple[Variable, ...], trend: Trend | None = None, memory_limit: int
    ) -> None:
        self._compromise, self._trend, self._memory_limit = network, trend, memory_limit
        self._variables = {variable.name: variable for variable in variables}
        self._numbers = {variable.name: i for i, variable in enumerate(variables)}

    @property
    def variables(self) -> Mapping[Name, Variable]:
        """Each variable, by name."""
        return MappingProxyType(self._variables)

    @property
    def _network(self) -> Network:
        if self._compromise is None:
            raise NoCompromiseError("The inconsistency is infinite, so there is no compromise to query.")
        return self._compromise

    def query(self, variables: Any, evidence: Mapping[Name, Name] | None = None) -> Table:
        """Return P(variables | evidence)."""
        names = variable_names(variables, self._variables, "query")
        return Table(tuple(self._variables[name] for name in names), self._joint(self._network, names, evidence or {}))

    def marginals(self, evidence: Mapping[Name, Name] | None = None, *, variables: Any = None) -> dict[Name, Table]:
        """Return each variable's marginal."""
        return {name: self.query([name], evidence) for name in (self._variables if variables is None else variables)}

    def _joints(self, scopes: Sequence[tuple[Name, ...]], *, earlier: bool = False) -> list[Floats]:
        network = self._trend.earlier if earlier and self._trend else self._network
        return [self._joint(network, scope, {}) for scope in scopes]

    def _joint(self, network: Network, names: tuple[Name, ...], evidence: Mapping[Name, Name]) -> Floats:
        keep = tuple(self._numbers[name] for name in names)
        sizes = [variable.size for variable in network.variables]
        factors: list[Any] = []
        for name in variable_names(list(evidence), self._variables, "evidence"):
            variable = self._variables[name]
            factors.append(((self._numbers[name],), np.eye(variable.size)[variable.index(evidence[name])]))
        needed = {*keep, *(scope[0] for scope, _ in factors)}
        for given, targets, table in reversed(network.conditionals):
            if needed.intersection(targets):
                needed.update(given)
                factors.append((given + targets, table))
        for clique in clique_tree(sizes, [keep, *(scope for scope, _ in factors)]).cliques:
            if clique[-1] not in keep:
                here = [factor for factor in factors if clique[-1] in factor[0]]
                factors = [factor for factor in factors if clique[-1] not in factor[0]]
                rest = tuple({v for scope, _ in here for v in scope} - {clique[-1]})
                factors.append((rest, _contract(here, rest)))
        values = _contract(factors, keep)
        if not values.sum() > 0:
            raise ImpossibleEvidenceError(f"The evidence {dict(evidence)} has probability zero.")
        return values / values.sum()


def _contract(factors: list[Any], keep: tuple[int, ...]) -> Floats:
    axes = list({v for scope, _ in factors for v in scope})
    held: list[int] = []
    product = np.ones(())
    for scope, table in factors:
        own = [axes.index(v) for v in scope]
        product, held = np.einsum(product, held, table, own, sorted({*held, *own})), sorted({*held, *own})
    return np.einsum(product, held, [axes.index(v) for v in keep])
