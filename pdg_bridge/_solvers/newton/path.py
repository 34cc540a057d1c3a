"""Following the minimum of F from a large gamma, where it is easy to find, down to the one that was asked for."""

import math

import numpy as np

from pdg_bridge._model.arrays import Floats
from pdg_bridge._solvers.dual import Dual, Point, dual_at, evaluate
from pdg_bridge._solvers.newton.centring import TIGHT, centre, polish
from pdg_bridge._solvers.newton.linear import LinearSolver
from pdg_bridge._solvers.outcome import Waypoint
from pdg_bridge._solvers.program import Program

_LOOSE = 1e-3  # the largest gradient on the way, where it is also at most a tenth of gamma
_FIRST_EPS = 0.3  # at the start, the strongest arc has this eps
_WAYPOINT_EPS = 2e-2  # below this eps, a warm start takes more steps than the path does
_WARM_STEPS = 30
_TRAIL = 5  # earlier waypoints that a polished one keeps; a high degree would magnify the error of a rough one
_MOST_MISSES, _HARMLESS_MISS = 4, 1e-8  # points that could not be centred, and a gradient too small to count as one
_MOST_POTENTIAL = 1e15  # a u this large has no digits left for log mu
# The stride in log gamma halves while a predicted point's gradient is too large, and doubles when it is small.
_STRIDES = (0.01, math.log(2), math.log(8))  # the least, the usual most, and the most once the path runs straight
_TOO_FAR, _NEAR, _STRAIGHT = 0.3, 0.1, 1e-3


class Path:
    """The minima of F for one program. `point` is the latest, and `previous` the one before.

    Above `knee`, gamma stops lowering the weights w = beta - gamma alpha. Each dual on the way is then convex, however
    high the path has to start for the strongest arc's sake.

    An error that is left in r gets ever harder to remove as gamma falls. A `careful` path polishes every point.
    """

    def __init__(
        self,
        program: Program,
        target: float,
        linear: LinearSolver,
        base: Floats | None = None,
        *,
        careful: bool = False,
    ) -> None:
        self.program, self.linear = program, linear
        self._target, self._base, self._careful = target, base, careful
        weight = program.weight(target)
        self._soft = ~program.hard & (weight > 0)
        curved = self._soft & (program.alpha > 0)
        self._knee = max(target, 0.5 * np.min(program.beta[curved] / program.alpha[curved], initial=math.inf))
        self._strongest = float(np.max(weight[self._soft], initial=0.0))
        self._start = max(target, _FIRST_EPS * self._strongest)
        self._stride = _STRIDES[1] / 2
        self._misses = 0
        self._trail: tuple[Waypoint, ...] = ()
        self.point: Point
        self.previous: Point | None = None
        self.waypoint: Waypoint

    def dual(self, gamma: float) -> Dual:
        """Return the dual at one gamma of the path."""
        weight = np.where(self._soft | self.program.hard, self.program.weight(min(gamma, self._knee)), 0.0)
        return dual_at(self.program, gamma, weight, self._base)

    def begin(self, warm: Waypoint | None) -> None:
        """Find the first point: from a waypoint of a similar program if that works, and otherwise from the tables."""
        if warm is not None and len(warm.u) == len(self.program.log_p):
            dual = self.dual(min(max(self._target, warm.gamma), self._start))
            trail = (warm._replace(trail=()), *warm.trail)
            self._trail = trail[: _TRAIL if dual.gamma == self._target else 1]
            guess = evaluate(dual, _heading(trail, dual))
            if not guess.error < _STRAIGHT:
                guess = _lowest(guess, evaluate(dual, _keeping_r(warm, dual)))
            point = centre(guess, self._tolerance(dual.gamma), self.linear, _WARM_STEPS)
            if point.error <= self._tolerance(dual.gamma):
                self._arrive(point, first=True)
                return
        program = self.program
        u = np.where(program.hard & (program.alpha == 0), program.log_p, 0.0)
        dual = self.dual(self._start)
        point = _lowest(evaluate(dual, u), evaluate(dual, 0 * u)) if u.any() else evaluate(dual, u)
        self._arrive(centre(point, self._tolerance(self._start), self.linear), first=True)

    def descend(self, gamma: float) -> None:
        """Follow the path down to gamma, and end on a polished point."""
        while self.point.dual.gamma > gamma:
            guess = self._predict(gamma)
            self.previous = self.point
            tolerance = self._tolerance(guess.dual.gamma)
            self._arrive(polish(guess, self.linear) if self._careful else centre(guess, tolerance, self.linear))
            self._misses += self.point.error > max(tolerance, _HARMLESS_MISS)
        self._arrive(polish(self.point, self.linear))

    @property
    def _lost(self) -> bool:
        """Whether rounding has taken over. The path then jumps to its end, where the certificate has the last word."""
        point = self.point
        return self._misses >= _MOST_MISSES or float(np.max(point.mass * np.abs(point.u))) > _MOST_POTENTIAL

    def _tolerance(self, gamma: float) -> float:
        return max(TIGHT, min(_LOOSE, 0.1 * gamma / self.program.unit))

    def _arrive(self, point: Point, *, first: bool = False) -> None:
        self.point, gamma = point, point.dual.gamma
        if first or gamma >= self.waypoint.gamma or gamma >= _WAYPOINT_EPS * self._strongest:
            self.waypoint = Waypoint(gamma, point.dual.eps, point.u, self._trail)
        if self._start > self._target:
            self.linear.budget.on_progress(math.log(self._start / gamma) / math.log(self._start / self._target))

    def _predict(self, lowest: float) -> Point:
        """Guess the next point by extrapolating u linearly in 1 / gamma or, if that is poor, by keeping r."""
        point, previous = self.point, self.previous
        here = point.dual.gamma
        while True:
            gamma = lowest if self._lost else here * math.exp(-self._stride)
            dual = self.dual(lowest if gamma < lowest * math.exp(self._stride / 3) else gamma)
            if previous is None:
                guess = evaluate(dual, point.u)
            else:
                reach = (1 / dual.gamma - 1 / here) / (1 / here - 1 / previous.dual.gamma)
                guess = evaluate(dual, point.u + reach * (point.u - previous.u))
            if previous is None or not guess.error < _NEAR:
                guess = _lowest(evaluate(dual, _keeping_r(Waypoint(here, point.dual.eps, point.u), dual)), guess)
            if guess.error <= _TOO_FAR or self._stride <= _STRIDES[0] or self._lost:
                break
            self._stride /= 2
        most = _STRIDES[2] if guess.error < _STRAIGHT else _STRIDES[1]
        self._stride = min(most, self._stride * (2 if guess.error < _NEAR else 1))
        return guess


def _keeping_r(old: Waypoint, dual: Dual) -> Floats:
    """Return the u that gives the same r under a new eps. A hard arc keeps gamma u."""
    soft = (old.eps > 0) & (old.eps < math.inf) & (dual.eps > 0)
    return old.u * np.divide(old.eps, dual.eps, out=np.full(len(old.u), old.gamma / dual.gamma), where=soft)


def _heading(trail: tuple[Waypoint, ...], dual: Dual) -> Floats:
    """Extrapolate u by a polynomial in how far log eps has moved, over the latest waypoints that lead this way."""
    eps = np.array([dual.eps, *(old.eps for old in trail)])
    log_eps = np.log(eps[:, ((eps > 0) & (eps < math.inf)).all(axis=0)])
    behind = ((log_eps[1:] - log_eps[0]) @ (log_eps[1] - log_eps[0])).tolist()
    count = 1
    while count < len(trail) and behind[count] > behind[count - 1] + 0.25 * behind[0] > 0:
        count += 1
    weights = [math.prod(t / (t - own) for t in behind[:count] if t != own) for own in behind[:count]]
    return np.array(weights) @ [old.u for old in trail[:count]]


def _lowest(*guesses: Point) -> Point:
    return min(guesses, key=lambda point: point.mu.log_z)
