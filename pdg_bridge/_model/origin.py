"""A graphical model as plain tables, free of any library: what adapters exchange, and what an import remembers."""

import math
from dataclasses import dataclass
from typing import Literal, TypeAlias

from pdg_bridge._model.names import Name
from pdg_bridge._model.table import Table
from pdg_bridge._model.variable import Variable

Kind: TypeAlias = Literal["bayesian_network", "markov_network", "factor_graph", "junction_tree"]
Encoding: TypeAlias = Literal["network", "factors"]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class FactorModel:
    """The distribution that is proportional to the product of `factors`.

    A Bayesian network has one factor for each variable, whose axes are its parents and then itself. `edges` join
    variables in a Bayesian or Markov network, and `cliques` in a junction tree. A factor graph needs neither.
    """

    kind: Kind
    variables: tuple[Variable, ...]
    factors: tuple[Table, ...]
    edges: tuple[tuple[Name, Name], ...] = ()
    cliques: tuple[tuple[Name, ...], ...] = ()
    latents: frozenset[Name] = frozenset()
    name: str = ""

    def __repr__(self) -> str:
        return f"<{self.kind.replace('_', ' ')} with {len(self.variables)} variables and {len(self.factors)} factors>"


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Origin(FactorModel):
    """The model that a PDG was imported from.

    Under the encoding "network", the PDG has this model's distribution at every gamma; under "factors", at gamma = 1
    only. `log_z` is the logarithm of the sum of the factors' product. It is None only under "factors", for a model
    too large to sum.
    """

    encoding: Encoding
    log_z: float | None

    @property
    def log_scale(self) -> float:
        """The sum of the factors' log totals. Under "factors", -log Z is the inconsistency at gamma = 1, less this."""
        return math.fsum(_log_total(factor) for factor in self.factors)


def _log_total(factor: Table) -> float:
    """Return the logarithm of the sum of a factor's entries, even where the sum itself would overflow."""
    peak = factor.values.max()
    return math.log(peak) + math.log((factor.values / peak).sum())
