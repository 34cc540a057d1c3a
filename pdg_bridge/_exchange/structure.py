"""The closest Bayesian network to a compromise on a given graph, and what it loses.

Among networks q on a graph, KL(mu || q) is least where each table is mu's own conditional, and is then
sum_X H(X | parents of X) - H(mu).
"""

import math
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from pdg_bridge._errors import LimitError, ModelError
from pdg_bridge._exchange.checks import parents_first
from pdg_bridge._exchange.networks import bayesian_network, conditional, exact_network
from pdg_bridge._inference.distribution import Distribution
from pdg_bridge._limits import format_bytes
from pdg_bridge._model.arc import Arc
from pdg_bridge._model.arrays import Floats, log, marginal, spread
from pdg_bridge._model.names import Name, is_known, listing, suggestion, variable_names
from pdg_bridge._model.origin import FactorModel
from pdg_bridge._model.pdg import PDG
from pdg_bridge._model.sharing import unshared_alpha
from pdg_bridge._model.table import Table
from pdg_bridge._trees import elimination
from pdg_bridge._trees.tree import clique_tree

Parents = dict[Name, tuple[Name, ...]]

_BYTES_PER_CELL = 32  # a family's joint, its earlier joint, its conditional and one temporary


def read_structure(pdg: PDG, structure: Any) -> tuple[Parents, list[Arc]]:
    """Return each variable's parents in a DAG or in a source's graph, and the arcs that may fill unreached rows.

    The variables keep the PDG's order, which is all that identifies them in a library without names.
    """
    tables = [arc for arc in pdg.arcs if not arc.is_partial]
    if hasattr(structure, "predecessors"):
        what = "The structure"
        names = set(variable_names(list(structure.nodes), pdg.variables, what))
        parents = {name: tuple(structure.predecessors(name)) for name in pdg.variables if name in names}
    elif is_known(structure, set(pdg.sources)):
        what = f"The graph of {structure!r}"
        tables = [arc for arc in tables if arc.source == structure]
        parents = _source_graph(pdg, [arc for arc in tables if unshared_alpha(arc) > 0] or tables, what)
    else:
        named = [source for source in pdg.sources if source is not None]
        raise ModelError(
            f"The structure {structure!r} is neither a source nor a directed graph, such as networkx.DiGraph(edges). "
            + (suggestion(structure, named) if named else "This PDG's arcs have no source names.")
        )
    if not parents:
        raise ModelError(f"{what} is empty: partial beliefs have no graph. Choose another structure.")
    parents_first(parents, what)
    return parents, tables


def closest_network(compromise: Distribution, parents: Parents, arcs: Sequence[Arc]) -> FactorModel:
    """Return the compromise's conditionals on a graph, with the arcs' numbers in the rows that it does not reach."""
    families = [(*parents[name], name) for name in parents]
    joints = _joints(compromise, families)
    trend = compromise._trend
    earlier = joints if trend is None else compromise._joints(families, earlier=True)
    into: dict[Name, list[Arc]] = {}
    for arc in arcs:
        for target in arc.targets:
            into.setdefault(target, []).append(arc)
    tables = []
    for family, joint, before in zip(families, joints, earlier, strict=True):
        table = conditional(joint)
        mass = joint.sum(axis=-1, keepdims=True)
        unreached = mass == 0
        if trend:
            unreached |= trend.falling(log(mass), log(before.sum(axis=-1, keepdims=True)))
        if unreached.any() and (stated := _stated_table(family, into.get(family[-1], []))) is not None:
            table = np.where(unreached, stated, table)
        tables.append(Table(tuple(compromise.variables[name] for name in family), table))
    return bayesian_network(tables)


def divergence(compromise: Distribution, parents: Parents) -> float:
    """Return the KL divergence from the compromise, over a graph's variables, to the closest network on that graph.

    With V those variables and W their other ancestors, H(V) = H(V, W) - H(W | V). Eliminating W splits the last term
    into one conditional entropy for each of its variables.
    """
    exact = {table.variables[-1]: table.variables for table in exact_network(compromise._network).factors}
    ancestors = set(parents)
    for name in reversed(parents_first({name: family[:-1] for name, family in exact.items()}, "The compromise")):
        if name in ancestors:
            ancestors.update(exact[name])
    own = [family for name, family in exact.items() if name in ancestors]
    families = [(*parents[name], name) for name in parents] + _eliminations(compromise, own, parents)
    entropies = [_conditional_entropy(joint) for joint in _joints(compromise, families + own)]
    return max(math.fsum(entropies[: len(families)]) - math.fsum(entropies[len(families) :]), 0.0)


def _source_graph(pdg: PDG, arcs: Sequence[Arc], what: str) -> Parents:
    parents: Parents = {}
    for arc in arcs:
        for i, target in enumerate(arc.targets):
            these = arc.given + arc.targets[:i]
            if set(parents.setdefault(target, these)) != set(these):
                raise ModelError(
                    f"{what} gives {target!r} two sets of parents, {list(parents[target])} and {list(these)}. "
                    "Give a directed graph as the structure."
                )
    known = {name for arc in arcs for name in arc.variables}
    return {name: parents.get(name, ()) for name in pdg.variables if name in known}


def _stated_table(family: tuple[Name, ...], arcs: Sequence[Arc]) -> Floats | None:
    """Return the child's table from the arc that knows most of its parents and no others, with the family's axes."""
    fitting = [arc for arc in arcs if set(arc.given) <= set(family)]
    if not fitting:
        return None
    arc = max(fitting, key=lambda arc: (sum(name in family for name in arc.variables), arc.beta))
    shared = [name for name in family if name in arc.variables]
    return spread(shared, conditional(marginal(arc.table, arc.variables, shared)), family)


def _eliminations(
    compromise: Distribution, families: Sequence[tuple[Name, ...]], kept: Collection[Name]
) -> list[tuple[Name, ...]]:
    """Eliminate the variables that are not kept. Return each one's neighbours at that moment, followed by itself."""
    names = list(compromise.variables)
    numbers = {name: i for i, name in enumerate(names)}
    scopes = [[numbers[name] for name in family] for family in families]
    tree = clique_tree([variable.size for variable in compromise.variables.values()], scopes)
    order = dict.fromkeys([*(clique[-1] for clique in tree.cliques), *range(len(names))])
    steps = elimination.in_order(scopes, [number for number in order if names[number] not in kept])
    return [tuple(names[number] for number in (*around, own)) for own, around in steps]


def _joints(compromise: Distribution, families: Sequence[tuple[Name, ...]]) -> list[Floats]:
    cells = [math.prod(compromise.variables[name].size for name in family) for family in families]
    if _BYTES_PER_CELL * sum(cells) > compromise._memory_limit:
        raise LimitError(
            f"This structure needs tables past the memory limit of {format_bytes(compromise._memory_limit)}. The "
            f"largest is over {listing(families[cells.index(max(cells))])}. Choose a sparser graph, or solve with a "
            "higher memory_limit."
        )
    return compromise._joints(families)


def _conditional_entropy(joint: Floats) -> float:
    reached = joint > 0
    return float(-joint[reached] @ np.log(conditional(joint)[reached]))
