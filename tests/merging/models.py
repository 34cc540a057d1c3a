"""Small seeded networks, and ways to compare them, for the tests of merging."""

import functools
from pathlib import Path

import numpy as np

import pdg_bridge as pb
from tests.support import brute

EXAMPLES = Path(__file__).parents[2] / "examples"


@functools.cache
def examples():
    """Return the two example networks, which are shared between callers and so must not be changed."""
    return {name: pb.load(EXAMPLES / f"{name}.bif") for name in ("clinic", "registry")}


def network(rng, parents, sizes, *, zeros=0.0, source=None):
    """Return a network on the graph `parents`, with states "s0", "s1"... and about the share `zeros` of entries 0."""
    pdg = pb.PDG()
    for name in parents:
        pdg.add_variable(name, [f"s{i}" for i in range(sizes[name])])
    for name, given in parents.items():
        table = rng.dirichlet(np.full(sizes[name], 2.0), [sizes[parent] for parent in given])
        table[(rng.random(table.shape) < zeros) & (table < table.max(axis=-1, keepdims=True))] = 0
        pdg.add_arc(name, table / table.sum(axis=-1, keepdims=True), given, source=source)
    return pdg


def random_network(seed):
    """Return a network of five variables, with zeros if the seed is odd."""
    rng = np.random.default_rng(seed)
    names = "ABCDE"
    parents = {
        name: [str(p) for p in rng.permutation(list(names[:i]))[: rng.integers(1, 3)]] for i, name in enumerate(names)
    }
    return network(rng, parents, dict(zip(names, (2, 3, 4, 2, 3), strict=True)), zeros=0.2 * (seed % 2))


def prior(name, states, probabilities, **options):
    pdg = pb.PDG()
    pdg.add_variable(name, states)
    pdg.add_arc([name], probabilities, **options)
    return pdg


def conditional(joint, names, target, given):
    """Return P(target | given) from a joint table, uniform on the rows that it never reaches."""
    family = brute.marginal(joint, names, [*given, target])
    totals = family.sum(axis=-1, keepdims=True)
    return np.divide(family, totals, out=np.full(family.shape, 1 / family.shape[-1]), where=totals > 0)


def contents(pdg):
    """Return everything in a PDG, in a form that == compares."""
    arcs = [(a.targets, a.given, a.table.tobytes(), a.alpha, a.own_alpha, a.beta, a.source) for a in pdg.arcs]
    return list(pdg.variables.values()), arcs, pdg.latents
