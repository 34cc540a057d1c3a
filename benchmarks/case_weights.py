"""How well `merge(cases=)` predicts held-out cases, beside other ways to weigh two learned networks."""

import itertools
import warnings

import numpy as np

import pdg_bridge as pb
from benchmarks.experiments.learning import learn
from benchmarks.experiments.problems import network
from benchmarks.measuring import row, table

NETWORKS = ("asia", "sachs", "child")
SIZES = ((500, 500), (200, 1000), (50, 5000))
SEEDS = range(4)
HELD_OUT = 3000


def losses(model, sizes, seed):
    """Return each rule's loss in nats per case. Each source is learned in its own random order of the variables."""
    rng, truth, names = np.random.default_rng(seed), pb.solve(model), list(model.variables)
    cases = dict(zip(("smaller", "larger"), sizes, strict=True))
    held_out = truth.sample(HELD_OUT, seed=rng)
    sources = {
        name: learn(truth.sample(n, seed=rng), model, [names[i] for i in rng.permutation(len(names))])
        for name, n in cases.items()
    }
    merges = {
        "The larger alone": sources["larger"],
        "Equal betas": pb.merge(sources),
        "`beta=n`": pb.merge(sources, beta=cases),
        "`beta=n / least n`": pb.merge(sources, beta={name: n / min(sizes) for name, n in cases.items()}),
        "`cases=n`": pb.merge(sources, cases=cases),
    }
    ideal = truth.log_probabilities(held_out, progress=False).mean()
    with warnings.catch_warnings(action="ignore", category=pb.PDGWarning):  # that large betas drown gamma
        solutions = {rule: pb.solve(pdg, 1, progress=False) for rule, pdg in merges.items()}
    return {rule: ideal - each.log_probabilities(held_out, progress=False).mean() for rule, each in solutions.items()}


def main():
    models = [network(name) for name in NETWORKS]
    trials = {sizes: [losses(m, sizes, seed) for m, seed in itertools.product(models, SEEDS)] for sizes in SIZES}
    rules = list(trials[SIZES[0]][0])
    table(f"Loss at gamma = 1, as a mean over {len(NETWORKS) * len(SEEDS)} trials", "Cases", *rules)
    for sizes, results in trials.items():
        row("{:,} and {:,}".format(*sizes), *(f"{np.mean([each[rule] for each in results]):.3f}" for rule in rules))


if __name__ == "__main__":
    main()
