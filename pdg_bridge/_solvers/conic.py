"""The exponential conic program over the clique marginals, through cvxpy."""

import atexit
import threading
import warnings
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Any

import cvxpy as cp
import numpy as np
import scipy.sparse as sparse

from pdg_bridge._errors import ConvergenceError, ModelError
from pdg_bridge._model.arrays import Floats
from pdg_bridge._model.names import listing
from pdg_bridge._passes.interface import Calibration
from pdg_bridge._solvers.budget import Budget
from pdg_bridge._solvers.certificate import certify, limit_lower_bound, lower_bound
from pdg_bridge._solvers.dual import dual_at
from pdg_bridge._solvers.outcome import Outcome
from pdg_bridge._solvers.program import Program

_OINC_SLACK = 1e-7  # how far the second stage may let OInc rise, in units of the smallest beta
_NO_MASS = 1e-9  # cells with less are zero to a conic solver's accuracy
_RARE = 1e-6  # a conditional on anything rarer has few correct digits
_POLL = 0.1  # seconds between looks at the clock
_GRACE = 3.0  # seconds to wait at exit for an abandoned solver; one that returns during shutdown aborts the process
_SCS_INTERRUPTED = -5
_OPTIONS: dict[str, dict[str, float]] = {
    "CLARABEL": {"tol_gap_abs": 1e-10, "tol_gap_rel": 1e-10, "tol_feas": 1e-10},
    "ECOS": {"abstol": 1e-10, "reltol": 1e-10, "feastol": 1e-10, "max_iters": 300},
    "SCS": {"eps_abs": 1e-6, "eps_rel": 1e-6, "max_iters": 20_000},
}
_TIME_OPTION = {"CLARABEL": "time_limit", "SCS": "time_limit_secs"}


def checked_solver(solver: str | None) -> str:
    """Return cvxpy's name for an installed solver."""
    name = "CLARABEL" if solver is None else str(solver).upper()
    if name not in cp.installed_solvers():
        raise ModelError(f"The solver {solver!r} is not installed. Choose from {listing(cp.installed_solvers())}.")
    return name


def solve_conic(program: Program, gamma: float, solver: str, budget: Budget) -> Outcome:
    """Solve a convex program. `gamma` is 0 for 0+, which takes a second stage to break ties."""
    polytope = _Polytope(program)
    unit, hard, p = program.unit, program.hard, np.exp(program.log_p)
    weight = program.weight(gamma)
    soft = ~hard & (weight > 0)
    cost = cp.Constant(0.0)
    if soft.any():
        divergence = cp.rel_entr(polytope.stated_mass[soft], polytope.row_mass[soft])
        cost += (weight[soft] / unit) @ (divergence - cp.multiply(program.log_p[soft], polytope.stated_mass[soft]))
    if gamma:
        cost += gamma / unit * polytope.structural_cost(program.log_p)
    mu = polytope.minimise(cost, polytope.conditionals_equal(p, hard), solver, budget)

    # The multipliers of mass = marginals(cells) are the slopes of the cost in mu(s,t), which are -gamma (base + u).
    scale = gamma or unit
    u = unit / scale * np.asarray(polytope.link.dual_value) - (program.alpha * program.log_p if gamma else 0.0)
    dual = dual_at(program, scale, weight)
    lower = lower_bound(dual, u) if gamma else limit_lower_bound(dual, u)
    doubt = None
    if not gamma:
        budget.on_progress(0.5)
        mu = _break_ties(polytope, mu, solver, budget)
        doubt = (
            "The conic route proves the inconsistency at 0+, but its marginals can be far off on all but small PDGs. "
            "method='newton' estimates their error."
        )
    elif mu.least_mass() < _RARE:
        doubt = (
            f"The conic route proves the inconsistency, but some states are rarer than {_RARE:g}, and a query that is "
            "given one of them can be far off. method='newton' resolves them."
        )
    return Outcome(mu, certify(program, gamma, mu, lower, scale * u), scale * u, doubt=doubt)


def _break_ties(polytope: "_Polytope", nu: Calibration, solver: str, budget: Budget) -> Calibration:
    """Minimise SInc among the distributions that have nu's conditionals and nu's OInc.

    The published second stage asks only for the conditionals. That lets mu(S) move to rows where the tables
    disagree. With the conditionals fixed, OInc is linear in mu, so one more inequality forbids it.
    """
    program = polytope.program
    mass = nu.mass
    row_mass = program.row_sums(mass)
    uniform = 1 / program.row_sums(np.ones(len(mass)))
    table = np.divide(mass, row_mass, out=uniform, where=row_mass > 0)
    met = program.one_sided[table[program.one_sided] > program.conditional[program.one_sided]]
    table[met], table[met + 1] = program.conditional[met], program.conditional[met + 1]
    log_table = np.log(np.where(table > 0, table, 1.0))
    slope = program.soft_beta / program.unit * (log_table - program.log_p)
    constraints = polytope.conditionals_equal(table, np.ones(len(mass), dtype=bool))
    constraints.append(slope @ polytope.stated_mass <= slope @ (table * row_mass) + _OINC_SLACK)
    mu = polytope.minimise(polytope.structural_cost(log_table), constraints, solver, budget)
    # The slack lends a trace of mass to cells that the first stage ruled out.
    return polytope.cliques.confined(mu, nu, _NO_MASS)


class _Polytope:
    """Clique marginals that agree on their separators, and the linear images of them that the costs read."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self.cliques = cliques = program.passes.polytope()
        entries, cells = cliques.into_entries.shape
        into_rows = sparse.csr_array((np.ones(entries), (program.row, np.arange(entries))))

        self.cells, self.mass = cp.Variable(cells, nonneg=True), cp.Variable(entries)
        self.row_mass = (into_rows.T @ into_rows) @ self.mass
        self.stated_mass = self.mass  # with whatever a one-sided row has to spare moved to its second entry
        if len(first := program.one_sided):
            unit = sparse.eye_array(entries, format="csc")
            self.stated_mass = self.mass + (unit[:, first + 1] - unit[:, first]) @ cp.Variable(len(first), nonneg=True)
        self._separator_mass = cliques.into_separators @ self.cells
        self.link = self.mass == cliques.into_entries @ self.cells
        self._agreement = cliques.agreement @ self.cells == cliques.totals

    def structural_cost(self, log_table: Floats) -> cp.Expression:
        """Return -H(mu) - sum_a alpha E[log table]."""
        return cp.sum(cp.rel_entr(self.cells, self._separator_mass)) - (self.program.alpha * log_table) @ self.mass

    def conditionals_equal(self, table: Floats, entries: np.ndarray) -> list[cp.Constraint]:
        """Return mu(s,t) = table(t|s) mu(s) on some entries. A row's last entry follows from the others."""
        entries = entries.copy()
        entries[self.program.first_entry[1:] - 1] = False
        stated = cp.multiply(table[entries], self.row_mass[entries]) if entries.any() else None
        return [] if stated is None else [self.stated_mass[entries] == stated]

    def minimise(
        self, cost: cp.Expression, constraints: list[cp.Constraint], solver: str, budget: Budget
    ) -> Calibration:
        """Solve, and return the exact distribution that has the result's clique conditionals."""
        problem = cp.Problem(cp.Minimize(cost), [self.link, self._agreement, *constraints])
        options = dict(_OPTIONS.get(solver, {}))
        advice = "Use method='newton', which is also faster."

        def run() -> tuple[Any, Any, Any]:
            data, chain, inverse = problem.get_problem_data(solver, solver_opts=options)
            if solver in _TIME_OPTION and budget.time_left < np.inf:
                options[_TIME_OPTION[solver]] = max(budget.time_left, _POLL)
            result = chain.solve_via_data(problem, data, solver_opts=options)
            if solver == "SCS" and result["info"]["status_val"] == _SCS_INTERRUPTED:
                raise KeyboardInterrupt  # SCS takes the signal for itself
            return result, chain, inverse

        try:
            results = _interruptibly(run, budget)
            with warnings.catch_warnings(action="ignore"):  # the certificate judges accuracy
                problem.unpack_results(*results)
        except cp.SolverError as error:
            raise ConvergenceError(f"The conic solver {solver} failed on this PDG. {advice}") from error
        budget.steps += problem.solver_stats.num_iters or 0
        if self.cells.value is None or not np.isfinite(self.cells.value).all():
            raise ConvergenceError(f"The conic solver {solver} found no solution ({problem.status}). {advice}")
        return self.cliques.distribution(np.maximum(self.cells.value, _NO_MASS**2))


def _interruptibly(call: Callable[[], Any], budget: Budget) -> Any:
    """Run compiled code that never looks at signals in a thread, so that Ctrl-C and the time limit still work."""
    result: Future[Any] = Future()

    def run() -> None:
        try:
            result.set_result(call())
        except BaseException as error:
            result.set_exception(error)

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    try:
        while not wait([result], _POLL).done:
            budget.check_time()
    finally:
        if not result.done():
            atexit.register(thread.join, _GRACE)
    budget.check_time()
    return result.result()
