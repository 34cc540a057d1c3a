"""Small made-up models, and their joint tables by enumeration."""

import itertools

import numpy as np
from pgmpy.factors.discrete import DiscreteFactor

import pdg_bridge as pb
from pdg_pgmpy.versions import MarkovNetwork
from tests.support import brute

STATES = {"A": ["a0", "a1"], "B": ["b0", "b1", "b2"], "C": ["c0", "c1", "c2", "c3"], "D": ["d0", "d1"]}
NAMES = list(STATES)
LOOP = [("A", "B"), ("B", "C"), ("C", "D"), ("D", "A")]


def network(parents, seed, states=STATES):
    """Return a random Bayesian network, as an unchanged import."""
    rng = np.random.default_rng(seed)
    variables = {name: pb.Variable(name, states[name]) for name in parents}
    factors = []
    for name, given in parents.items():
        axes = tuple(variables[each] for each in (*given, name))
        factors.append(pb.Table(axes, rng.dirichlet(np.full(axes[-1].size, 2), [axis.size for axis in axes[:-1]])))
    return pb.to_pdg(pb.FactorModel(kind="bayesian_network", variables=tuple(variables.values()), factors=factors))


def rivals():
    left = network({"A": "", "B": "A", "C": "B", "D": "C"}, 1)
    right = network({"D": "", "A": "D", "C": "AD"}, 2)
    return pb.merge({"left": left, "right": right})


def factor(scope, values):
    sizes = [len(STATES[name]) for name in scope]
    return DiscreteFactor(list(scope), sizes, values, state_names={name: list(STATES[name]) for name in scope})


def loop(seed=0):
    rng = np.random.default_rng(seed)
    model = MarkovNetwork(LOOP, latents=["C"])
    model.add_factors(*(factor(edge, 9 * rng.random([len(STATES[name]) for name in edge])) for edge in LOOP))
    return model


def product(model, names=NAMES):
    """Return the unnormalised product of a pgmpy model's tables."""
    tables = model.cpds if hasattr(model, "cpds") else model.factors
    return brute.product(list(names), [(table.variables, table.values) for table in tables])


def cases(shape):
    return np.array(list(itertools.product(*map(range, shape))))


def assert_same(first, second):
    """Assert that two PDGs have the same variables, families and numbers, to the bit."""
    assert list(first.variables.values()) == list(second.variables.values())
    assert first.latents == second.latents
    for ours, theirs in zip(first.arcs, second.arcs, strict=True):
        assert (ours.given, ours.targets) == (theirs.given, theirs.targets)
        np.testing.assert_array_equal(ours.table, theirs.table)
