"""The Newton route: follow the path, and certify where it ends."""

import numpy as np

from pdg_bridge._model.score import FEASIBILITY
from pdg_bridge._passes.interface import Calibration
from pdg_bridge._solvers.budget import Budget
from pdg_bridge._solvers.certificate import Certificate, certify, limit_lower_bound, lower_bound
from pdg_bridge._solvers.dual import Point, evaluate
from pdg_bridge._solvers.newton.centring import polish
from pdg_bridge._solvers.newton.linear import LinearSolver
from pdg_bridge._solvers.newton.path import Path
from pdg_bridge._solvers.outcome import TREND_RATIO, Outcome, Waypoint
from pdg_bridge._solvers.program import Program

_LIMIT_GAMMA = 1e-8  # over the smallest beta. Ties can be broken as late as this, so the path never stops sooner.
_MOST_EXTENSIONS = 3  # further quarterings of gamma, while the marginals still move or the bounds are too wide
_SETTLED = 1e-6  # an estimated error in the marginals that needs no extension
_ROUNDING = 2e-16
_STALLED = 1e-7  # a last gradient above this means that the steps broke down
_NEARLY_HARD = 1e-7  # an eps at which a hard arc leaves visible mass on the states that it rules out


def solve_newton(program: Program, gamma: float, tolerance: float, budget: Budget, warm: Waypoint | None) -> Outcome:
    """Solve a convex program. `gamma` is 0 for 0+. If the usual path stalls, a careful one gets a turn."""
    for careful in (False, True):
        path = Path(program, gamma or _LIMIT_GAMMA * program.unit, LinearSolver(budget), careful=careful)
        path.begin(None if careful else warm)
        outcome = _follow(path, gamma, tolerance)
        if not outcome.shortfall and outcome.certificate.residual <= FEASIBILITY:
            break
    return outcome


def _follow(path: Path, gamma: float, tolerance: float) -> Outcome:
    program = path.program
    if not gamma and not program.hard.all():
        return _limit(path, tolerance)
    path.descend(path.point.dual.gamma if program.hard.all() else gamma)
    point = path.point
    multipliers = point.dual.gamma * point.u
    certificate = certify(program, gamma, point.mu, lower_bound(point.dual, point.u) if gamma else 0.0, multipliers)
    error = None if gamma else point.error
    return Outcome(point.mu, certificate, multipliers, _softened(path), error, path.waypoint, _shortfall(point))


def _limit(path: Path, tolerance: float) -> Outcome:
    """Go to the end of the path, and on for as long as that makes the answer better."""
    program = path.program
    gamma = min(_LIMIT_GAMMA * program.unit / TREND_RATIO, path.point.dual.gamma)
    path.descend(gamma)
    best: Outcome | None = None
    for _ in range(1 + _MOST_EXTENSIONS):
        earlier = path.point
        gamma *= TREND_RATIO
        path.descend(gamma)
        point = path.point
        certificate = _limit_certificate(earlier, point)
        # If the marginals converge no slower than sqrt(gamma), they have no further to go than they have just moved.
        moved = np.abs(point.mu.marginals() - earlier.mu.marginals()).max()
        rounding = _ROUNDING * np.max(point.mass * np.abs(point.u))
        error = float(max(moved, rounding))
        spoiled = _shortfall(point) or certificate.residual > FEASIBILITY
        if best is not None and (spoiled or error > max(best.marginal_error or 0.0, _SETTLED)):
            break
        best = Outcome(point.mu, certificate, gamma * point.u, earlier.mu, error, path.waypoint, _shortfall(point))
        tight = certificate.upper - certificate.lower <= 0.1 * tolerance * (program.unit + certificate.score)
        if best.shortfall or (tight and moved <= max(_SETTLED, 10 * rounding)):
            break
    assert best is not None
    return best


def _limit_certificate(earlier: Point, point: Point) -> Certificate:
    """Bound OInc from below by r, and by r extrapolated to gamma = 0, which is usually tighter."""
    extrapolated = (point.u - earlier.u) / (1 - TREND_RATIO)
    lower = max(limit_lower_bound(point.dual, u) for u in (point.u, extrapolated))
    return certify(point.dual.program, 0.0, point.mu, lower, point.dual.gamma * point.u)


def _softened(path: Path) -> Calibration | None:
    """Return the compromise under slightly soft hard arcs, if hard arcs may be what keeps some state rare.

    Hard arcs that can be met only by giving a state no mass leave it a trace at the level of the residual. That
    trace is far smaller than the softened mass, while a state that is merely rare keeps its probability.
    """
    point, program = path.point, path.program
    if not program.hard.any() or point.mu.least_mass() > FEASIBILITY:
        return None
    soft = point.dual._replace(eps=np.where(program.hard, _NEARLY_HARD, point.dual.eps))
    return polish(evaluate(soft, point.u), path.linear).mu


def _shortfall(point: Point) -> str | None:
    return None if point.error <= _STALLED else f"the Newton steps stalled with a gradient of {point.error:.1e}"
