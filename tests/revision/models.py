"""Small networks to revise, and the cost of a revision worked out on the full joint table."""

import math

import numpy as np
from scipy.optimize import minimize, minimize_scalar
from scipy.special import rel_entr, softmax

import pdg_bridge as pb
from tests.support import brute


def network(*tables, states=None, source=None):
    """Build a network from (variable, parents, table). Its states are 0, 1, ..., unless `states` names them."""
    pdg = pb.PDG()
    for name, _, table in tables:
        pdg.add_variable(name, (states or {}).get(name, range(np.shape(table)[-1])))
    for name, parents, table in tables:
        pdg.add_arc([name], table, given=list(parents), source=source)
    return pdg


def random_network(rng, families, source=None):
    sizes = {"A": 2, "B": 3, "C": 2, "D": 2, "H": 2}
    shapes = {name: [sizes[parent] for parent in parents] for name, parents in families.items()}
    tables = [(name, families[name], rng.dirichlet([3] * sizes[name], shapes[name])) for name in families]
    return network(*tables, source=source)


def tables(revision):
    return {arc.targets[0]: arc.table for arc in revision.network.arcs}


def counts(revision):
    return {arc.targets[0]: arc.counts for arc in revision.network.arcs}


def chance(joint, about, given=None):
    """Return P(about | given) from a joint table whose axes are A, B, C and so on."""

    def mass(*events):
        kept = joint
        for name, states in (item for event in events for item in (event or {}).items()):
            axis = "ABCDH".index(name)
            inside = np.zeros(joint.shape[axis])
            inside[states] = 1
            kept = kept * inside.reshape([-1 if i == axis else 1 for i in range(joint.ndim)])
        return kept.sum()

    return mass(about, given) / mass(given)


def binary_kl(p, q):
    return rel_entr(p, q) + rel_entr(1 - p, 1 - q)


def pair_cost(q1, q2, ratio, odds):
    """Return the least KL(p1 || q1) + KL(p2 || q2) over the pairs with an odds ratio or a risk ratio."""

    def cost(p2):
        return binary_kl(ratio * p2 / (1 + odds * (ratio - 1) * p2), q1) + binary_kl(p2, q2)

    return minimize_scalar(cost, bounds=(0, 1 if odds else min(1, 1 / ratio)), options={"xatol": 1e-11}).fun


def best_tables(host, cases, extra, constraints=()):
    """Minimise the host's cost plus `extra(joint)` by SLSQP with numerical derivatives. Constraints take the joint."""
    names, old = list(host.variables), brute.network_joint(host)
    weights = [np.maximum(1, cases * brute.marginal(old, names, arc.given)) for arc in host.arcs]
    cuts = np.cumsum([arc.table.size for arc in host.arcs])[:-1]

    def unpack(x):
        return [
            softmax(y.reshape(arc.table.shape), axis=-1) for y, arc in zip(np.split(x, cuts), host.arcs, strict=True)
        ]

    def joint(x):
        return brute.product(names, [(arc.variables, table) for arc, table in zip(host.arcs, unpack(x), strict=True)])

    def cost(x):
        rows = zip(weights, host.arcs, unpack(x), strict=True)
        own = math.fsum((weight * rel_entr(arc.table, new).sum(axis=-1)).sum() for weight, arc, new in rows)
        return (own + extra(joint(x))) / cases

    found = minimize(
        cost,
        np.log(np.concatenate([arc.table.ravel() for arc in host.arcs])),
        method="SLSQP",
        constraints=[{"type": kind, "fun": lambda x, f=f: f(joint(x))} for kind, f in constraints],
        options={"ftol": 1e-13, "maxiter": 500},
    )
    return {arc.targets[0]: table for arc, table in zip(host.arcs, unpack(found.x), strict=True)}, found.fun * cases


def assert_tables(revision, expected, tolerance):
    assert revision.converged
    for name, table in expected.items():
        assert np.abs(tables(revision)[name] - table).max() <= tolerance, name
