"""The compromise in 512-bit arithmetic, by a barrier method on the full joint. It shares nothing with the solvers.

One number t falls to 1e-26. Gamma is t until it reaches its target, a hard arc has beta = t**-1.3, and the barrier
weighs t**1.7. So the limit 0+ tells tables apart down to a difference of about 1e-12, and rounding is still a tie.
"""

import math

import gmpy2
import numpy as np

_number, _log = np.frompyfunc(gmpy2.mpfr, 1, 1), np.frompyfunc(gmpy2.log, 1, 1)


def precise_joint(full, gamma):
    """Return the compromise of a `FullJoint` as floats. Its hard arcs must be such that they can be met exactly."""
    with gmpy2.context(precision=512):
        problem = _Problem(full)
        z, t = problem.start, gmpy2.mpfr(problem.unit) / 2
        while t > problem.unit * (1e-20 if gamma else 1e-26):
            z = problem.minimise(z, max(t, gmpy2.mpfr(gamma)), t / problem.unit)
            t /= 8
        joint = np.zeros(len(full.allowed))
        joint[full.allowed] = z[: problem.states].astype(float)
    return joint.reshape(full.shape)


class _Problem:
    """The unknowns z are the joint and then, for each end of a range, the mass by which its event passes that end."""

    def __init__(self, full):
        self.states, self.slacks = int(full.allowed.sum()), len(full.floors)
        padding, entries = np.zeros(self.slacks), []
        for alpha, beta, p, entry, row in full.arcs:
            exact = _number(p) / (((row @ row.T) > 0).astype(int).astype(object) @ _number(p))
            for i in np.flatnonzero(entry[:, full.allowed].any(axis=1)):
                mass, given = (np.append(x[i, full.allowed], padding) for x in (entry, row))
                entries.append((alpha, beta, gmpy2.log(exact[i]) if beta else 0, mass, given))
        for slack, (beta, low, event, row) in zip(np.eye(self.slacks), full.floors, strict=True):
            given, event = np.append(row[full.allowed], padding), np.append(event[full.allowed], -slack)
            entries += [(0, beta, gmpy2.log(gmpy2.mpfr(low)), event, given)]
            entries += [(0, beta, gmpy2.log(1 - gmpy2.mpfr(low)), given - event, given)]
        alpha, beta, log_p, mass, given = zip(*entries, strict=True)
        self.alpha, self.beta, self.log_p = _number(alpha), np.array(beta), np.array(log_p, dtype=object)
        self.mass, self.given = _number(np.array(mass)), _number(np.array(given))
        self.soft = [value for value in beta if 0 < value < math.inf] or [1.0]
        self.unit = min(self.soft)
        self.start = np.append(_number(np.ones(self.states)), _number(padding + 0.5)) / self.states

    def minimise(self, z, gamma, t):
        beta = np.where(np.isinf(self.beta), max(self.soft) / t**1.3, _number(self.beta))
        barrier = self.unit * t**1.7
        weight, n = beta - gamma * self.alpha, self.states
        is_state = np.append(np.ones(n, int), np.zeros(self.slacks, int)).astype(object)

        def value(z):
            mass = self.mass @ z
            if min(z) <= 0 or min(mass) <= 0:
                return math.inf
            fit = mass @ (weight * _log(mass / (self.given @ z)) - beta * self.log_p)
            return fit + (gamma * is_state * z - barrier) @ _log(z) - barrier * _log(mass).sum()

        for _ in range(500):
            mass = self.mass @ z
            q = mass / (self.given @ z)
            bent = self.mass - q[:, None] * self.given
            gradient = (weight * _log(q) - beta * self.log_p - barrier / mass) @ self.mass + weight @ bent
            gradient += gamma * is_state * _log(z) - barrier / z
            hessian = (bent.T * (weight / mass)) @ bent + (self.mass.T * (barrier / mass**2)) @ self.mass
            hessian += np.diag(gamma * is_state / z + barrier / z**2)
            system = np.block([[hessian, is_state[:, None]], [is_state, np.zeros(1, object)]])
            step = _solved(system, np.append(-gradient, 0))[:-1]
            if max(abs(step / z)) < 1e-3:
                return z + step
            length, here = min([1, *(-0.99 * z[step < 0] / step[step < 0])]), value(z)
            while length > 1e-30 and not value(z + length * step) <= here + 1e-4 * length * (gradient @ step):
                length /= 2
            z = z + length * step
        raise ArithmeticError("the precise method did not converge")


def _solved(matrix, vector):
    """Gaussian elimination. The leading block is positive definite, so it needs no pivoting."""
    table = np.column_stack([matrix, vector])
    for i in range(len(table)):
        table[i, i:] /= table[i, i]
        table[i + 1 :, i:] -= np.outer(table[i + 1 :, i], table[i, i:])
    for i in range(len(table) - 1, 0, -1):
        table[:i, -1] -= table[:i, i] * table[i, -1]
    return table[:, -1]
