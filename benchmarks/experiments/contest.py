"""Running every method on one PDG at one gamma, and measuring each against the best."""

import math
import threading
import warnings
from typing import NamedTuple

import numpy as np

import pdg_bridge as pb
from benchmarks.experiments.baselines import RATES, descend
from benchmarks.experiments.cliques import tables_of
from benchmarks.experiments.objective import Objective
from benchmarks.experiments.scoring import evaluate
from benchmarks.measuring import timed

METHODS = ("auto", "conic", *RATES)
CONIC_LIMIT = 3.0  # seconds
_OVERRUN = 60.0  # seconds to wait for a conic solver that was cut off
RESOLUTION = 1e-12  # the evaluator's rounding hides smaller errors


class Run(NamedTuple):
    """A method's results as time passed. A route has only one, and a route that gave nothing scores inf."""

    seconds: np.ndarray
    scores: np.ndarray
    marginals: np.ndarray  # a row for each time
    failure: str | None = None
    solution: pb.Solution | None = None


class Contest(NamedTuple):
    """Every method's run on one PDG at one gamma."""

    gamma: float
    runs: dict[str, Run]

    @property
    def best(self):
        return min(run.scores.min() for run in self.runs.values())

    @property
    def doubt(self):
        """How far the best score may be above the optimum, by the routes' proven lower bounds."""
        solutions = [run.solution for run in self.runs.values() if run.solution is not None]
        return self.best - max((solution.bounds[0] for solution in solutions), default=-math.inf)

    def gaps(self, method):
        return self.runs[method].scores - self.best

    def marginal_errors(self, method):
        return self.marginal_errors_of(self.runs[method])

    def marginal_errors_of(self, run):
        """Return the largest difference from auto's marginals at each time. For auto, return its own estimate."""
        reference = self.runs["auto"]
        if reference.solution is None:
            return np.full(len(run.seconds), math.inf)
        if run is reference:
            return np.array([reference.solution.marginal_error])
        return np.abs(run.marginals - reference.marginals).max(axis=1)


def hold_contests(pdg, cliques, gammas, budget):
    """Return a contest for each gamma. No method gets less time than auto took."""
    objective = Objective(pdg, cliques)

    def baseline(gamma, method, allowed):
        runs = []
        for rate in RATES[method]:
            seconds, snapshots = zip(*descend(objective, gamma, method, rate, allowed), strict=True)
            runs.append((seconds, snapshots, evaluate(pdg, gamma, cliques, objective.tables(snapshots[-1])).score))
        good_enough = min(score for _, _, score in runs) + RESOLUTION
        finalists = [
            _until(good_enough, seconds, (evaluate(pdg, gamma, cliques, objective.tables(x)) for x in snapshots))
            for seconds, snapshots, score in runs
            if score <= good_enough
        ]
        return min(finalists, key=lambda run: run.seconds[-1])

    def contest(gamma):
        auto = _route(pdg, gamma, cliques, "auto", None)
        taken = float(auto.seconds[-1])
        conic = _route(pdg, gamma, cliques, "conic", max(CONIC_LIMIT, taken))
        baselines = {method: baseline(gamma, method, max(budget, taken)) for method in RATES}
        return Contest(gamma, {"auto": auto, "conic": conic, **baselines})

    return [contest(gamma) for gamma in gammas]


def _until(good_enough, seconds, evaluations):
    """Return a baseline's run up to where it first did as well as it ever would, so that idle time does not count."""
    scores, marginals = map(np.array, zip(*evaluations, strict=True))
    end = np.argmax(scores <= good_enough) + 1
    return Run(np.array(seconds[:end]), scores[:end], marginals[:end])


def _route(pdg, gamma, cliques, method, time_limit):
    before = set(threading.enumerate())
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        (solution, failure), seconds = timed(attempt, pdg, gamma, method, time_limit)
        # A conic solver that is cut off runs on for a while, warns, and would be charged to the next method.
        for thread in set(threading.enumerate()) - before:
            thread.join(_OVERRUN)
    if solution is None:
        return Run(np.array([seconds]), np.array([math.inf]), np.full((1, 1), math.inf), failure)
    score, marginals = evaluate(pdg, gamma, cliques, tables_of(solution, cliques))
    return Run(np.array([seconds]), np.array([score]), marginals[None], failure, solution)


def attempt(pdg, gamma, method="auto", time_limit=None):
    """Return the best solution that `solve` gives, or None, and the name of the error that it raised, or None."""
    try:
        with warnings.catch_warnings(action="ignore", category=pb.AccuracyWarning):
            return pb.solve(pdg, gamma, method, time_limit=time_limit, progress=False), None
    except (pb.ConvergenceError, pb.LimitError) as error:
        return getattr(error, "solution", None), type(error).__name__
