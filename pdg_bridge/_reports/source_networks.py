"""What each source holds on its own, before any compromise."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from pdg_bridge._inference.distribution import Distribution
from pdg_bridge._inference.network import Conditional, Network
from pdg_bridge._model.arc import Arc, entries, rows
from pdg_bridge._model.arrays import Floats
from pdg_bridge._model.names import Name
from pdg_bridge._model.sharing import unshared_alpha
from pdg_bridge._solution import Solution


class SourceNetwork:
    """Some arcs that form a Bayesian network, by position and with parents first, and any other priors."""

    def __init__(self, solution: Solution, network: dict[int, Arc], priors: Sequence[Arc] = ()) -> None:
        self.network, self.priors = network, priors
        variables = solution.variables
        self._variables = {name: variables[name] for arc in network.values() for name in arc.targets}
        self._memory_limit = solution._memory_limit

    def covers(self, names: Iterable[Name]) -> bool:
        """Whether the network holds all of these variables."""
        return all(name in self._variables for name in names)

    def exposed(self, core: Collection[int]) -> list[Name]:
        """Return the variables that a compromise can have moved: all but those whose whole ancestry was peeled."""
        found: dict[Name, None] = {}
        for position, arc in self.network.items():
            if position in core or not arc.beta or any(parent in found for parent in arc.given):
                found.update(dict.fromkeys(arc.targets))
        return list(found)

    @cached_property
    def distribution(self) -> Distribution:
        """The network's distribution."""
        number = {name: i for i, name in enumerate(self._variables)}.__getitem__
        variables = tuple(self._variables.values())
        conditionals = tuple(
            Conditional(tuple(map(number, arc.given)), tuple(map(number, arc.targets)), arc.table)
            for arc in self.network.values()
        )
        return Distribution(Network(variables, conditionals), variables=variables, memory_limit=self._memory_limit)


class SourceNetworks:
    """Each source's arcs, read as far as they go as a Bayesian network.

    A variable is in that network if just one of the source's full tables explains it, and its parents are in the
    network too. So a cycle, a missing prior or two rival tables leave out those variables and all below them.
    """

    def __init__(self, solution: Solution) -> None:
        self._solution = solution
        by_source: dict[Name, dict[int, Arc]] = defaultdict(dict)
        for position, arc in enumerate(solution.pdg.arcs):
            by_source[arc.source][position] = arc
        self.by_source: dict[Name, SourceNetwork] = {}
        for source, arcs in by_source.items():
            network = _parents_first(_unrivalled(arcs))
            priors = [arc for i, arc in arcs.items() if not arc.given and i not in network]
            self.by_source[source] = SourceNetwork(solution, network, priors)

    def joints(self, scopes: Sequence[tuple[Name, ...]]) -> list[list[Floats]]:
        """Return, for each scope, its table by each source that covers it or, if none does, by the patchwork."""
        found: list[list[Floats]] = [[] for _ in scopes]

        def add(view: SourceNetwork, chosen: list[int]) -> None:
            for i, joint in zip(chosen, view.distribution._joints([scopes[i] for i in chosen]), strict=True):
                found[i].append(joint)

        for view in self.by_source.values():
            if view.network and (covered := [i for i, scope in enumerate(scopes) if view.covers(scope)]):
                add(view, covered)
        if uncovered := [i for i, joints in enumerate(found) if not joints]:
            add(self._patchwork, uncovered)
        return found

    @cached_property
    def _patchwork(self) -> SourceNetwork:
        """A network over everything, from the first table that fits each variable. What no table states is uniform."""
        pdg = self._solution.pdg
        stated = sorted((arc for arc in pdg.arcs if arc.beta), key=lambda arc: not unshared_alpha(arc))
        explained = {name for arc in stated for name in arc.targets}
        uniform = [Arc((v.name,), (), np.full(v.size, 1 / v.size), 0.0, 0.0, None) for v in pdg.variables.values()]
        roots = [arc for arc in uniform if arc.targets[0] not in explained]
        return SourceNetwork(self._solution, _parents_first(dict(enumerate([*roots, *map(_filled, stated), *uniform]))))


def _unrivalled(arcs: Mapping[int, Arc]) -> dict[int, Arc]:
    """Keep the full tables that alone explain their targets. A belief counts only where no arc claims a dependence."""
    explained = {name for arc in arcs.values() if unshared_alpha(arc) > 0 for name in arc.targets}
    full = {
        i: arc
        for i, arc in arcs.items()
        if unshared_alpha(arc) > 0 or (explained.isdisjoint(arc.targets) and not arc.is_partial)
    }
    tables = Counter(name for arc in full.values() for name in arc.targets)
    return {i: arc for i, arc in full.items() if all(tables[name] == 1 for name in arc.targets)}


def _parents_first(arcs: Mapping[int, Arc]) -> dict[int, Arc]:
    """Grow a network by taking, again and again, the first arc whose parents it has and whose targets it lacks."""
    waiting = {i: len(arc.given) for i, arc in arcs.items()}
    children = defaultdict(list)
    for i, arc in arcs.items():
        for parent in arc.given:
            children[parent].append(i)
    ready = sorted(i for i, parents in waiting.items() if not parents)
    network, known = {}, set[Name]()
    while ready:
        i = heapq.heappop(ready)
        if known.isdisjoint(arcs[i].targets):
            network[i] = arcs[i]
            known.update(arcs[i].targets)
            for child in (child for name in arcs[i].targets for child in children[name]):
                waiting[child] -= 1
                if not waiting[child]:
                    heapq.heappush(ready, child)
    return network


def _filled(arc: Arc) -> Arc:
    """Return the arc with what each row leaves over spread evenly among its unstated cells."""
    if not arc.is_partial:
        return arc
    of_cell, p, _ = entries(arc)
    table = (p / np.bincount(of_cell))[of_cell].reshape(rows(arc).shape)
    return replace(arc, table=(table / table.sum(axis=1, keepdims=True)).reshape(arc.table.shape))
