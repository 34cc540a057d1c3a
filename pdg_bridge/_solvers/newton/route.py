"""The Newton route: follow the path, and certify where it ends."""

import numpy as np

from pdg_bridge._model.score import FEASIBILITY
from pdg_bridge._passes.interface import Calibration
from pdg_bridge._solvers.budget import Budget
from pdg_bridge._solvers.certificate import Certificate, certify, limit_lower_bound, lower_bound
from pdg_bridge._solvers.dual import Point, evaluate
from pdg_bridge._solvers.newton.centring import Centring
from pdg_bridge._solvers.newton.path import Path, PathState
from pdg_bridge._solvers.newton.settings import SETTINGS, Settings
from pdg_bridge._solvers.outcome import TREND_RATIO, Outcome, Waypoint
from pdg_bridge._solvers.program import Program
from pdg_bridge._solvers.trace import TRACE

_NEARLY_HARD = 1e-7  # an eps at which a hard arc leaves visible mass on the states that it rules out


def solve_newton(
    program: Program,
    gamma: float,
    tolerance: float,
    budget: Budget,
    warm: Waypoint | None,
    settings: Settings = SETTINGS,
) -> Outcome:
    """Solve a convex program. `gamma` is 0 for 0+. If the usual path stalls, a careful one gets a turn."""
    target = gamma or settings.limit_gamma * program.unit
    outcome = _follow(Path(Centring(program, budget, settings), target), warm, gamma, tolerance)
    if outcome.shortfall or not outcome.certificate.residual <= FEASIBILITY:
        TRACE.info("The path stalled, so it is followed again with every point polished.")
        del outcome
        outcome = _follow(Path(Centring(program, budget, settings), target, careful=True), None, gamma, tolerance)
    return outcome


def _follow(path: Path, warm: Waypoint | None, gamma: float, tolerance: float) -> Outcome:
    program = path.program
    if not gamma and not program.hard.all():
        return _limit(path, warm, tolerance)
    state = path.polish(path.begin(warm)) if program.hard.all() else path.descend(path.begin(warm), gamma)
    point = state.point
    multipliers = state.gamma * point.u
    certificate = certify(program, gamma, point.mu, lower_bound(point.dual, point.u) if gamma else 0.0, multipliers)
    error = None if gamma else point.error
    return Outcome(
        point.mu, certificate, multipliers, _softened(path, state), error, state.waypoint, _shortfall(path, point)
    )


def _limit(path: Path, warm: Waypoint | None, tolerance: float) -> Outcome:
    """Go to the end of the path, and on for as long as that makes the answer better."""
    program, s = path.program, path.settings
    state = path.descend(path.begin(warm), s.limit_gamma * program.unit / TREND_RATIO)
    best: Outcome | None = None
    for _ in range(1 + s.most_extensions):
        earlier = state.point
        state = path.descend(state, TREND_RATIO * state.gamma)
        point = state.point
        certificate = _limit_certificate(earlier, point)
        # If the marginals converge no slower than sqrt(gamma), they have no further to go than they have just moved.
        moved = np.abs(point.mu.marginals() - earlier.mu.marginals()).max()
        rounding = s.rounding * np.max(point.mass * np.abs(point.u))
        error, shortfall = float(max(moved, rounding)), _shortfall(path, point)
        spoiled = shortfall or certificate.residual > FEASIBILITY
        if best is not None and (spoiled or error > max(best.marginal_error or 0.0, s.settled)):
            break
        best = Outcome(point.mu, certificate, state.gamma * point.u, earlier.mu, error, state.waypoint, shortfall)
        tight = certificate.upper - certificate.lower <= 0.1 * tolerance * (program.unit + certificate.score)
        if shortfall or (tight and moved <= max(s.settled, 10 * rounding)):
            break
    assert best is not None
    return best


def _limit_certificate(earlier: Point, point: Point) -> Certificate:
    """Bound OInc from below by r, and by r extrapolated to gamma = 0, which is usually tighter."""
    extrapolated = (point.u - earlier.u) / (1 - TREND_RATIO)
    lower = max(limit_lower_bound(point.dual, u) for u in (point.u, extrapolated))
    return certify(point.dual.program, 0.0, point.mu, lower, point.dual.gamma * point.u)


def _softened(path: Path, state: PathState) -> Calibration | None:
    point, program = state.point, path.program
    if not program.hard.any() or point.mu.least_mass() > FEASIBILITY:
        return None
    soft = point.dual._replace(eps=np.where(program.hard, _NEARLY_HARD, point.dual.eps))
    return path.centring.polish(evaluate(soft, point.u)).mu


def _shortfall(path: Path, point: Point) -> str | None:
    stalled = not point.error <= path.settings.stalled_error
    return f"the Newton steps stalled with a gradient of {point.error:.1e}" if stalled else None
