"""Solving the Newton system: by conjugate gradients, with an exact factorisation once that is the cheaper way."""

import numpy as np

from pdg_bridge._model.arrays import Floats
from pdg_bridge._passes.interface import Inverse
from pdg_bridge._passes.system import Search
from pdg_bridge._solvers.budget import Budget
from pdg_bridge._solvers.newton.curvature import Curvature

_MOST_PRODUCTS = 1000  # for one system with the diagonal preconditioner
_MOST_REFINEMENTS = 20  # for one system with the factorisation, whose only error is rounding
_WORK_AT_ONCE = 2e7  # nanoseconds between looks at the clock and at Ctrl-C
_CHEAP = (
    1e5  # bytes of Cholesky factors; so small a system is factorised at once, as a Python call costs more than its work
)


class LinearSolver:
    """Solves the systems of one path, and learns from each how stiff they have become.

    Where arcs overlap, some directions change r and not mu. Their curvature is only eps, so the diagonal
    preconditioner needs ever more products as gamma falls, while the factorisation gets cheaper as cells vanish.
    """

    def __init__(self, budget: Budget) -> None:
        self.budget = budget
        self.crawled = False  # whether a centring on this path has been slow enough to call for the barrier
        self._expected_products = 0.0

    def factorisation_cost(self, hessian: Curvature) -> float:
        """Return the time that the cheapest factorisation of a Hessian would take, in products."""
        return hessian.covariance.elimination_cost().products

    def solve(self, hessian: Curvature, b: Floats, accuracy: float) -> Floats:
        """Return d with H d = b, to a relative `accuracy` in the preconditioned norm."""
        cost, memory = hessian.covariance.elimination_cost()
        affordable = memory <= self.budget.spare_memory
        if not (affordable and (cost <= self._expected_products or memory < _CHEAP)):
            most = int(min(cost + 1, _MOST_PRODUCTS)) if affordable else _MOST_PRODUCTS
            before = self.budget.products
            d, converged = self._conjugate_gradients(hessian, b, None, accuracy, most)
            spent = self.budget.products - before
            self._expected_products = spent if converged else self._expected_products + spent
            if converged or not affordable or cost > self._expected_products:
                return d
        self.budget.factorisations += 1
        self._expected_products = min(1.1 * self._expected_products, _MOST_PRODUCTS)
        inverse = hessian.covariance.eliminate(hessian.system)
        return self._conjugate_gradients(hessian, b, inverse, accuracy, _MOST_REFINEMENTS)[0]

    def _conjugate_gradients(
        self, hessian: Curvature, b: Floats, inverse: Inverse | None, accuracy: float, most: int
    ) -> tuple[Floats, bool]:
        """Return d, and whether it is accurate. Without `inverse`, the preconditioner is the diagonal."""
        covariance, system = hessian
        first = inverse(b) if inverse else b / (covariance.mass + system.diagonal)
        search = Search(np.zeros(len(b)), b.copy(), first, np.zeros(len(b)), np.ones(1))
        goal = accuracy**2 * float(b @ first)
        at_once = 1 if inverse else 1 + int(_WORK_AT_ONCE / covariance.work)
        for spent in range(0, most, at_once):
            self.budget.check_time()
            rounds, broken = covariance.conjugate_rounds(system, search, goal, min(at_once, most - spent))
            self.budget.products += rounds
            if broken:
                break
            if inverse:
                if search.residual**2 @ (system.free / system.diagonal) < goal:  # H is at least its added diagonal
                    return search.d, True
                search.preconditioned[:] = inverse(search.residual)
            if rounds < min(at_once, most - spent) or search.residual @ search.preconditioned < goal:
                return search.d, True
        return search.d, False
