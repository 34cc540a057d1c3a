"""`revise` beside pyAgrum's EM and beside one calibration, in CPU time on one thread."""

import dataclasses
import math
import sys

import numpy as np

import pdg_bridge as pb
from benchmarks.measuring import quickest, row, run_sections, table, timed, traced
from tests.support import standard

WORTH = 100  # cases that the old network counts for
MISSING = 0.3


def load(name):
    return pb.load(standard.path(name), source=name)


def gappy_cases(truth, count, seed):
    """Return cases drawn from a network, with a share of the values missing completely at random."""
    cases = pb.solve(truth).sample(count, seed=seed)
    return cases.mask(np.random.default_rng(seed).random(cases.shape) < MISSING)


def questions(network, count, rng, subjects=None):
    """Yield (about, given, probability): a state of one variable, given a state of another that is not rare."""
    solution, names = pb.solve(network), list(network.variables)
    while count:
        about = str(rng.choice(subjects or names))
        given = str(rng.choice([name for name in names if name != about]))
        joint = solution.query([given, about]).values
        condition = rng.choice(np.flatnonzero(joint.sum(axis=1) >= 0.01))
        chances = joint[condition] / joint[condition].sum()
        if len(uncertain := np.flatnonzero((chances > 0.01) & (chances < 0.99))):
            state, count = rng.choice(uncertain), count - 1
            yield (
                {about: network.variables[about].states[state]},
                {given: network.variables[given].states[condition]},
                chances[state],
            )


def pyagrum_em(old, cases, worth=None):
    """Run pyAgrum's EM from the old network, and return the result and the iterations run.

    The prior is that network, counting for `worth` cases, or else one case in each cell.
    """
    import pyagrum

    start = pyagrum.BayesNet()
    for variable in old.variables.values():
        start.add(pyagrum.LabelizedVariable(variable.name, variable.name, list(variable.states)))
    for arc in old.arcs:
        for parent in reversed(arc.given):
            start.addArc(parent, arc.targets[0])
        lifted = arc.table + 1e-9  # pyAgrum refuses a row that neither the cases nor the prior reach
        start.cpt(arc.targets[0]).fillWith((lifted / lifted.sum(axis=-1, keepdims=True)).ravel().tolist())
    learner = pyagrum.BNLearner(cases.fillna("?"), start, ["?"])
    learner.setNumberOfThreads(1)
    if worth:
        learner.useDirichletPrior(start, worth)
    else:
        learner.useSmoothingPrior(1.0)
    learner.useEM(1e-4, 0.0)
    learned = learner.learnParameters(start)
    new = pb.PDG()
    for variable in old.variables.values():
        new.add_variable(variable.name, variable.states)
    for arc in old.arcs:
        cpt = learned.cpt(arc.targets[0])
        new.add_arc(arc.targets, cpt.reorganize(list(reversed(arc.variables))).toarray(), arc.given)
    return new, learner.EMnbrIterations()


def uninformed(network):
    """Return a network's graph with uniform tables that count for one case in each cell."""
    model = pb.to_factor_model(network)
    factors = tuple(pb.Table(f.axes, np.full(f.values.shape, 1 / f.axes[-1].size)) for f in model.factors)
    counts = {f.axes[-1].name: np.full(f.values.shape[:-1], float(f.axes[-1].size)) for f in factors}
    return pb.to_pdg(dataclasses.replace(model, factors=factors, counts=counts))


def against_em(count, *more):
    truth = load("alarm")
    old = uninformed(truth)
    header = "method", "cases", "passes over them", "seconds", "pyAgrum / this", "log likelihood"
    table(f"alarm's graph with one imaginary case in each cell, and {MISSING:.0%} of the values missing.", *header)
    cases = gappy_cases(truth, count, 0)
    (learned, iterations), theirs = timed(pyagrum_em, old, cases)
    fit = pb.solve(learned).log_probabilities(cases).sum()
    row("pyAgrum's EM", f"{count:,}", iterations, theirs, 1.0, f"{fit:,.2f}")
    for cases in (gappy_cases(truth, each, 0) for each in (count, *more)):
        revision, ours = quickest(2, lambda cases=cases: pb.revise(old, data=cases))
        fit = revision.log_probabilities(cases).sum()
        row("revise", f"{len(cases):,}", revision.gradient_count, ours, theirs / ours, f"{fit:,.2f}")


def em():
    """pyAgrum's time grows in line with the cases, so it is given only a tenth of them."""
    against_em(500, 5000)


def em_in_full():
    """This takes ten times as long, and runs only when it is named."""
    against_em(5000)


def beliefs():
    header = "network", "gradients", "seconds", "one calibration (s)", "calibrations", "rows changed"
    table("Ten beliefs of 100 cases each, with twice or half the odds that a network of 1,000 cases gives.", *header)
    for name in ("hepar2", "andes", "pigs", "munin"):
        pdg, rng = load(name), np.random.default_rng(0)
        calibration = quickest(2, lambda pdg=pdg: pb.solve(pdg).marginals())[1]
        for about, given, p in list(questions(pdg, 10, rng)):
            odds = p / (1 - p) * math.exp(rng.choice([-1, 1]) * math.log(2))
            pdg.believe(about, odds / (1 + odds), given, cases=100)
        revision, seconds = timed(lambda pdg=pdg: pb.revise(pdg, cases=1000))
        assert revision.converged
        row(name, revision.gradient_count, seconds, calibration, seconds / calibration, len(revision.report().changes))


def memory():
    table("alarm: the most that revise allocates, in MB.", "cases", "the DataFrame", "revise", "bytes for each value")
    truth = load("alarm")
    for count in (5_000, 50_000, 500_000):
        cases = gappy_cases(truth, count, 0).astype("category")
        peak = traced(lambda cases=cases: pb.revise(truth, data=cases, cases=WORTH, tolerance=0.01))[1]
        row(f"{count:,}", cases.memory_usage(deep=True).sum() / 1e6, peak, 1e6 * peak / cases.size)


if __name__ == "__main__":
    warm = load("asia")
    warm.believe({"xray": "yes"}, 0.2, cases=10)
    pb.revise(warm, data=gappy_cases(load("asia"), 500, 0), cases=10)  # loads the compiled kernels
    run_sections(__doc__, em, beliefs, memory, *([em_in_full] if sys.argv[1:] else []))
