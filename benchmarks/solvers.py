"""The Newton route beside the conic one, and how it grows with the length and the width of a model."""

import statistics
import time
import warnings

import numpy as np

import pdg_bridge as pb
from benchmarks.measuring import fastest, in_new_process, quickest, row, run_sections, table, timed, traced
from tests.support import generate, standard

MERGES = ["child", "alarm", "hepar2", "win95pts", "hailfinder"]
SEEDS = range(3)
REPEATS = 5
CONIC_SECONDS = 120


def clocked(work, *arguments, **options):
    """Return the result, and the seconds by the wall clock, which also counts threads and the conic route's process."""
    start = time.perf_counter()
    return work(*arguments, **options), time.perf_counter() - start


def attempt(pdg, method):
    """Return the best solution, or None, and whether it met the tolerance."""
    try:
        return pb.solve(pdg, method=method, time_limit=CONIC_SECONDS), True
    except pb.ConvergenceError as error:
        return error.solution, False
    except pb.LimitError:
        return None, False


def conic():
    header = "merge", "seed", "auto (s)", "conic (s)", "conic / auto", "auto's gap", "conic's gap", "marginals differ"
    table("Each network with a rival, at 0+. A gap is the distance between the bounds.", *header)
    finished, within_tolerance = [], []
    for name in MERGES:
        for seed in SEEDS:
            pdg = generate.with_rival(standard.network(name), seed)
            # The routes take turns, so that a slow spell of the machine cannot cover all the runs of one.
            turns = [(clocked(pb.solve, pdg), clocked(attempt, pdg, "conic")) for _ in range(REPEATS)]
            (ours, our_seconds), ((theirs, met), seconds) = map(fastest, zip(*turns, strict=True))
            if theirs is None:
                row(name, seed, our_seconds, "fails", "", f"{np.ptp(ours.bounds):.0e}", "", "")
                continue
            finished.append(seconds / our_seconds)
            within_tolerance += finished[-1:] if met else []
            apart = max(np.abs(theirs.query(v).values - table.values).max() for v, table in ours.marginals().items())
            gap = f"{np.ptp(theirs.bounds):.0e}{'' if met else ', too wide'}"
            row(name, seed, our_seconds, seconds, finished[-1], f"{np.ptp(ours.bounds):.0e}", gap, f"{apart:.0e}")
    table("The geometric mean of conic / auto.", "merges on which conic", "count", "mean")
    for title, ratios in ("reaches an answer", finished), ("also meets its tolerance", within_tolerance):
        row(title, len(ratios), statistics.geometric_mean(ratios))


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
