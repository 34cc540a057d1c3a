"""Seeded PDGs of three variables whose marginals are hard to get right. Each comes with a gamma."""

import itertools
import math

import numpy as np

import pdg_bridge as pb
from tests.support.generate import empty

NAMES = ["X0", "X1", "X2"]


def pooled_betas(seed):
    """Two networks on one graph, with betas up to 1e12 apart, that differ in a few rows."""
    rng = np.random.default_rng(seed)
    tables = _tables(rng)
    rival = [_some_rows_moved(rng, table, 10 ** rng.uniform(-2, 0)) for table in tables]
    sources = {"a": _network(tables), "b": _network(rival)}
    return pb.merge(sources, beta={"b": 10 ** rng.uniform(2, 12)}), rng.choice([0, 0, 0, 0.1])


def rare_condition(seed):
    """A belief, mostly hard, given a state whose probability is from 1e-6 down to 1e-18."""
    rng = np.random.default_rng(seed)
    tables = _tables(rng)
    rare = rng.integers(2)
    tables[rare][..., 0] *= 10 ** -rng.uniform(6, 18)
    pdg = _network([table / table.sum(axis=-1, keepdims=True) for table in tables])
    pdg.believe({"X2": 0}, rng.uniform(0.1, 0.9), {NAMES[rare]: 0}, beta=rng.choice([math.inf, math.inf, 1]))
    if rng.random() < 0.5:
        pdg.believe({"X2": 0}, rng.uniform(0.3, 0.7))
    return pdg, rng.choice([0, 0, 0.01, 1])


def near_tie(seed):
    """A network, and a copy or some of its own probabilities that are off by 1e-10 to 1e-2."""
    rng = np.random.default_rng(seed)
    tables, noise = _tables(rng), 10 ** rng.uniform(-10, -2)
    pdg = _network(tables)
    if rng.random() < 0.5:
        return pb.merge({"a": pdg, "b": _network([_some_rows_moved(rng, table, noise) for table in tables])}), 0
    joint = np.einsum("a,ab,abc->abc", tables[0], np.broadcast_to(tables[1], tables[2].shape[:2]), tables[2])
    pdg.remove_arc(pdg.arcs[rng.integers(2)])
    pair = joint.sum(axis=1)
    pdg.add_arc("X2", _some_rows_moved(rng, pair / pair.sum(axis=1, keepdims=True), noise), "X0", alpha=0)
    return pdg, 0


def boundary(seed):
    """Hard beliefs that can be met only with zeros, though none states a zero. All are exact floats."""
    rng = np.random.default_rng(seed)
    tables = _tables(rng)
    pdg = _network(tables)
    a, b, c = rng.permutation(NAMES).tolist()
    if rng.random() < 0.5:  # the mean of some rows is the least of them
        p = np.sort(rng.choice(np.arange(1, 64), pdg.variables[a].size, replace=False)) / 64
        for state, value in enumerate(p):
            pdg.believe({b: 0}, value, {a: state}, beta=math.inf)
        pdg.believe({b: 0}, p[0], beta=math.inf)
        pdg.believe({c: 0}, rng.integers(1, 16) / 16, {a: 1}, beta=math.inf)
    else:  # an event is as likely as a part of it
        p = rng.integers(1, 64) / 64
        pdg.believe({a: 0}, p, beta=math.inf)
        pdg.believe({a: 0, b: 0}, p, beta=math.inf)
        pdg.believe({c: 0}, rng.integers(1, 16) / 16, {a: 0, b: 1}, beta=math.inf)
    return pdg, rng.choice([0, 0, 0.1, 1])


KINDS = {kind.__name__: kind for kind in (pooled_betas, rare_condition, near_tie, boundary)}


def small_evidence(pdg):
    """Yield all the evidence on no variable, one or two."""
    for count in range(3):
        for names in itertools.combinations(pdg.variables, count):
            for states in itertools.product(*(pdg.variables[name].states for name in names)):
                yield dict(zip(names, states, strict=True))


def _tables(rng):
    sizes = rng.permutation([2, 2, rng.integers(2, 4)])
    parents = [(), sizes[: rng.integers(2)], sizes[:2]]
    return [rng.dirichlet([2.0] * size, tuple(given)) for size, given in zip(sizes, parents, strict=True)]


def _network(tables):
    pdg = empty([table.shape[-1] for table in tables])
    for name, table in zip(NAMES, tables, strict=True):
        pdg.add_arc(name, table, NAMES[: table.ndim - 1])
    return pdg


def _some_rows_moved(rng, table, noise):
    chosen = rng.random((*table.shape[:-1], 1)) < 0.4
    moved = table * np.exp(noise * rng.standard_normal(table.shape))
    return np.where(chosen, moved / moved.sum(axis=-1, keepdims=True), table)
