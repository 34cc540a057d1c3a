"""Damped Newton steps that minimise F at one gamma."""

from collections.abc import Iterator

import numpy as np

from pdg_bridge._model.arrays import Floats
from pdg_bridge._solvers.dual import Point, advance
from pdg_bridge._solvers.newton.curvature import curvature_at
from pdg_bridge._solvers.newton.linear import LinearSolver

# Entry i is damped by lambda_i |g_i|, which holds its step to about 1 / lambda_i. One lambda for all entries crawls.
_FIRST_LAMBDA = 0.2
_LAMBDA_RANGE = (1e-9, 0.5)
_RELAX, _TIGHTEN = 0.4, 3.0
_SHORTENED_LAMBDA = 0.05  # the least lambda of an entry that helped to spoil a full step
_RELATIVE_FLOOR = 1e-13  # of an entry's mass; less damping than this is lost to rounding in the factorisation
_ABSOLUTE_FLOOR = 1e-18
_SUFFICIENT_DECREASE = 1e-4
_SHORTEST_STEP = 1e-9
_NOISE = 1e-15  # rounding in a change of F, for each clique
_PATIENCE = 12  # steps without progress before giving up
_RARE = 1e-15  # entries with less mass than this are not asked to be right relative to their own size
_RELATIVE_TOLERANCE = 1e-5
_MOST_POLISHING = 25


def newton_steps(point: Point, linear: LinearSolver) -> Iterator[Point]:
    """Yield one iterate after another, until no step lowers F."""
    lambdas = np.full(len(point.u), _FIRST_LAMBDA)
    while True:
        g = point.gradient
        damping = lambdas * np.abs(g) + _RELATIVE_FLOOR * (point.mass + np.abs(g)) + _ABSOLUTE_FLOOR
        step = linear.solve(curvature_at(point, damping), -g)
        linear.effort.steps += 1
        full = trial = advance(point, step)
        length, slope = 1.0, float(g @ step)
        noise = _noise(point) + _NOISE * float(point.mass @ np.abs(step))
        while not trial.mu.log_z <= _SUFFICIENT_DECREASE * length * slope + noise:
            length /= 2 if length > 0.2 else 4
            if length < _SHORTEST_STEP:
                return
            trial = advance(point, length * step)
        lambdas = _adapted(lambdas, g, full.gradient, shortened=length < 1)
        point = trial
        yield point


def centre(point: Point, tolerance: float, linear: LinearSolver, most_steps: int = 300) -> Point:
    """Return a point whose gradient is within the tolerance, or else the best that was reached."""
    best, idle = point, 0
    steps = newton_steps(point, linear)
    for _ in range(most_steps):
        if best.error <= tolerance or idle > _PATIENCE or (point := next(steps, point)) is best:
            break
        idle = 0 if point.error < 0.9 * best.error or point.mu.log_z < -100 * _noise(point) else idle + 1
        best = min(point, best, key=lambda candidate: candidate.error)
    return best


def polish(point: Point, tolerance: float, linear: LinearSolver) -> Point:
    """Centre, and go on until rare entries are right relative to their own size, as rare evidence needs them to be."""
    best = centre(point, tolerance, linear)
    tolerance, least, idle = max(tolerance, best.error), _relative_error(best), 0
    steps = newton_steps(best, linear)
    for _ in range(_MOST_POLISHING):
        if least <= _RELATIVE_TOLERANCE or idle > _PATIENCE // 3 or (following := next(steps, None)) is None:
            break
        error = _relative_error(following)
        idle = 0 if error < least else idle + 1
        if error < least and following.error <= tolerance:
            best, least = following, error
    return best


def _noise(point: Point) -> float:
    return _NOISE * len(point.dual.program.layout.width)


def _relative_error(point: Point) -> float:
    return float(np.max(np.abs(point.gradient) / (point.row_mass * point.r + _RARE / _RELATIVE_TOLERANCE)))


def _adapted(lambdas: Floats, before: Floats, after: Floats, *, shortened: bool) -> Floats:
    """Relax the damping of entries whose gradient kept its sign and did not grow much, and tighten the rest."""
    good = (after * before >= 0) & (np.abs(after) <= 1.5 * np.abs(before))
    if shortened:
        return np.where(good, lambdas, np.clip(_TIGHTEN * lambdas, _SHORTENED_LAMBDA, _LAMBDA_RANGE[1]))
    return np.clip(np.where(good, _RELAX, _TIGHTEN) * lambdas, *_LAMBDA_RANGE)
