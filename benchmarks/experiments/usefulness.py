"""How well the compromise of two learned networks predicts cases that neither has seen."""

import itertools
import math
from typing import NamedTuple

import networkx as nx
import numpy as np
import pandas as pd

import pdg_bridge as pb
from benchmarks.experiments.contest import attempt
from benchmarks.experiments.learning import learn
from benchmarks.experiments.problems import gamma_label, network
from benchmarks.measuring import row, table

NETWORKS = ("asia", "sachs", "child", "alarm")
SIZES = (100, 1000)
ORDERS = ("causal", "random")
SEEDS = range(10)
GAMMAS = (0.0, 0.01, 0.1, 1.0, 2.0)
HELD_OUT = 5000


class Trial(NamedTuple):
    """Losses are the true network's mean log-likelihood on the held-out cases, less the predictor's."""

    losses: dict[str, float]
    ruled_out: dict[str, float]  # the share of the held-out cases that has probability zero
    failed: set[str]


def run_trial(model, size, order, seed):
    """Learn two sources from separate samples of a network, and test each way to combine them."""
    rng = np.random.default_rng(seed)
    truth = pb.solve(model)
    held_out, *samples = (truth.sample(n, seed=rng) for n in (HELD_OUT, size, size))
    orders = [_variable_order(model, order, rng) for _ in samples]
    first, second = (learn(cases, model, names) for cases, names in zip(samples, orders, strict=True))

    def log_likelihoods(solution):
        if solution is None:
            return np.full(HELD_OUT, -math.inf)
        return solution.log_probabilities(held_out, progress=False).to_numpy()

    better, worse = sorted((log_likelihoods(pb.solve(pdg)) for pdg in (first, second)), key=np.mean, reverse=True)
    results = {"Worse source": worse, "Better source": better, "Mixture": np.logaddexp(better, worse) - math.log(2)}
    merged, failed = pb.merge({"first": first, "second": second}), set()
    for gamma in GAMMAS:
        solution, failure = attempt(merged, gamma)
        results[gamma_label(gamma)] = log_likelihoods(solution)
        if failure:
            failed.add(gamma_label(gamma))
    results["Refit"] = log_likelihoods(pb.solve(learn(pd.concat(samples), model, orders[0])))
    ideal = log_likelihoods(truth)
    return Trial(
        {name: float(np.mean(ideal - values)) for name, values in results.items()},
        {name: float(np.mean(values == -math.inf)) for name, values in results.items()},
        failed,
    )


def _variable_order(model, order, rng):
    """Return a random order of the variables. A causal one has the true network's parents before their children."""
    ranks = dict(zip(model.variables, rng.permutation(len(model.variables)), strict=True))
    graph = nx.empty_graph(ranks, create_using=nx.DiGraph)
    if order == "causal":
        graph.add_edges_from((parent, arc.targets[0]) for arc in model.arcs for parent in arc.given)
    return list(nx.lexicographical_topological_sort(graph, key=ranks.get))


def print_tables():
    models = {name: network(name) for name in NETWORKS}
    settings = {
        (order, name, size): [run_trial(models[name], size, order, seed) for seed in SEEDS]
        for order, name, size in itertools.product(ORDERS, NETWORKS, SIZES)
    }
    trials = [trial for repeats in settings.values() for trial in repeats]
    predictors = list(trials[0].losses)
    title = f"Loss in nats per held-out case, as a mean over {len(SEEDS)} seeds"
    table(title, "Orders", "Network", "Cases", *predictors, "Ruled out at 0+")
    for setting, repeats in settings.items():
        losses = (f"{np.mean([trial.losses[name] for trial in repeats]):.3f}" for name in predictors)
        row(*setting, *losses, f"{np.mean([trial.ruled_out['0+'] for trial in repeats]):.1%}")

    rivals = ("Better source", "Mixture", "Refit")
    beats = (f"Beats the {rival.lower()}" for rival in rivals)
    table(f"Counts among all {len(trials)} trials", "gamma", "Failed", "Rules out a held-out case", *beats)
    for label in map(gamma_label, GAMMAS):
        row(
            label,
            sum(label in trial.failed for trial in trials),
            sum(trial.ruled_out[label] > 0 for trial in trials),
            *(sum(trial.losses[label] < trial.losses[rival] for trial in trials) for rival in rivals),
        )
