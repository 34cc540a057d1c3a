"""The experiments' evaluator, baselines and learner give right answers on tiny cases."""

import math

import numpy as np
import pytest
import torch

import pdg_bridge as pb
from benchmarks.experiments import baselines, plots, tables
from benchmarks.experiments.cliques import clique_tree, one_clique, tables_of
from benchmarks.experiments.contest import METHODS, Contest, Run
from benchmarks.experiments.learning import learn
from benchmarks.experiments.objective import Objective
from benchmarks.experiments.problems import GAMMAS, network
from benchmarks.experiments.scoring import evaluate
from benchmarks.experiments.usefulness import run_trial
from tests.support import generate
from tests.support.oracle import FullJoint


def branching(seed, zeros):
    """Return a PDG with a cycle, a path, two components, a free variable and uneven weights."""
    rng = np.random.default_rng(seed)
    pdg = generate.empty([2, 3, 4, 2, 3, 2, 2, 3, 2])
    for given, targets in [
        ("", "0"),
        ("0", "1"),
        ("1", "2"),
        ("2", "0"),
        ("3", "2"),
        ("3", "54"),
        ("5", "6"),
        ("", "7"),
    ]:
        given, targets = ([f"X{digit}" for digit in end] for end in (given, targets))
        table = generate.random_table(rng, pdg, given, targets, zeros)
        pdg.add_arc(targets, table, given, alpha=rng.random(), beta=rng.uniform(1, 3))
    return pdg


def product(pdg, cliques, conditionals):
    axes = list(pdg.variables)
    scopes = [[axes.index(name) for name in clique.variables] for clique in cliques]
    return np.einsum(*(x for pair in zip(conditionals, scopes, strict=True) for x in pair), range(len(axes)))


@pytest.mark.parametrize("cliques_of", [one_clique, clique_tree])
@pytest.mark.parametrize(("seed", "zeros"), [(0, 0.0), (1, 0.3), (2, 0.5)])
def test_torch_and_the_evaluator_agree_with_the_full_joint(cliques_of, seed, zeros):
    pdg = branching(seed, zeros)
    cliques, full = cliques_of(pdg), FullJoint(pdg)
    objective = Objective(pdg, cliques)
    logits = torch.from_numpy(np.random.default_rng(seed).standard_normal(objective.size))
    joint = product(pdg, cliques, objective.tables(logits))
    assert joint.sum() == pytest.approx(1, abs=1e-12)
    assert np.array_equal(joint.ravel() > 0, full.allowed)
    marginals = np.concatenate([np.einsum(joint, range(joint.ndim), [axis]) for axis in range(joint.ndim)])
    for gamma in (0.0, 0.7):
        expected, _ = full.score(joint, gamma)
        evaluation = evaluate(pdg, gamma, cliques, objective.tables(logits))
        assert objective.score(logits, gamma).item() == pytest.approx(expected, abs=1e-11)
        assert evaluation.score == pytest.approx(expected, abs=1e-11)
        np.testing.assert_allclose(evaluation.marginals, marginals, atol=1e-12)


@pytest.mark.parametrize("gamma", GAMMAS)
def test_a_solution_read_on_the_tree_keeps_its_score(gamma):
    pdg = generate.k_tree(0, variables=15, width=2, arcs=20)
    solution, cliques = pb.solve(pdg, gamma), clique_tree(pdg)
    score, _ = evaluate(pdg, gamma, cliques, tables_of(solution, cliques))
    assert score == pytest.approx(solution.inconsistency, abs=1e-10)


def test_lbfgs_finds_the_optimum_and_stops():
    pdg = branching(1, zeros=0.3)
    cliques = clique_tree(pdg)
    objective = Objective(pdg, cliques)
    _, logits = baselines.descend(objective, 1.0, "L-BFGS", rate=1.0, budget=math.inf)[-1]
    score, _ = evaluate(pdg, 1.0, cliques, objective.tables(logits))
    assert score == pytest.approx(pb.solve(pdg, 1.0).inconsistency, abs=1e-8)


def test_failures_and_wins_are_shown(capsys, tmp_path):
    def run(seconds, score, *outcome):
        return Run(np.array([seconds]), np.array([score]), np.full((1, 2), 0.5), *outcome)

    solution = pb.solve(generate.empty([2]))
    runs = [run(2.0, 0.1, None, solution), run(3.0, math.inf, "LimitError"), run(1.0, 0.0), run(4.0, 0.3)]
    contests = [Contest(gamma, dict(zip(METHODS, runs, strict=True))) for gamma in GAMMAS]
    tables.print_tables("Title", contests)
    lines = capsys.readouterr().out.splitlines()
    assert "| 0+ | auto | 0 | 2 | 1e-01 | 1e-01 |  |  |" in lines
    assert "| 0+ | conic | 1 LimitError | 3 | inf | inf | 0 | 0 |" in lines
    assert "| 0+ | Adam | 0 | 1 | <1e-12 | <1e-12 | 1 | 1 |" in lines
    plots.draw("Title", contests, tmp_path / "plot.png")
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")


def test_the_learner_recovers_a_network_from_many_cases():
    model = network("earthquake")
    order = ["Burglary", "Earthquake", "Alarm", "JohnCalls", "MaryCalls"]
    learned = learn(pb.solve(model).sample(5000, seed=0), model, order)
    assert {a.targets: set(a.given) for a in learned.arcs} == {a.targets: set(a.given) for a in model.arcs}


def test_a_mixture_loses_less_than_its_sources_do_on_average():
    losses = run_trial(network("asia"), 100, "random", seed=0).losses
    assert 0 < losses["Better source"] < losses["Worse source"]
    assert 0 < losses["Mixture"] < (losses["Better source"] + losses["Worse source"]) / 2
