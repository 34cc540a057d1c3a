"""Learning a Bayesian network from cases, given an order of its variables."""

import math

import numpy as np
from scipy.special import xlogy

import pdg_bridge as pb

MOST_PARENTS = 3


def learn(cases, model, order):
    """Return a network whose parents come earlier in `order`, added greedily by BIC. `model` supplies the states."""
    states = {name: model.variables[name].states for name in order}
    codes = {name: np.array([states[name].index(value) for value in cases[name]]) for name in order}

    def bic(child, parents):
        family = [*parents, child]
        shape = [len(states[name]) for name in family]
        cells = np.ravel_multi_index([codes[name] for name in family], shape)
        counts = np.bincount(cells, minlength=math.prod(shape)).reshape(-1, shape[-1])
        rows = counts.sum(axis=1)
        penalty = math.log(len(cases)) / 2 * (counts.size - len(rows))
        return xlogy(counts, counts).sum() - xlogy(rows, rows).sum() - penalty

    families = {}
    for position, child in enumerate(order):
        parents = []
        for _ in range(MOST_PARENTS):
            options = [parents, *([*parents, name] for name in order[:position] if name not in parents)]
            parents = options[np.argmax([bic(child, option) for option in options])]
        families[child] = parents
    return pb.from_data(cases, model, families=families, alpha=1.0, smoothing=1.0)
