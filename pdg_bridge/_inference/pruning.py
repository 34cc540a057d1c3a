"""Cutting a network down to the tables that one question needs."""

from collections.abc import Container, Iterable, Mapping, Sequence

from pdg_bridge._inference.findings import Findings
from pdg_bridge._inference.network import Network
from pdg_bridge._trees.tree import Factor


class Ancestry:
    """A network's conditionals as factors, and which of them gives each variable."""

    def __init__(self, network: Network) -> None:
        self.sizes = [variable.size for variable in network.variables]
        self.factors: list[Factor] = [(given + targets, table) for given, targets, table in network.conditionals]
        self.owner = {target: k for k, conditional in enumerate(network.conditionals) for target in conditional.targets}
        self._constants = {variable: 0 for variable, size in enumerate(self.sizes) if size == 1}

    def fixed(self, findings: Findings) -> Mapping[int, int]:
        """Return the states that are known: the observed ones, and those of the variables that have only one."""
        return {**self._constants, **findings.observed} if self._constants else findings.observed

    def above(self, variables: Iterable[int], barriers: Container[int] = ()) -> list[int]:
        """Return the positions of the conditionals of some variables and their ancestors, in the network's order.

        All the others sum to 1. The search does not go up through `barriers`.
        """
        found = {self.owner[variable] for variable in variables}
        waiting = list(found)
        while waiting:
            for variable in self.factors[waiting.pop()][0]:
                if variable not in barriers and self.owner[variable] not in found:
                    found.add(self.owner[variable])
                    waiting.append(self.owner[variable])
        return sorted(found)

    def relevant(self, variables: Iterable[int], findings: Findings) -> list[Factor]:
        """Return factors whose product sums to P(variables, findings), with the known states cut out of them."""
        fixed = self.fixed(findings)
        factors = [self.factors[k] for k in self.above([*variables, *findings.variables])]
        factors += [((variable,), weights) for variable, weights in findings.weights.items()]
        return [sliced(factor, fixed) for factor in factors] if fixed else factors


def sliced(factor: Factor, fixed: Mapping[int, int]) -> Factor:
    """Return the part of a factor where some variables have the given states."""
    scope, table = factor
    if fixed.keys().isdisjoint(scope):
        return factor
    index = tuple([fixed.get(variable, slice(None)) for variable in scope])
    return tuple([variable for variable in scope if variable not in fixed]), table[(*index, ...)]


def connected(factors: Sequence[Factor], variables: Iterable[int]) -> tuple[list[Factor], set[int]]:
    """Return the factors that a path of shared variables joins to `variables`, and the variables on such paths.

    After pruning and slicing, all other factors are d-separated from `variables`.
    """
    holding: dict[int, list[int]] = {}
    for k, (scope, _) in enumerate(factors):
        for variable in scope:
            holding.setdefault(variable, []).append(k)
    reached, found = set(variables), set()
    waiting = list(reached)
    while waiting:
        for k in holding[waiting.pop()]:
            if k not in found:
                found.add(k)
                waiting += [variable for variable in factors[k][0] if variable not in reached]
                reached.update(factors[k][0])
    return [factors[k] for k in sorted(found)], reached
