"""pgmpy's two exact inference classes, over a pgmpy model, a PDG or a solution."""

import itertools
import warnings
from collections.abc import Hashable, Iterable
from functools import cached_property
from typing import Any, Literal

import networkx as nx
import numpy as np
from pgmpy.base import DAG
from pgmpy.models import DiscreteBayesianNetwork, DiscreteMarkovNetwork, FactorGraph, JunctionTree

import pdg_bridge as pb
from pdg_pgmpy.beliefs import Beliefs, calibrated
from pdg_pgmpy.engines import Engine, Evidence, Variables, checked_scale
from pdg_pgmpy.exporting import to_junction_tree

with warnings.catch_warnings(action="ignore", category=FutureWarning):  # about pgmpy's own imports
    from pgmpy import inference

_HEURISTICS = ("greedy", "MinFill", "MinNeighbors", "MinWeight", "WeightedMinFill")


class _UnknownHeuristicError(pb.ModelError, KeyError):
    """pgmpy raises KeyError for this."""

    __str__ = Exception.__str__


class VariableElimination(Engine, inference.VariableElimination):
    """A replacement for pgmpy's class of this name: `VariableElimination(model, gamma=None)`.

    `elimination_order` is checked and then not used, since it changes no answer. No query shows a progress bar.
    """

    def query(
        self,
        variables: Variables,
        evidence: Evidence = None,
        virtual_evidence: Any = None,
        elimination_order: Any = "greedy",
        joint: bool = True,
        show_progress: bool = True,
    ) -> Any:
        """Return a DiscreteFactor over `variables`, or a dict with one for each if `joint` is false.

        As in pgmpy, the values for a Markov network or a factor graph are not normalised.
        """
        names = self._names(variables, evidence)
        normalise = not isinstance(self._given, DiscreteMarkovNetwork | FactorGraph)
        result = self._query(names, evidence, virtual_evidence, joint=joint, normalise=normalise)
        self._check_order(elimination_order, names, evidence)
        return result

    def map_query(
        self,
        variables: Variables = None,
        evidence: Evidence = None,
        virtual_evidence: Any = None,
        elimination_order: Any = "MinFill",
        show_progress: bool = True,
    ) -> dict[Any, Any]:
        """Return the most probable joint state of `variables`, which are by default all the unobserved ones."""
        names = self._names(variables, evidence)
        result = self._map_query(names, evidence, virtual_evidence)
        self._check_order(elimination_order, names, evidence)
        return result

    def max_marginal(
        self,
        variables: Variables = None,
        evidence: Evidence = None,
        elimination_order: Any = "MinFill",
        show_progress: bool = True,
    ) -> float:
        """Return the largest entry of the max-marginal of `variables`.

        As in pgmpy, a Bayesian network's is normalised, and taken over the ancestors of the variables and evidence.
        For an undirected model it is the largest product of the factors.
        """
        names, solution = self._names(variables, evidence), self.solution
        if isinstance(self._given, DiscreteMarkovNetwork | FactorGraph | JunctionTree):
            solution.marginals(evidence, variables=names)  # checks the names
            best = {**(evidence or {}), **solution.most_probable(None, evidence)}
            value = np.float64(checked_scale(self._log_z + solution.log_probability(best)))
        else:
            value = np.float64(solution._peak_share(names or None, evidence))
        self._check_order(elimination_order, names, evidence)
        return value

    def induced_graph(self, elimination_order: Iterable[Hashable]) -> Any:
        """Return the graph that joins the variables that share a factor at any point of an elimination."""
        order = list(elimination_order)
        if len(order) != len(self.variables) or set(order) != set(self.variables):
            raise pb.ModelError("The elimination order must list each of the model's variables once.")
        graph = nx.empty_graph(order)
        for factor in self.model.cpds if isinstance(self.model, DiscreteBayesianNetwork) else self.model.factors:
            graph.add_edges_from(itertools.combinations(factor.variables, 2))
        waiting = set(order)
        for name in order:
            waiting.remove(name)
            graph.add_edges_from(itertools.combinations([other for other in graph[name] if other in waiting], 2))
        return graph

    def induced_width(self, elimination_order: Iterable[Hashable]) -> int:
        """Return the size of the induced graph's largest clique, less one."""
        rank = {name: i for i, name in enumerate(elimination_order)}
        graph = self.induced_graph(rank)
        return max((sum(rank[other] > rank[name] for other in graph[name]) for name in graph), default=0)

    def _check_order(self, order: Any, names: list[Any], evidence: Evidence) -> None:
        if isinstance(order, str):
            if order.lower() not in map(str.lower, _HEURISTICS):
                raise _UnknownHeuristicError(f"There is no elimination order {order!r}. Choose from {_HEURISTICS}.")
        elif order is not None and names:
            order, kept = set(order), {*names, *(evidence or ())}
            if clash := order & kept:
                raise pb.ModelError(f"The elimination order holds {clash}, which are asked or observed. Remove them.")
            if self._native and (missing := self._needed(names, list(evidence or ())) - kept - order):
                raise pb.ModelError(f"The elimination order lacks {missing}. Add them, or give no order.")

    def _needed(self, names: list[Any], observed: list[Any]) -> set[Any]:
        """Return the variables that pgmpy would keep for a query."""
        if not isinstance(self.model, DiscreteBayesianNetwork):
            return set(self.variables)
        graph = DAG(self.model.edges)  # NaiveBayes has a method of the same name, with other arguments
        graph.add_nodes_from(self.model)
        trails = graph.active_trail_nodes(names, observed, include_latents=True)
        ancestors = set().union(*(nx.ancestors(self.model, name) for name in names + observed))
        return ancestors & set().union(*trails.values())


class BeliefPropagation(Engine, inference.BeliefPropagation):
    """A replacement for pgmpy's class of this name: `BeliefPropagation(model, gamma=None)`.

    Queries need no calibration, and leave the beliefs as they are.
    """

    def __init__(self, model: Any, gamma: float | Literal["0+"] | None = None) -> None:
        super().__init__(model, gamma)
        self.clique_beliefs: Beliefs = {}
        self.sepset_beliefs: Beliefs = {}

    @cached_property
    def junction_tree(self) -> Any:
        """A copy of the junction tree that was given, or else one with the same distribution."""
        return to_junction_tree(self.solution.pdg if self._native else self.solution)

    def query(
        self,
        variables: Variables,
        evidence: Evidence = None,
        virtual_evidence: Any = None,
        joint: bool = True,
        show_progress: bool = True,
    ) -> Any:
        """Return a normalised DiscreteFactor over `variables`, or a dict with one for each if `joint` is false."""
        return self._query(self._names(variables, evidence), evidence, virtual_evidence, joint=joint)

    def map_query(
        self,
        variables: Variables = None,
        evidence: Evidence = None,
        virtual_evidence: Any = None,
        show_progress: bool = True,
    ) -> dict[Any, Any]:
        """Return the most probable joint state of `variables`, which are by default all the unobserved ones."""
        return self._map_query(self._names(variables, evidence), evidence, virtual_evidence)

    def calibrate(self) -> None:
        """Set the beliefs to marginals. As in pgmpy, those of an undirected model are not normalised."""
        self._calibrate(maximise=False)

    def max_calibrate(self) -> None:
        """Set the beliefs to max-marginals."""
        self._calibrate(maximise=True)

    def get_cliques(self) -> Any:
        """Return the junction tree's nodes."""
        return self.junction_tree.nodes()

    def get_clique_beliefs(self) -> Beliefs:
        """Return a DiscreteFactor for each clique, from the last calibration."""
        return self.clique_beliefs

    def get_sepset_beliefs(self) -> Beliefs:
        """Return a DiscreteFactor for each frozenset of two neighbouring cliques, from the last calibration."""
        return self.sepset_beliefs

    def _calibrate(self, *, maximise: bool) -> None:
        checked_scale(self._log_z)
        beliefs = calibrated(self.junction_tree, self.solution.variables, self._log_z, maximise=maximise)
        self.clique_beliefs, self.sepset_beliefs = beliefs
