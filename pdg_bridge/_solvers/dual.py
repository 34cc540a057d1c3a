"""The dual problem, and its points.

KL(mu(S,T) || p mu(S)) is the maximum over tables r of E[log(r/p)]. Swapping that maximum with the minimum over mu
leaves one unknown u for each entry, and a smooth convex function to minimise:

    r    = p exp(-eps u)           each row of u is shifted so that r sums to 1; eps = gamma / (beta - gamma alpha)
    mu   = exp(base + u) / Z       summed over the entries that a joint state reads; base = alpha log p
    F(u) = log Z                   with gradient  mu(s,t) - mu(s) r(t|s)

A hard arc has eps = 0, so r = p, and its rows are shifted to E_p[u] = 0. With eps = inf an arc is frozen: u = 0.

A one-sided row says that its first entry is at least p. The maximum is then over r <= p only, so the row's *lead*,
u[first] - u[second], must not be negative. A row with no lead is *at rest*: it costs nothing and moves nothing.
"""

import math
from typing import NamedTuple

import numpy as np

from pdg_bridge._model.arrays import Bools, Floats, Ints
from pdg_bridge._passes.interface import Calibration
from pdg_bridge._solvers.program import Program
from pdg_bridge._trees.compiled import bare_kernel

_LEAD_ROUNDING = 1e-12  # a step that leaves this share of a lead was meant to remove it


class Dual(NamedTuple):
    """The dual of a program at one gamma."""

    program: Program
    gamma: float
    base: Floats
    eps: Floats


class Point(NamedTuple):
    """A value of u, and what follows from it."""

    dual: Dual
    u: Floats
    log_r: Floats
    r: Floats
    mu: Calibration
    row_mass: Floats  # mu(s), for each entry
    gradient: Floats
    error: float  # the largest component of the gradient

    @property
    def mass(self) -> Floats:
        """mu(s,t), for each entry."""
        return self.mu.mass


def dual_at(program: Program, gamma: float, weight: Floats, base: Floats | None = None) -> Dual:
    """Return the dual with the given weights w. An entry whose w is not positive is frozen."""
    eps = np.divide(gamma, weight, out=np.full(len(weight), np.inf), where=weight > 0)
    return Dual(program, gamma, program.alpha * program.log_p if base is None else base, eps)


def evaluate(dual: Dual, u: Floats) -> Point:
    """Return the point at u, computed from the tables. Its `mu.log_z` is F(u)."""
    u, log_r = shifted(dual, u)
    return _point(dual, u, log_r, dual.program.passes.calibrate(dual.base + u))


def shifted(dual: Dual, u: Floats) -> tuple[Floats, Floats]:
    """Return u with no negative lead and with its rows shifted so that r sums to 1, and log r."""
    program, u = dual.program, u.copy()
    if len(first := program.one_sided):
        u[_both(first[u[first] <= u[first + 1]])] = 0.0
    log_r = program.log_p - program.log_total
    _shift_rows(program.first_entry, dual.eps, program.conditional, log_r, u)
    u += np.divide(program.log_total, dual.eps, out=np.zeros(len(u)), where=dual.eps > 0)
    return u, log_r


def advance(point: Point, step: Floats) -> Point:
    """Return the point at u + step, computed from `point`. Its `mu.log_z` is the change in F.

    Near 0+, u reaches 1e8 and cancels within each cell. Starting from the conditionals that are left after the
    cancellation keeps that rounding error the same from step to step, so a Newton method converges in spite of it.
    """
    dual, step, log_r = point.dual, step.copy(), point.log_r.copy()
    program = dual.program
    _shift_rows(program.first_entry, dual.eps, point.r, log_r, step)
    if len(first := program.one_sided):
        resting = _both(first[_leads(point.u + step, first) <= _LEAD_ROUNDING * _leads(point.u, first)])
        step[resting], log_r[resting] = -point.u[resting], program.log_p[resting]
    return _point(dual, point.u + step, log_r, point.mu.times(step))


def room_for(point: Point, step: Floats) -> float:
    """Return the length of a step at which a one-sided row first comes to rest."""
    first = point.dual.program.one_sided
    lead, change = _leads(point.u, first), _leads(step, first)
    return float(np.min(lead[change < 0] / -change[change < 0], initial=math.inf))


def held_entries(point: Point, step: Floats, held: Bools | None) -> Bools | None:
    """Add to `held` the rows at rest that a step would not lift. Return None if the program has no one-sided row."""
    if not len(first := point.dual.program.one_sided):
        return None
    held = np.zeros(len(step), dtype=bool) if held is None else held.copy()
    held[_both(first[(_leads(point.u, first) <= 0) & (_leads(step, first) <= 0)])] = True
    return held


def _leads(values: Floats, first: Ints) -> Floats:
    return values[first] - values[first + 1]


def _both(first: Ints) -> Ints:
    return np.concatenate([first, first + 1])


def _point(dual: Dual, u: Floats, log_r: Floats, mu: Calibration) -> Point:
    r, row_mass, gradient, eps = np.exp(log_r), np.empty_like(u), np.empty_like(u), dual.eps
    if len(first := dual.program.one_sided):  # a row at rest that is met has no gradient
        met = mu.mass[first] * r[first + 1] >= mu.mass[first + 1] * r[first]
        eps = eps.copy()
        eps[_both(first[met & (_leads(u, first) <= 0)])] = math.inf
    error = _gradient(dual.program.first_entry, eps, r, mu.mass, row_mass, gradient)
    return Point(dual, u, log_r, r, mu, row_mass, gradient, error)


@bare_kernel
def _shift_rows(first_entry: Ints, eps: Floats, r: Floats, log_r: Floats, step: Floats) -> None:
    """Multiply r by exp(-eps step) in `log_r`, and shift each row of `step` by whatever makes the result sum to 1."""
    for row in range(len(first_entry) - 1):
        start, end = first_entry[row], first_entry[row + 1]
        rate = eps[start]
        if rate == math.inf:
            for i in range(start, end):
                step[i] = 0.0
            continue
        mean = reach = 0.0
        for i in range(start, end):
            mean += r[i] * step[i]
            reach = max(reach, rate * abs(step[i]))
        if rate == 0:
            for i in range(start, end):
                step[i] -= mean
            continue
        total = 0.0
        if reach < 0.5:
            for i in range(start, end):
                total += r[i] * math.expm1(-rate * step[i])
            log_total = math.log1p(total)
        else:
            top = -math.inf
            for i in range(start, end):
                top = max(top, log_r[i] - rate * step[i])
            for i in range(start, end):
                total += math.exp(log_r[i] - rate * step[i] - top)
            log_total = top + math.log(total)
        for i in range(start, end):
            log_r[i] -= rate * step[i] + log_total
            step[i] += log_total / rate


@bare_kernel
def _gradient(first_entry: Ints, eps: Floats, r: Floats, mass: Floats, row_mass: Floats, gradient: Floats) -> float:
    """Write mu(s) and g = mu(s,t) - mu(s) r(t|s), and return the largest |g|, or NaN. On frozen rows, g = 0."""
    largest = everything = 0.0
    for row in range(len(first_entry) - 1):
        start, end = first_entry[row], first_entry[row + 1]
        total = 0.0
        for i in range(start, end):
            total += mass[i]
        for i in range(start, end):
            row_mass[i] = total
            gradient[i] = mass[i] - total * r[i] if eps[i] < math.inf else 0.0
            largest = max(largest, abs(gradient[i]))
            everything += gradient[i]
    return math.nan if math.isnan(everything) else largest


@bare_kernel
def largest_ratio(gradient: Floats, row_mass: Floats, r: Floats, floor: float, scale: Floats) -> float:
    """Return the largest |g| / (mu(s) r + floor * scale)."""
    largest = 0.0
    for i in range(len(r)):
        largest = max(largest, abs(gradient[i]) / (row_mass[i] * r[i] + floor * scale[i]))
    return largest
