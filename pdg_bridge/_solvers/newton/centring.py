"""Damped Newton steps that minimise F at one gamma."""

import itertools
from collections.abc import Callable, Iterator

import numpy as np

from pdg_bridge._model.arrays import Bools, Floats
from pdg_bridge._solvers.budget import Budget
from pdg_bridge._solvers.dual import Point, held_entries, largest_ratio
from pdg_bridge._solvers.newton.curvature import curvature_at
from pdg_bridge._solvers.newton.damping import Damping
from pdg_bridge._solvers.newton.line_search import line_search, rounding_in_f
from pdg_bridge._solvers.newton.linear import LinearSolver
from pdg_bridge._solvers.newton.scaling import scaled
from pdg_bridge._solvers.newton.settings import Settings
from pdg_bridge._solvers.program import Program
from pdg_bridge._solvers.trace import TRACE


class Centring:
    """Centres the points of one path, and remembers what they have taught: how stiff the systems are, and how slow."""

    def __init__(self, program: Program, budget: Budget, settings: Settings) -> None:
        self.program, self.budget, self.settings = program, budget, settings
        self._scale = np.ones(len(program.log_p))
        if settings.least_scale < 1:
            self._scale = np.clip(stated_masses(program) / settings.rare_mass, settings.least_scale, 1.0)
        self._vanished = settings.vanished * float(self._scale.min())
        self._linear = LinearSolver(budget)
        self._needs_barrier = False

    def centre(self, point: Point, tolerance: float, most_steps: int | None = None) -> Point:
        """Return a point whose error is within the tolerance, or else the best that was reached."""
        point = scaled(point, self.budget, self.settings)
        return self._minimise(point, lambda p: self._off_centre(p, tolerance), most_steps or self.settings.most_steps)

    def is_centred(self, point: Point, tolerance: float) -> bool:
        """Tell whether `centre` would leave a point as it is."""
        return self._off_centre(point, tolerance) <= 1

    def polish(self, point: Point) -> Point:
        """Return a point that is as near the minimum as the steps can bring it."""
        s = self.settings
        point = self._minimise(point, lambda p: p.error / s.tight_error, s.most_steps, s.tight_error)
        reached = max(s.tight_error, point.error)

        def measure(p: Point) -> float:
            return max(p.error / reached, self._largest_ratio(p, s.tight_mass) / s.tight_ratio)

        return self._minimise(point, measure, s.most_polishing)

    def steps(self, point: Point, goal: float = 1.0) -> Iterator[Point]:
        """Yield one iterate after another, until no step lowers F. Steps are only rough unless `goal` needs more."""
        s, budget = self.settings, self.budget
        damping, products, slope = Damping(self._scale, s), budget.products, 0.0
        for taken in itertools.count(1):
            gradient = point.gradient
            step = self._direction(point, damping.diagonal(gradient, point.mass), slope, goal)
            slope = float(gradient @ step)
            budget.steps += 1
            point, length, full_gradient = line_search(point, step, s)
            TRACE.debug(
                "step %d: length %.3g, error %.2e, products %d", budget.steps, length, point.error, budget.products
            )
            if not length:
                return
            damping.adapt(gradient, full_gradient, shortened=length < 1)
            if taken > s.slow_steps and budget.products > products + s.slow_products and not self._needs_barrier:
                TRACE.info("The steps are slow, so the barrier comes on wherever a factorisation is out of reach.")
                self._needs_barrier = True
            yield point

    def _direction(self, point: Point, damping: Floats, last_slope: float, goal: float) -> Floats:
        """Return the Newton step. If it would push a range's u past its sign, hold that range and solve again."""
        s, error = self.settings, point.error or goal
        wanted = max(s.fine_accuracy, s.accuracy_over_error * error, s.goal_margin * goal / error)
        held: Bools | None = held_entries(point, -point.gradient, None)
        while True:
            hessian = curvature_at(point, damping, 0.0, held, self._vanished, s.relative_damping)
            if self._needs_barrier and self._linear.factorisation_cost(hessian) > s.out_of_reach:
                barrier = min(s.barrier_over_slope * abs(last_slope), s.most_barrier)
                TRACE.debug("barrier %.1e", barrier)
                hessian = curvature_at(point, damping, barrier, held, self._vanished, s.relative_damping)
            downhill = -point.gradient if held is None else np.where(held, 0.0, -point.gradient)
            step = self._linear.solve(hessian, downhill, min(s.rough_accuracy, wanted))
            more = held_entries(point, step, held)
            if more is None or np.array_equal(more, held):  # type: ignore[arg-type]
                return step
            held = more

    def _minimise(self, point: Point, measure: Callable[[Point], float], most_steps: int, goal: float = 1.0) -> Point:
        """Take steps until the measure is down to 1, and return the point where it was least."""
        s = self.settings
        best, least, idle = point, measure(point), 0
        if least > 1:
            for iterate in itertools.islice(self.steps(point, goal), most_steps):
                value = measure(iterate)
                fell = iterate.mu.log_z < -s.clear_of_noise * rounding_in_f(iterate, s)
                idle = 0 if fell or value < s.progress * least else idle + 1
                if value < least:
                    best, least = iterate, value
                if least <= 1 or idle > s.patience:
                    break
        return best

    def _off_centre(self, point: Point, tolerance: float) -> float:
        s = self.settings
        return max(point.error / tolerance, self._largest_ratio(point, s.loose_mass) / s.loose_ratio)

    def _largest_ratio(self, point: Point, mass: float) -> float:
        return largest_ratio(point.gradient, point.row_mass, point.r, mass, self._scale)

    def ratios(self, point: Point) -> Floats:
        """Return how far each entry's conditional is from r, in ratio. It fades once an entry is seen to vanish."""
        scale = np.where(self._scale > self.settings.least_scale, self._scale, np.finfo(float).tiny ** 0.9)
        return np.abs(point.gradient) / (point.row_mass * point.r + self.settings.tight_mass * scale)


def stated_masses(program: Program) -> Floats:
    """Return each entry's mass under the product of the tables, which shows what is rare before any dispute."""
    return program.passes.calibrate(np.where(program.alpha > 0, program.alpha, 1.0) * program.log_p).mass
