"""How near `revise` brings a spoilt network to the truth, beside pyAgrum's EM. It takes about five minutes."""

import numpy as np
from scipy.special import rel_entr

import pdg_bridge as pb
from benchmarks.measuring import row, table
from benchmarks.revising import WORTH, gappy_cases, load, pyagrum_em, questions

NETWORKS = ("asia", "sachs", "child", "alarm", "insurance")
CASES, BELIEFS, BELIEF_WORTH = 500, 10, 200


def spoilt(truth, rng):
    """Return a copy with log-normal noise in a third of the tables that are not logical, and those tables' names."""
    soft = [arc.targets[0] for arc in truth.arcs if arc.table.max(axis=-1).min() < 1]
    chosen, old = rng.choice(soft, len(soft) // 3, replace=False).tolist(), pb.PDG()
    for variable in truth.variables.values():
        old.add_variable(variable.name, variable.states)
    for arc in truth.arcs:
        values = arc.table * np.exp(1.5 * (arc.targets[0] in chosen) * rng.standard_normal(arc.table.shape))
        old.add_arc(arc.targets, values / values.sum(axis=-1, keepdims=True), arc.given, source="old")
    return old, chosen


def divergence(truth, other):
    """Return KL(truth || other) for two networks on one graph, exactly."""
    solution, theirs = pb.solve(truth), {arc.targets: arc.table for arc in other.arcs}
    total = 0.0
    for arc in truth.arcs:
        rows = solution.query(arc.variables).values.sum(axis=-1)
        total += (rows * rel_entr(arc.table, theirs[arc.targets]).sum(axis=-1))[rows > 0].sum()
    return total


def trial(name, seed):
    """Return the truth, the old network, the same with true beliefs about its spoilt variables, and cases."""
    truth, rng = load(name), np.random.default_rng(seed)
    old, chosen = spoilt(truth, rng)
    believed = old.copy()
    for about, given, p in questions(truth, BELIEFS, rng, chosen):
        believed.believe(about, p, given, cases=BELIEF_WORTH, source="expert")
    return truth, old, believed, gappy_cases(truth, CASES, seed)


def revised(truth, old, believed, cases):
    revisions = [
        pb.revise(pdg, data=data, cases=WORTH) for pdg, data in [(old, cases), (believed, None), (believed, cases)]
    ]
    assert all(revision.converged for revision in revisions)
    return [divergence(truth, revision.network) for revision in revisions]


if __name__ == "__main__":
    header = "network", "old", "pyAgrum's EM", "revise: cases", "revise: beliefs", "revise: both"
    table("KL divergence from the truth, in nats, for one seed.", *header)
    for name in NETWORKS:
        truth, old, believed, cases = trial(name, 0)
        by_em = divergence(truth, pyagrum_em(old, cases, WORTH)[0])
        row(name, *(f"{kl:.4f}" for kl in (divergence(truth, old), by_em, *revised(truth, old, believed, cases))))
    table("The mean of five seeds, without pyAgrum.", *header[:2], *header[3:])
    for name in NETWORKS:
        trials = [trial(name, seed) for seed in range(5)]
        row(
            name,
            *(f"{kl:.4f}" for kl in np.mean([[divergence(*each[:2]), *revised(*each)] for each in trials], axis=0)),
        )
