"""Solve thousands of small, hostile PDGs, and hold each answer against the full joint table.

Exits 1 if any answer is wrong, or if fewer than 99% are solved.
"""

import argparse
import collections
import math
import sys
import time
import warnings

import numpy as np

import pdg_bridge as pb
from tests.support import generate
from tests.support.oracle import FullJoint

HANG = 60.0  # seconds
RESCALE = 37.0


def check(seed: int) -> tuple[str, str]:
    """Return how one PDG ended: "solved", "infinite", "error" or "wrong", with the details."""
    pdg, gamma = generate.hostile(seed)
    full = FullJoint(pdg)
    try:
        solution = pb.solve(pdg, gamma, time_limit=HANG)
        if solution.inconsistency == math.inf:
            return ("infinite", "") if is_infeasible(full) else ("wrong", "called infinite, but the arcs can be met")
        fault = bounds_fault(solution, full, gamma) or (None if gamma else scaling_fault(solution))
    except pb.ConvergenceError as error:
        return "error", str(error)
    return ("wrong", fault) if fault else ("solved", "")


def is_infeasible(full: FullJoint) -> bool:
    """Decide in exact arithmetic where floating point cannot tell."""
    return full.least_violation() > 1e-9 or not full.exactly_feasible()


def bounds_fault(solution: pb.Solution, full: FullJoint, gamma: float) -> str | None:
    """Check that the compromise has the stated score, and that another solver finds nothing below the lower bound."""
    lower, upper = solution.bounds
    score, residual = full.score(solution.query(list(solution.variables)).values, gamma)
    betas = [arc.beta for arc in solution.pdg.arcs if not arc.is_hard] or [1.0]
    slack = 1e-13 * max(*betas, gamma) + 1e-8 * (min(betas) + abs(score))
    if not (lower <= solution.inconsistency <= upper and lower - slack <= score <= upper + slack):
        return f"the compromise scores {score!r}, outside {solution.bounds}"
    if residual > 2e-9:
        return f"hard arcs are missed by {residual:.1e}"
    rival = full.minimise(gamma)
    if rival is not None:
        score, residual = full.score(rival, gamma)
        if residual < 1e-14 and score < lower - slack:
            return f"another distribution scores {score!r}, below {lower!r}"
    return None


def scaling_fault(solution: pb.Solution) -> str | None:
    """Check that scaling every beta scales the inconsistency at 0+, and leaves the marginals alone."""
    pdg = solution.pdg
    pdg.scale_source(None, RESCALE)
    scaled = pb.solve(pdg, time_limit=HANG)
    unit = min((arc.beta for arc in solution.pdg.arcs if not arc.is_hard), default=1.0)
    if not abs(scaled.inconsistency / RESCALE - solution.inconsistency) <= 2e-6 * (unit + solution.inconsistency):
        return f"scaling took the inconsistency from {solution.inconsistency!r} to {scaled.inconsistency!r}"
    before, after = solution.marginals(), scaled.marginals()
    moved = max(np.abs(before[name].values - after[name].values).max() for name in before)
    if not moved <= 1e-5 + 3 * (solution.marginal_error + scaled.marginal_error):
        return f"scaling moved a marginal by {moved:.1e}, with an estimated error of {solution.marginal_error:.1e}"
    return None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=2000)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    arguments = parser.parse_args()
    warnings.simplefilter("error", RuntimeWarning)
    warnings.simplefilter("ignore", pb.AccuracyWarning)
    counts: collections.Counter[str] = collections.Counter()
    slowest = 0.0
    check(arguments.first)  # loads the kernels
    for seed in range(arguments.first, arguments.first + arguments.count):
        start = time.perf_counter()
        ending, details = check(seed)
        slowest = max(slowest, time.perf_counter() - start)
        counts[ending] += 1
        if details:
            print(f"seed {seed}: {ending}: {details}", flush=True)
    print("\n| PDGs | Solved | Infinite | Clear error | Wrong | Slowest, with its checks |\n|---|---|---|---|---|---|")
    endings = " | ".join(str(counts[ending]) for ending in ("solved", "infinite", "error", "wrong"))
    print(f"| {arguments.count} | {endings} | {slowest:.1f} s |")
    return int(counts["wrong"] > 0 or counts["error"] > 0.01 * arguments.count)


if __name__ == "__main__":
    sys.exit(main())
