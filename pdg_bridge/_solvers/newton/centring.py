"""Damped Newton steps that minimise F at one gamma."""

import itertools
from collections.abc import Callable, Iterator

import numpy as np

from pdg_bridge._model.arrays import Floats
from pdg_bridge._solvers.dual import Point, advance
from pdg_bridge._solvers.newton.curvature import curvature_at
from pdg_bridge._solvers.newton.damping import FIRST_LAMBDA, adapt, damping
from pdg_bridge._solvers.newton.linear import LinearSolver
from pdg_bridge._trees.compiled import kernel

TIGHT = 1e-11  # the largest gradient at the end of a path

# The barrier keeps every cell in the Hessian, which slows easy problems and rules out cheap factorisations. So it
# starts only once a centring has been slow, and lasts only while a factorisation would cost too many products anyway.
_SLOW_STEPS, _SLOW_PRODUCTS, _OUT_OF_REACH = 14, 200, 1000
_BARRIER, _MOST_BARRIER = 0.3, 1e-2  # the first is a part of the last step's slope, so the barrier fades with it

# Of each linear solve. Far from the minimum, more is wasted. Near it, more makes the convergence quadratic.
_ROUGH, _FINE, _CURVING = 0.1, 1e-4, 10.0

_SUFFICIENT_DECREASE = 1e-4
_SHORTEST_STEP, _LONGEST_STEP, _STRETCH = 1e-9, 16.0, 1.6
_STILL_FALLING = 0.1  # the part of the slope that a full step must leave for a longer one to be tried
_NOISE = 1e-15  # rounding in a change of F, for each clique

# A rare entry's r must be near its conditional too, as (relative error, mass below which that is waived). On the way,
# an r that is left behind can only catch up along a curved valley, in thousands of steps. At the end, rare evidence
# needs it.
_ON_THE_WAY, _AT_THE_END = (0.3, 1e-13), (1e-5, 1e-10)
_PATIENCE = 12  # steps without progress before giving up
_MOST_POLISHING = 25


def newton_steps(point: Point, linear: LinearSolver, goal: float = 1.0) -> Iterator[Point]:
    """Yield one iterate after another, until no step lowers F. Steps are only rough unless `goal` needs more."""
    lambdas = np.full(len(point.u), FIRST_LAMBDA)
    budget, products, slope = linear.budget, linear.budget.products, 0.0
    for taken in itertools.count(1):
        g = point.gradient
        added = damping(lambdas, g, point.mass)
        hessian = curvature_at(point, added, 0.0)
        if linear.crawled and linear.factorisation_cost(hessian) > _OUT_OF_REACH:
            hessian = curvature_at(point, added, min(_BARRIER * abs(slope), _MOST_BARRIER))
        error = point.error or goal
        accuracy = min(_ROUGH, max(_FINE, _CURVING * error, 0.3 * goal / error))
        step = linear.solve(hessian, -g, accuracy)
        slope = float(g @ step)
        budget.steps += 1
        full = advance(point, step)
        point, length = _line_search(point, step, full)
        if not length:
            return
        adapt(lambdas, g, full.gradient, length < 1)
        linear.crawled |= taken > _SLOW_STEPS and budget.products > products + _SLOW_PRODUCTS
        yield point


def centre(point: Point, tolerance: float, linear: LinearSolver, most_steps: int = 300) -> Point:
    """Return a point whose gradient is within the tolerance, or else the best that was reached."""
    return _minimise(point, lambda p: max(p.error / tolerance, _relative_error(p, *_ON_THE_WAY)), linear, most_steps)


def polish(point: Point, linear: LinearSolver) -> Point:
    """Return a point that is as near the minimum as the steps can bring it."""
    point = _minimise(point, lambda p: p.error / TIGHT, linear, 300, TIGHT)
    reached = max(TIGHT, point.error)
    return _minimise(point, lambda p: max(p.error / reached, _relative_error(p, *_AT_THE_END)), linear, _MOST_POLISHING)


def _minimise(
    point: Point, measure: Callable[[Point], float], linear: LinearSolver, most_steps: int, goal: float = 1.0
) -> Point:
    """Take steps until the measure is down to 1, and return the point where it was least."""
    best, least, idle = point, measure(point), 0
    if least > 1:
        for iterate in itertools.islice(newton_steps(point, linear, goal), most_steps):
            value = measure(iterate)
            idle = 0 if value < 0.9 * least or iterate.mu.log_z < -100 * _noise(iterate) else idle + 1
            if value < least:
                best, least = iterate, value
            if least <= 1 or idle > _PATIENCE:
                break
    return best


def _line_search(point: Point, step: Floats, full: Point) -> tuple[Point, float]:
    """Return the next point and its step length, which is 0 if F does not fall.

    A full step lowers a mass that is far too high by only a factor of e, so longer steps are tried as well.
    """
    trial, length, slope = full, 1.0, float(point.gradient @ step)
    noise = _noise(point) + _NOISE * float(point.mass @ np.abs(step))
    while not trial.mu.log_z <= _SUFFICIENT_DECREASE * length * slope + noise:
        length /= 2 if length > 0.2 else 4
        if length < _SHORTEST_STEP:
            return point, 0.0
        trial = advance(point, length * step)
    while 1 <= length < _LONGEST_STEP and trial.gradient @ step < _STILL_FALLING * slope:
        longer = advance(point, _STRETCH * length * step)
        if not longer.mu.log_z < trial.mu.log_z - noise:
            break
        trial, length = longer, _STRETCH * length
    return trial, length


def _noise(point: Point) -> float:
    return _NOISE * len(point.dual.program.tree.cliques)


def _relative_error(point: Point, tolerance: float, floor: float) -> float:
    return _largest_ratio(point.gradient, point.row_mass, point.r, floor) / tolerance


@kernel
def _largest_ratio(gradient: Floats, row_mass: Floats, r: Floats, floor: float) -> float:
    largest = 0.0
    for i in range(len(r)):
        largest = max(largest, abs(gradient[i]) / (row_mass[i] * r[i] + floor))
    return largest
