"""pgmpy's models as plain tables."""

from typing import Any

import numpy as np
from pgmpy.factors.discrete import TabularCPD
from pgmpy.models import (
    DiscreteBayesianNetwork,
    DiscreteMarkovNetwork,
    FactorGraph,
    FunctionalBayesianNetwork,
    JunctionTree,
)

import pdg_bridge as pb


def describe(model: Any) -> pb.FactorModel:
    """Return a discrete pgmpy model as plain tables. `pdg_bridge.to_pdg` calls this."""
    shared: dict[str, Any] = {"latents": frozenset(getattr(model, "latents", ())), "name": str(_name(model))}
    if isinstance(model, DiscreteBayesianNetwork) and not isinstance(model, FunctionalBayesianNetwork):
        cpds = _conditionals(model)
        variables = tuple(cpd.axes[-1] for cpd in cpds)
        return pb.FactorModel(kind="bayesian_network", variables=variables, factors=cpds, edges=_edges(model), **shared)
    if isinstance(model, DiscreteMarkovNetwork):
        kind, names = "markov_network", list(model.nodes)
        shared["edges"] = _edges(model)
    elif isinstance(model, FactorGraph):
        kind, names = "factor_graph", _variable_nodes(model)
    elif isinstance(model, JunctionTree):
        kind, names = "junction_tree", list(dict.fromkeys(name for clique in model.nodes for name in clique))
        shared.update(edges=_edges(model), cliques=tuple(model.nodes))
    else:
        raise pb.UnsupportedModelError(
            f"A pgmpy {type(model).__name__} cannot be converted. Give a DiscreteBayesianNetwork, "
            "DiscreteMarkovNetwork, FactorGraph or JunctionTree: discretise continuous variables, unroll a dynamic "
            "network, and add tables to a bare graph."
        )
    factors = tuple(_table(factor) for factor in model.factors)
    return pb.FactorModel(kind=kind, variables=_variables(names, factors), factors=factors, **shared)  # type: ignore[arg-type]


def _name(model: Any) -> Any:
    return getattr(model, "name", None) or ""


def _edges(model: Any) -> tuple[tuple[Any, Any], ...]:
    return tuple(model.edges())


def _table(factor: Any) -> pb.Table:
    values = factor.values.detach().cpu() if hasattr(factor.values, "detach") else factor.values
    axes = tuple(pb.Variable(name, factor.state_names[name]) for name in factor.variables)
    return pb.Table(axes, np.asarray(values))


def _conditionals(model: Any) -> tuple[pb.Table, ...]:
    """Return the CPDs in the order of the nodes, each with its child moved from the first axis to the last."""
    cpds = {cpd.variable: cpd for cpd in model.cpds}
    tables = []
    for name in model.nodes:
        if name not in cpds:
            raise pb.ModelError(f"Variable {name!r} has no CPD. Add one with add_cpds, or fit the network to data.")
        if not isinstance(cpds[name], TabularCPD):
            raise pb.UnsupportedModelError(
                f"Variable {name!r} has a {type(cpds[name]).__name__}. Replace it by a TabularCPD."
            )
        table = _table(cpds[name])
        parents = list(model.predecessors(name))
        if set(parents) != set(table.variables[1:]):
            raise pb.ModelError(
                f"Variable {name!r} has the parents {parents} in the graph, and {list(table.variables[1:])} in its "
                "CPD. Change the edges or the CPD so that they agree."
            )
        tables.append(pb.Table(table.axes[1:] + table.axes[:1], np.moveaxis(table.values, 0, -1)))
    return tuple(tables)


def _variable_nodes(graph: Any) -> list[Any]:
    """Return a factor graph's variables. Equal factors share one node, so the factors are read from `.factors`."""
    scopes = {frozenset(factor.variables) for factor in graph.factors}
    names = []
    for node in graph.nodes:
        if not hasattr(node, "cardinality"):
            names.append(node)
        elif frozenset(node.variables) not in scopes:
            raise pb.ModelError(f"The factor over {node.variables} is only a node. Add it with add_factors too.")
    return names


def _variables(names: list[Any], factors: tuple[pb.Table, ...]) -> tuple[pb.Variable, ...]:
    """Return the variables, with their states in the order of the first factor that holds each."""
    first = {axis.name: axis for factor in reversed(factors) for axis in factor.axes}
    for name in names:
        if name not in first:
            raise pb.ModelError(f"Variable {name!r} is in no factor, so its states are unknown. Add a factor over it.")
    return tuple(first[name] for name in names)
