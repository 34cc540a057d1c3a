"""The Newton route beside the conic one, and how it grows with the length and the width of a model."""

import statistics
import time
import warnings

import numpy as np

import pdg_bridge as pb
from benchmarks.measuring import in_new_process, quickest, row, run_sections, table, timed, traced
from tests.support import generate, standard

MERGES = ["child", "alarm", "hepar2", "win95pts", "hailfinder"]
SEEDS = range(2)
CONIC_SECONDS = 120


def attempt(pdg, method):
    """Return a solution and no remark, or no solution and the kind of failure."""
    try:
        return pb.solve(pdg, method=method, time_limit=CONIC_SECONDS), ""
    except pb.ConvergenceError as error:
        return None, "fails" if error.solution is None else "too loose"
    except pb.LimitError:
        return None, "out of time"


def conic():
    header = "merge", "seed", "auto (s)", "conic (s)", "conic / auto", "auto's bounds", "conic's bounds", "marginals"
    table(
        "Each network with a perturbed copy, at 0+: seconds, the bounds' widths, and the largest difference.", *header
    )
    ratios = []
    for name in MERGES:
        for seed in SEEDS:
            pdg = generate.with_rival(standard.network(name), seed)
            ours, our_seconds = quickest(3, pb.solve, pdg)
            (theirs, failure), seconds = timed(attempt, pdg, "conic")
            if failure:
                row(name, seed, our_seconds, seconds, failure, f"{np.ptp(ours.bounds):.0e}", "", "")
                continue
            ratios.append(seconds / our_seconds)
            apart = max(np.abs(theirs.query(v).values - table.values).max() for v, table in ours.marginals().items())
            errors = (f"{value:.0e}" for value in (np.ptp(ours.bounds), np.ptp(theirs.bounds), apart))
            row(name, seed, our_seconds, seconds, ratios[-1], *errors)
    print(
        f"\nThe geometric mean over the {len(ratios)} that conic finishes is {statistics.geometric_mean(ratios):.0f}."
    )


def stiff():
    header = "PDG", "cells", "Newton steps", "products", "factorisations", "seconds", "error in the marginals"
    table("Stiff problems at 0+. The error is the solution's own estimate.", *header)
    problems = {
        f"{name} with a rival": generate.with_rival(standard.network(name), 0) for name in ("hailfinder", "insurance")
    }
    problems["a 3-tree of 1,000 variables"] = generate.k_tree(0, 1000, 3, 1500)
    problems["four graphs fitted to 200 cases"] = generate.fitted(0, causes=6)
    for title, pdg in problems.items():
        solution, seconds = timed(pb.solve, pdg)
        work = solution.iterations
        counts = (f"{count:,}" for count in (pb.plan(pdg).cells, work.steps, work.products, work.factorisations))
        row(title, *counts, seconds, f"{solution.marginal_error:.0e}")


def build_and_solve(length):
    return pb.solve(generate.chain(0, length), progress=False).inconsistency


def chains():
    header = "variables", "seconds", "growth", "peak allocation (MB)", "growth"
    table("Two chains that disagree, built and solved at 0+.", *header)
    last = None
    for length, repeats in (1_000, 5), (10_000, 3), (100_000, 2):
        seconds, megabytes = quickest(repeats, build_and_solve, length)[1], traced(build_and_solve, length)[1]
        row(f"{length:,}", seconds, seconds / last[0] if last else "", megabytes, megabytes / last[1] if last else "")
        last = seconds, megabytes


def solve_and_query(pdg):
    start = time.process_time()
    pb.solve(pdg, 0.1, progress=False).marginals()
    return time.process_time() - start


def wide():
    header = "merge", "cells", "seconds", "planned (MB)", "peak allocation (MB)", "whole process (MB)"
    table("Large cliques, at gamma = 0.1: a solve and all the marginals, in a new process.", *header)
    for name in ("andes", "pigs"):
        pdg = generate.with_rival(standard.network(name), 0)
        plan, (seconds, resident) = pb.plan(pdg, 0.1), in_new_process(solve_and_query, pdg)
        row(name, f"{plan.cells:,}", seconds, plan.memory / 1e6, traced(pb.solve, pdg, 0.1)[1], resident)


if __name__ == "__main__":
    warnings.simplefilter("ignore", pb.AccuracyWarning)
    for route in ("auto", "conic"):  # loads the libraries and the compiled kernels
        attempt(generate.with_rival(standard.network("asia"), 0), route)
    run_sections(__doc__, conic, stiff, chains, wide)
