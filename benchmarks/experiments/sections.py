"""Running one section of the experiments."""

import torch

from benchmarks.experiments import plots, tables, usefulness
from benchmarks.experiments.contest import hold_contests
from benchmarks.experiments.problems import EXPERIMENTS, GAMMAS
from tests.support import generate

SECTIONS = (*EXPERIMENTS, "usefulness")


def warm_up():
    """Load the libraries and the compiled kernels, by running every method once."""
    torch.set_num_threads(1)
    pdg = generate.k_tree(0, variables=10, width=3, arcs=20)
    hold_contests(pdg, EXPERIMENTS["k-trees"].cliques(pdg), GAMMAS, budget=0.01)


def run_section(name, images):
    """Print a section's tables, and save its plot in the folder `images`."""
    if name == "usefulness":
        usefulness.print_tables()
        return
    title, pdgs, cliques, budget = EXPERIMENTS[name]
    contests = [contest for pdg in pdgs() for contest in hold_contests(pdg, cliques(pdg), GAMMAS, budget)]
    tables.print_tables(title, contests)
    images.mkdir(parents=True, exist_ok=True)
    plots.draw(title, contests, images / f"experiment-{name}.png")
