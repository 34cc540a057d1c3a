"""How the compromise differs from the sources' own distributions: marginals that moved, and new dependences."""

from collections.abc import Iterable, Mapping

import numpy as np

from pdg_bridge._model.arrays import Floats, marginal
from pdg_bridge._model.names import Name
from pdg_bridge._reports.contents import Dependence, MovedMarginal, rank
from pdg_bridge._reports.families import Family
from pdg_bridge._reports.source_networks import SourceNetworks
from pdg_bridge._solution import Solution

MOVED = 5e-4  # a marginal that moved less than this looks the same to three decimals
INTRODUCED = 1e-4  # nats; about the mutual information of two fair coins with a correlation of 0.014


def moved_marginals(solution: Solution, networks: SourceNetworks) -> list[MovedMarginal]:
    """Return the stated marginals that the compromise moved, furthest first."""
    wanted = {source: view.exposed(solution._core) for source, view in networks.by_source.items()}
    found = [shift for shift in compare_marginals(solution, networks, wanted) if shift.distance >= MOVED]
    return sorted(found, key=lambda shift: rank(shift.distance))


def compare_marginals(
    solution: Solution, networks: SourceNetworks, wanted: Mapping[Name, list[Name]]
) -> list[MovedMarginal]:
    """Compare the compromise with each source's `wanted` marginals, and with every prior outside its network."""
    stated: list[tuple[Name, Name, Floats]] = []
    for source, view in networks.by_source.items():
        if wanted[source]:
            tables = view.distribution.marginals(variables=wanted[source])
            stated += [(source, name, table.values) for name, table in tables.items()]
        stated += [
            (source, name, marginal(arc.table, arc.targets, [name])) for arc in view.priors for name in arc.targets
        ]
    if not stated:
        return []
    compromise = solution.marginals(variables=list(dict.fromkeys(name for _, name, _ in stated)))
    found = []
    for source, name, before in stated:
        after = compromise[name].values
        change = np.nan_to_num(after - before)
        distance = float(np.abs(change).sum() + abs(change.sum())) / 2  # unstated states take up the net change
        found += [
            MovedMarginal(source, name, state, p, q, distance)
            for state, p, q in zip(solution.variables[name].states, before.tolist(), after.tolist(), strict=True)
            if not np.isnan(p)
        ]
    return found


def introduced_dependences(families: Iterable[Family], networks: SourceNetworks) -> list[Dependence]:
    """Return the sets of parents that depend on each other more than in any source's network, most changed first."""
    by_parents: dict[frozenset[Name], Family] = {}
    for family in families:
        if len(family.arc.given) > 1:
            by_parents.setdefault(frozenset(family.arc.given), family)
    scopes = [family.arc.given for family in by_parents.values()]
    found = []
    for (arc, joint, _), stated in zip(by_parents.values(), networks.joints(scopes), strict=True):
        before = max(map(_total_correlation, stated))
        after = _total_correlation(joint.sum(axis=1).reshape(arc.table.shape[: len(arc.given)]))
        if after - before >= INTRODUCED:
            found.append(Dependence(arc.given, arc.targets, before, after))
    return sorted(found, key=lambda dependence: rank(dependence.compromise - dependence.stated))


def _total_correlation(joint: Floats) -> float:
    """Return sum_i H(X_i) - H(X_1, ..., X_n), which for two variables is their mutual information."""
    axes = range(joint.ndim)
    return max(sum(_entropy(marginal(joint, axes, [axis])) for axis in axes) - _entropy(joint), 0.0)


def _entropy(probabilities: Floats) -> float:
    positive = probabilities[probabilities > 0]
    return float(-positive @ np.log(positive))
