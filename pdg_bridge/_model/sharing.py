"""Sharing alpha among the arcs that explain one variable, so that no dependence is counted twice."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace

from pdg_bridge._model.arc import Arc
from pdg_bridge._model.names import Name


def unshared_alpha(arc: Arc) -> float:
    """Return the alpha that the arc had before any merge."""
    return arc.alpha if arc.own_alpha is None else arc.own_alpha


def share_alpha(arcs: Sequence[Arc], sharing: Collection[int]) -> list[Arc]:
    """Return the arcs, with alpha shared afresh among those at the positions in `sharing`.

    Only single-target arcs with a positive alpha of their own take part. An arc gets 0 if a rival has all of its
    parents and more, and its own source knows none of the extra variables: that source could have no view on the
    dependence. The k arcs into a variable that remain each get their own alpha divided by k.
    """
    known: dict[Name, set[Name]] = defaultdict(set)
    rivals: dict[Name, list[int]] = defaultdict(list)
    for position, arc in enumerate(arcs):
        known[arc.source].update(arc.variables)
        if position in sharing and len(arc.targets) == 1 and unshared_alpha(arc) > 0:
            rivals[arc.targets[0]].append(position)

    def yields(arc: Arc, rival: Arc) -> bool:
        parents, others = set(arc.given), set(rival.given)
        return parents < others and known[arc.source].isdisjoint(others - parents)

    shared = list(arcs)
    for positions in rivals.values():
        staying = [i for i in positions if not any(yields(arcs[i], arcs[j]) for j in positions)]
        for i in positions:
            own = unshared_alpha(arcs[i])
            alpha = own / len(staying) if i in staying else 0.0
            if (alpha, own) != (arcs[i].alpha, arcs[i].own_alpha):
                shared[i] = replace(arcs[i], alpha=alpha, own_alpha=own)
    return shared
