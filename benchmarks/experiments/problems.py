"""The PDGs of each experiment, and the time that the baselines get on them."""

from collections.abc import Callable
from typing import NamedTuple

import pdg_bridge as pb
from benchmarks.experiments.cliques import clique_tree, one_clique
from tests.support import generate, standard

GAMMAS = (0.0, 1e-4, 1e-2, 1.0)
NETWORKS = ("asia", "child", "alarm", "win95pts", "hailfinder")


class Experiment(NamedTuple):
    title: str
    pdgs: Callable[[], list[pb.PDG]]
    cliques: Callable  # from a PDG to the tables that the baselines optimise, and that all results are scored on
    budget: float  # CPU seconds for one baseline at one learning rate


def gamma_label(gamma):
    return f"{gamma:g}" if gamma else "0+"


def network(name):
    return pb.load(standard.path(name))


def _joints():
    return [generate.joint_experiment(seed) for seed in range(10)]


def _k_trees():
    shapes = [(variables, width, variables * 3 // 2) for width in (1, 2, 3, 4) for variables in (12, 30)]
    return [generate.k_tree(seed, *shape) for seed, shape in enumerate(shapes)]


def _networks():
    return [network(name) for name in NETWORKS]


def _conflicts():
    return [pb.merge({"original": pdg, "copy": generate.perturbed(pdg, seed)}) for seed, pdg in enumerate(_networks())]


EXPERIMENTS = {
    "joint": Experiment("Random PDGs over the joint", _joints, one_clique, 0.5),
    "k-trees": Experiment("Random k-trees", _k_trees, clique_tree, 0.5),
    "networks": Experiment("Standard networks as they are", _networks, clique_tree, 0.3),
    "conflicts": Experiment("Standard networks in conflict", _conflicts, clique_tree, 1.0),
}
