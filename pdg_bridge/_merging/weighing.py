"""Setting betas from the number of cases that each source is worth.

Beta is proportional to cases, and so is each rival's share of alpha. The unit, which earns a beta of 1, is the mean
worth of the rivals for one variable: the variable for which that is least. So no alpha is above its beta, and gamma = 1
is convex. A smaller unit would be convex too, but large betas drown gamma, and predict worse.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from statistics import fmean
from typing import Any

from pdg_bridge._model.arc import Arc
from pdg_bridge._model.names import Name
from pdg_bridge._model.pdg import PDG
from pdg_bridge._model.reweighting import count_factor, reweighted
from pdg_bridge._model.sharing import is_belief, share_alpha, unshared_alpha


def weigh(pdg: PDG, cases: Mapping[Name, float], factors: Mapping[Name, float]) -> None:
    """Record what sources are worth, set their betas from that or else multiply them by `factors`, and share alpha."""
    for source, count in cases.items():
        _record_cases(pdg, source, count)
    for source, factor in factors.items():
        if factor != 1:
            pdg.scale_source(source, factor)
    pdg._arcs = share_alpha(pdg._arcs, range(len(pdg._arcs)))
    if worth := {source: count for source, count in _worth(pdg._arcs, cases).items() if source not in factors}:
        pdg._arcs = share_alpha(_weighed(pdg._arcs, worth), range(len(pdg._arcs)))


def _record_cases(pdg: PDG, source: Name, count: float) -> None:
    """A belief that came with cases of its own keeps them."""
    scale = count_factor([arc for arc in pdg._arcs if arc.source == source], count)

    def recorded(statement: Any) -> Any:
        is_table = isinstance(statement, Arc) and not is_belief(statement)
        return reweighted(statement, None, None, count, scale) if is_table or statement.cases is None else statement

    pdg._change(source, recorded)


def _weighed(arcs: Sequence[Arc], worth: Mapping[Name, float]) -> list[Arc]:
    """Return the arcs with their new betas. Their alpha must have been shared, which shows who the rivals are."""
    soft = {i for i, arc in enumerate(arcs) if arc.source in worth and arc.beta > 0 and not arc.is_hard}
    rivals: dict[tuple[Name, ...], list[float]] = defaultdict(list)
    for i in soft:
        if arcs[i].alpha > 0:
            alone = len(arcs[i].targets) > 1
            rivals[(i, None) if alone else arcs[i].targets].append(worth[arcs[i].source])
    unit = min(map(fmean, rivals.values() or [worth.values()]))
    return [_with_weight(arc, worth[arc.source] / unit) if i in soft else arc for i, arc in enumerate(arcs)]


def _worth(arcs: Sequence[Arc], cases: Mapping[Name, float]) -> dict[Name, float]:
    """Return the given cases, those of an earlier merge, and then the counts of sources whose betas nobody has set."""
    earlier = {arc.source: arc.cases for arc in reversed(arcs) if arc.case_weight and arc.cases}
    if not cases and not earlier:
        return {}
    by_hand = {arc.source for arc in arcs if arc.beta != 1 and not arc.is_hard and not arc.case_weight}
    own: dict[Name, float] = {}
    for arc in arcs:
        count = arc.counts.sum() if arc.counts is not None else arc.cases if unshared_alpha(arc) > 0 else None
        if count and arc.source not in by_hand:
            own[arc.source] = max(own.get(arc.source, 0.0), float(count))
    return {**earlier, **own, **cases}


def _with_weight(arc: Arc, weight: float) -> Arc:
    """A table's beta is replaced. A belief's is multiplied, and so is one that was scaled after an earlier merge."""
    unweighed = arc.beta if is_belief(arc) else max(unshared_alpha(arc), 1.0)
    scale = arc.beta / arc.case_weight if arc.case_weight else unweighed
    return replace(arc, beta=scale * weight, case_weight=weight)
