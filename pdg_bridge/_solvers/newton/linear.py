"""Solving the Newton system: by conjugate gradients, with an exact factorisation once that is the cheaper way."""

from collections.abc import Callable

import numpy as np

from pdg_bridge._model.arrays import Floats
from pdg_bridge._solvers.effort import Effort
from pdg_bridge._solvers.newton.curvature import Curvature, product
from pdg_bridge._solvers.newton.factorisation import factorisation_cost, factorise, solve_factorised

_RESIDUAL = 0.1  # relative, in the preconditioned norm
_MOST_PRODUCTS = 1000  # for one system with the diagonal preconditioner
_MOST_REFINEMENTS = 20  # for one system with the factorisation, whose only error is rounding
_CHEAP = 1e5  # bytes of factors; so small a system is factorised at once, as a Python call costs more than its work


class LinearSolver:
    """Solves the systems of one path, and learns from each how stiff they have become.

    Where arcs overlap, some directions change r and not mu. Their curvature is only eps, so the diagonal
    preconditioner needs ever more products as gamma falls, while the factorisation gets cheaper as cells vanish.
    """

    def __init__(self, effort: Effort) -> None:
        self.effort = effort
        self.crawled = False  # whether a centring on this path has been slow enough to call for the barrier
        self._expected_products = 0.0

    def solve(self, hessian: Curvature, b: Floats) -> Floats:
        """Return an approximate d with H d = b."""
        cost, memory = factorisation_cost(hessian.layout)
        affordable = memory <= self.effort.spare_memory
        if not (affordable and (cost <= self._expected_products or memory < _CHEAP)):
            budget = int(min(cost + 1, _MOST_PRODUCTS)) if affordable else _MOST_PRODUCTS
            inverse, before = 1 / (hessian.mass[: len(b)] + hessian.diagonal), self.effort.products
            d, converged = self._conjugate_gradients(hessian, b, inverse.__mul__, budget)
            spent = self.effort.products - before
            self._expected_products = spent if converged else self._expected_products + spent
            if converged or not affordable or cost > self._expected_products:
                return d
        factors = factorise(hessian)
        self.effort.factorisations += 1
        self._expected_products *= 1.1
        return self._conjugate_gradients(
            hessian, b, lambda x: solve_factorised(hessian, factors, x), _MOST_REFINEMENTS
        )[0]

    def _conjugate_gradients(
        self, hessian: Curvature, b: Floats, precondition: Callable[[Floats], Floats], budget: int
    ) -> tuple[Floats, bool]:
        d, residual = np.zeros_like(b), b.copy()
        direction = precondition(residual)
        norm = first_norm = residual @ direction
        for _ in range(budget):
            self.effort.check_time()
            self.effort.products += 1
            image = product(hessian, direction)
            curvature = direction @ image
            if not (curvature > 0 and norm > 0):
                break
            d += norm / curvature * direction
            residual -= norm / curvature * image
            preconditioned = precondition(residual)
            norm, last_norm = residual @ preconditioned, norm
            if norm < _RESIDUAL**2 * first_norm:
                return d, True
            direction = preconditioned + norm / last_norm * direction
        return d, False
