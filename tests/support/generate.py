"""Seeded PDGs for the tests and the benchmarks."""

import math

import numpy as np

import pdg_bridge as pb
from tests.support.oracle import FullJoint


def random_table(rng, pdg, given, targets, zeros=0.0):
    """Return a table with uniform random rows, and about the given share of zeros."""
    shape = [pdg.variables[name].size for name in (*given, *targets)]
    rows = rng.dirichlet(np.ones(math.prod(shape[len(given) :])), math.prod(shape[: len(given)]))
    rows[(rng.random(rows.shape) < zeros) & (rows < rows.max(axis=1, keepdims=True))] = 0
    return (rows / rows.sum(axis=1, keepdims=True)).reshape(shape)


def random_ends(rng, names, most_given=2, most_targets=2):
    """Return (given, targets), with no variable in both."""
    names = [names[i] for i in rng.permutation(len(names))]
    targets = int(rng.integers(1, min(most_targets, len(names)) + 1))
    return names[targets : targets + rng.integers(most_given + 1)], names[:targets]


def empty(sizes):
    pdg = pb.PDG()
    for i, size in enumerate(sizes):
        pdg.add_variable(f"X{i}", range(size))
    return pdg


def small(seed):
    """Return a PDG with a different size on every axis, zeros, a hard arc in one of three, and a partial belief."""
    rng = np.random.default_rng(seed)
    pdg = empty(rng.permutation([2, 3, 4, 5]))
    names = list(pdg.variables)
    for _ in range(5):
        given, targets = random_ends(rng, names)
        table = random_table(rng, pdg, given, targets, zeros=0.1)
        pdg.add_arc(targets, table, given, alpha=rng.choice([0, 0.5, 1]), beta=rng.uniform(1, 3))
    if seed % 3 == 0:
        pdg.add_arc(names[0], random_table(rng, pdg, names[1:2], names[:1], zeros=0.1), names[1], beta=math.inf)
    pdg.believe({names[2]: 0}, rng.uniform(0.1, 0.9), {names[3]: 1}, beta=math.inf if seed % 4 == 1 else 2.0)
    return pdg


def with_ranges(seed):
    """Return a small PDG with ranges on events, and its full joint. Only the first range may be hard."""
    rng = np.random.default_rng(seed)
    pdg = empty([2, 3, 2])
    for target, given in ("X0", []), ("X1", ["X0"]), ("X2", ["X1"]):
        if rng.random() < 0.8:
            pdg.add_arc(target, random_table(rng, pdg, given, [target]), given)
    full, states = FullJoint(pdg), dict(zip(pdg.variables, np.indices([2, 3, 2]).reshape(3, -1), strict=True))
    for number in range(3):
        about, given = (
            {name: rng.permutation(size := pdg.variables[name].size)[: rng.integers(1, size)].tolist() for name in end}
            for end in random_ends(rng, list(pdg.variables))[::-1]
        )
        (low, high), beta = np.sort(rng.random(2)), math.inf if number == 0 and seed % 2 else rng.uniform(0.5, 3)
        pdg.believe(about, between=(low, high), given=given, beta=beta)
        row, event = (
            np.prod([np.ones(12), *(np.isin(states[name], chosen) for name, chosen in end.items())], axis=0)
            for end in (given, given | about)
        )
        full.floors += [(beta, low, event, row), (beta, 1 - high, row - event, row)]
    return pdg, full


def joint_experiment(seed):
    """Return a PDG like those of the paper's first experiment: 5 to 9 variables of 2 or 3 states, 7 to 14 arcs."""
    rng = np.random.default_rng(seed)
    pdg = empty(rng.integers(2, 4, rng.integers(5, 10)))
    for _ in range(rng.integers(7, 15)):
        given, targets = random_ends(rng, list(pdg.variables), most_given=3)
        pdg.add_arc(targets, random_table(rng, pdg, given, targets), given)
    return pdg


def k_tree(seed, variables, width, arcs):
    """Return random arcs on the cliques of a random k-tree, over variables of 2 or 3 states."""
    rng = np.random.default_rng(seed)
    pdg = empty(rng.integers(2, 4, variables))
    names = list(pdg.variables)
    cliques = [names[: width + 1]]
    for name in names[width + 1 :]:
        clique = cliques[rng.integers(len(cliques))]
        cliques.append([*(clique[i] for i in rng.permutation(width + 1)[:width]), name])
    for _ in range(arcs):
        given, targets = random_ends(rng, cliques[rng.integers(len(cliques))], most_given=width)
        pdg.add_arc(targets, random_table(rng, pdg, given, targets), given)
    return pdg


def chain(seed, length):
    """Return a second-order and a first-order chain over the same ternary variables, which disagree."""
    rng = np.random.default_rng(seed)
    pdg = empty([3] * length)
    names = list(pdg.variables)
    for i, name in enumerate(names):
        for order in (2, 1):
            given = names[max(0, i - order) : i]
            pdg.add_arc([name], rng.dirichlet([2.0] * 3, [3] * len(given)), given, alpha=0.5)
    return pdg


def perturbed(pdg, seed, noise=0.5, dropped=0.3):
    """Return a copy of a network whose tables have log-normal noise, and a share of which lack one parent."""
    rng = np.random.default_rng(seed)
    copy = pb.PDG()
    for variable in pdg.variables.values():
        copy.add_variable(variable.name, variable.states)
    for arc in pdg.arcs:
        table, given = arc.table, list(arc.given)
        if given and rng.random() < dropped:
            axis = int(rng.integers(len(given)))
            table = table.mean(axis=axis)
            del given[axis]
        table = table * np.exp(noise * rng.standard_normal(table.shape))
        copy.add_arc(arc.targets, table / table.sum(axis=-1, keepdims=True), given)
    return copy


def with_rival(network, seed):
    """Return a library's network merged with a perturbed copy, as the sources "original" and "rival"."""
    original = pb.to_pdg(network)
    return pb.merge({"original": original, "rival": perturbed(original, seed)})


def hostile(seed):
    """Return a small PDG with the things that break solvers, and a gamma in its convex range.

    It may have zeros, entries down to 1e-12, deterministic tables, one-state variables, hard arcs, partial beliefs
    and near-ties. Its betas lie anywhere from 1e-4 to 1e6, within a factor of 1e4 of each other.
    """
    rng = np.random.default_rng(seed)
    pdg = empty(rng.choice([1, 2, 3, 4], rng.integers(2, 6), p=[0.1, 0.45, 0.3, 0.15]))
    names = list(pdg.variables)
    spread = rng.choice([0, 1, 2, 4])
    lowest = rng.uniform(-4, 6 - spread)
    for _ in range(rng.integers(2, 9)):
        beta = math.inf if rng.random() < 0.12 else 10 ** (lowest + spread * rng.choice([0, 1, rng.random()]))
        given, targets = random_ends(rng, names)
        kind = rng.choice(
            ["plain", "zeros", "tiny", "deterministic", "partial", "tie"], p=[0.3, 0.15, 0.15, 0.1, 0.15, 0.15]
        )
        full = [arc for arc in pdg.arcs if not arc.is_partial]
        if kind == "partial":
            event, condition = (
                {name: rng.integers(pdg.variables[name].size) for name in end} for end in (targets, given)
            )
            certain = math.prod(pdg.variables[name].size for name in targets) == 1
            pdg.believe(
                event,
                1 if certain else rng.choice([rng.random(), 1e-12, 0, 1], p=[0.7, 0.1, 0.1, 0.1]),
                condition,
                beta=beta,
            )
            continue
        if kind == "tie" and full:
            given, targets, table = _near_tie(rng, full[rng.integers(len(full))])
        else:
            table = random_table(rng, pdg, given, targets, zeros={"zeros": 0.3, "deterministic": 1}.get(kind, 0))
        if kind == "tiny":
            table = table * 10.0 ** (-rng.uniform(0, 12, table.shape) * (rng.random(table.shape) < 0.4))
        table = table / table.sum(axis=tuple(range(len(given), table.ndim)), keepdims=True)
        pdg.add_arc(targets, table, given, alpha=rng.choice([0, 0.5, 1]), beta=beta)
    convex = min((arc.beta / max(arc.alpha, 0.5) for arc in pdg.arcs if not arc.is_hard), default=1.0)
    return pdg, [0, 0, 0, 1e-4, 1e-2, 0.5, 1][rng.integers(7)] * convex


def _near_tie(rng, arc):
    """Return a rival to an arc that differs by next to nothing: the same table, or its first row with no condition."""
    given, table = list(arc.given), arc.table
    if given and rng.random() < 0.5:
        given, table = given[1:], table[0]
    return (
        given,
        list(arc.targets),
        table * np.exp(rng.choice([0, 1e-12, 1e-8, 1e-4, 1e-2]) * rng.standard_normal(table.shape)),
    )


def fitted(seed, causes=5, states=4, cases=200):
    """Return a merge of four graphs that were fitted to the same few cases, so that most rows are the uniform prior.

    One binary effect depends on most or all of the causes. Such a merge is full of ties, and much of its mass vanishes.
    """
    rng = np.random.default_rng(seed)
    sizes = [*[states] * causes, 2]
    hidden = rng.normal(size=(cases, 2)) @ rng.normal(size=(2, len(sizes))) + rng.normal(size=(cases, len(sizes)))
    data = [np.digitize(x, np.sort(rng.choice(x, size - 1))) for x, size in zip(hidden.T, sizes, strict=True)]
    sources = {}
    for source in range(4):
        sources[source] = pdg = empty(sizes)
        order = [*rng.permutation(causes), causes]
        for place, child in enumerate(order):
            parents = rng.permutation(order[:place])[: causes - source if child == causes else rng.integers(3)]
            family = [*map(int, parents), child]
            counts = np.full([sizes[i] for i in family], 1 / math.prod(sizes[i] for i in family))
            np.add.at(counts, tuple(data[i] for i in family), 1)
            pdg.add_arc(f"X{child}", counts / counts.sum(axis=-1, keepdims=True), [f"X{i}" for i in parents])
    return pb.merge(sources)
