"""Beyond the convex range: the convex-concave procedure, over the Newton solver.

An arc with w = beta - gamma alpha < 0 has the concave term -w H(T|S). Its tangent at a table q is -w E[-log q], so
the arc is frozen, with the log-potential (beta log p - w log q) / gamma. Solving that convex problem and taking q from
the result never raises the score, and ends at a stationary point.
"""

from typing import NamedTuple

import numpy as np

from pdg_bridge._model.arrays import Floats
from pdg_bridge._solvers.budget import Budget
from pdg_bridge._solvers.certificate import certify, lower_bound, score
from pdg_bridge._solvers.dual import Point, evaluate
from pdg_bridge._solvers.newton.centring import Centring
from pdg_bridge._solvers.newton.path import Path
from pdg_bridge._solvers.newton.settings import SETTINGS
from pdg_bridge._solvers.outcome import Outcome
from pdg_bridge._solvers.program import Program

_MOST_ROUNDS = 5000
_STATIONARY = 1e-9  # the largest |mu(s,t) - mu(s) q(t|s)| at the end
_LOWEST_LOG_Q = -200.0  # keeps potentials finite where a table heads for zero
_NUDGE = 0.05  # noise in log q that leaves a maximum or a saddle, and comes back to a minimum
_SCATTER = 3.0  # noise in log q for a restart
_MOST_STRETCH = 64.0
_BETTER = 1e-10  # relative gain that is more than rounding


class _Round(NamedTuple):
    log_q: Floats
    point: Point
    score: float
    next_log_q: Floats
    distance: float  # from stationary


def solve_cccp(program: Program, gamma: float, budget: Budget, restarts: int, seed: int | None) -> Outcome:
    """Descend from the stated tables, from a nudge of where that ends, and from each random restart."""
    procedure = _Procedure(program, gamma, Centring(program, budget, SETTINGS))
    random = np.random.default_rng(seed)
    best = procedure.descend(program.log_p)
    for start in range(1 + restarts):
        budget.on_progress((1 + start) / (2 + restarts))
        noise = random.standard_normal(len(program.log_p))
        found = procedure.descend(_SCATTER * noise if start else best.log_q + _NUDGE * noise)
        if found.score < best.score - _BETTER * (program.unit + abs(best.score)):
            best = found

    # Entropies are not negative, so leaving the concave terms out gives a convex problem with a lower score.
    relaxed = procedure.solve_cold(np.zeros(len(program.log_p)))
    multipliers = gamma * best.point.u
    certificate = certify(program, gamma, best.point.mu, lower_bound(relaxed.dual, relaxed.u), multipliers)
    distance = max(best.distance, best.point.error)
    shortfall = None if distance <= 1000 * _STATIONARY else f"its rounds ended {distance:.1e} from a stationary point"
    return Outcome(best.point.mu, certificate, multipliers, shortfall=shortfall)


class _Procedure:
    def __init__(self, program: Program, gamma: float, centring: Centring) -> None:
        self.program, self.gamma, self.centring = program, gamma, centring
        self.concavity = np.maximum(-program.weight(gamma), 0.0) / gamma

    def descend(self, log_q: Floats) -> _Round:
        """Repeat rounds until stationary. Each step in log q is stretched further, for as long as that pays."""
        log_q = self._normalised(log_q)
        current, stretch = self._round(log_q, self.solve_cold(log_q)), 1.0
        for _ in range(_MOST_ROUNDS):
            if current.distance <= _STATIONARY:
                break
            log_q = self._normalised(current.log_q + stretch * (current.next_log_q - current.log_q))
            trial = self._round(log_q, self._solve_warm(log_q, current.point))
            rounding = 1e-14 * (self.gamma + abs(current.score))
            closer = trial.score <= current.score + rounding and trial.distance < current.distance
            if stretch == 1 or trial.score < current.score - rounding or closer:
                current, stretch = trial, min(1.5 * stretch, _MOST_STRETCH)
            else:
                stretch = 1.0
        return current

    def solve_cold(self, log_q: Floats) -> Point:
        """Solve the convex problem of one tangent, along a path of its own."""
        path = Path(self.centring, self.gamma, self._base(log_q))
        return path.descend(path.begin(), self.gamma).point

    def _solve_warm(self, log_q: Floats, near: Point) -> Point:
        point = self.centring.centre(evaluate(near.dual._replace(base=self._base(log_q)), near.u), SETTINGS.tight_error)
        return point if point.error <= _STATIONARY else self.solve_cold(log_q)

    def _base(self, log_q: Floats) -> Floats:
        return (self.program.alpha - self.concavity) * self.program.log_p + self.concavity * log_q

    def _round(self, log_q: Floats, point: Point) -> _Round:
        self.centring.budget.check_time()
        self.centring.budget.rounds += 1
        mass, row_mass = point.mass, point.row_mass
        q = np.divide(mass, row_mass, out=np.exp(log_q), where=(self.concavity > 0) & (row_mass > 1e-200))
        distance = float(np.max(row_mass * np.abs(q - np.exp(log_q))))
        next_log_q = np.log(np.maximum(q, np.exp(_LOWEST_LOG_Q)))
        return _Round(log_q, point, score(self.program, self.gamma, point.mu), next_log_q, distance)

    def _normalised(self, log_q: Floats) -> Floats:
        program = self.program
        log_q = log_q - np.maximum.reduceat(log_q, program.first_entry[:-1])[program.row]
        return np.maximum(log_q - np.log(program.row_sums(np.exp(log_q))), _LOWEST_LOG_Q)
