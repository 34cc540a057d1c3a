"""The conic route: one stage for the score, and at 0+ a second that breaks ties."""

from collections.abc import Callable

import numpy as np

from pdg_bridge._errors import ModelError
from pdg_bridge._model.arrays import Floats
from pdg_bridge._model.names import listing
from pdg_bridge._passes.interface import Calibration
from pdg_bridge._solvers.budget import Budget
from pdg_bridge._solvers.certificate import certify, limit_lower_bound, lower_bound
from pdg_bridge._solvers.conic.problem import Problem, exponential_solvers, minimise
from pdg_bridge._solvers.conic.worker import in_worker
from pdg_bridge._solvers.dual import dual_at
from pdg_bridge._solvers.outcome import Outcome
from pdg_bridge._solvers.program import Program

_OINC_SLACK = 1e-7  # how far the second stage may let OInc rise, in units of the smallest beta
_NO_MASS = 1e-9  # cells with less are zero to a conic solver's accuracy
_RARE = 1e-6  # a conditional on anything rarer has few correct digits

_offered: list[str] = []


def checked_solver(solver: str | None, check_time: Callable[[], None]) -> str:
    """Return cvxpy's name for an installed solver that has exponential cones."""
    name = "CLARABEL" if solver is None else str(solver).upper()
    if name not in _offered:
        _offered[:] = in_worker(exponential_solvers, check_time=check_time)
    if name not in _offered:
        raise ModelError(
            f"The solver {solver!r} is not installed, or has no exponential cones. Choose from {listing(_offered)}."
        )
    return name


def solve_conic(program: Program, gamma: float, solver: str, budget: Budget) -> Outcome:
    """Solve a convex program. `gamma` is 0 for 0+."""
    polytope, unit, weight = program.passes.polytope(), program.unit, program.weight(gamma)

    def solved(problem: Problem) -> tuple[Calibration, Floats]:
        answer = in_worker(minimise, problem, solver, check_time=budget.check_time)
        budget.steps += answer.iterations
        return polytope.distribution(np.maximum(answer.cells, _NO_MASS**2)), answer.slopes

    soft = np.where(program.hard, 0.0, weight)
    first_stage = Problem(
        *(polytope.into_entries, polytope.into_separators, polytope.agreement, polytope.totals),
        row=program.row,
        one_sided=program.one_sided,
        weight=soft / unit,
        slope=-(soft + gamma * program.alpha) / unit * program.log_p,
        entropy_weight=gamma / unit,
        table=np.exp(program.log_p),
        fixed=program.hard,
    )
    mu, slopes = solved(first_stage)

    # The multipliers of mass = marginals(cells) are the slopes of the cost in mu(s,t), which are -gamma (base + u).
    scale = gamma or unit
    u = unit / scale * slopes - (program.alpha * program.log_p if gamma else 0.0)
    dual = dual_at(program, scale, weight)
    lower = lower_bound(dual, u) if gamma else limit_lower_bound(dual, u)
    doubt = None
    if not gamma:
        budget.on_progress(0.5)
        # The slack lends a trace of mass to cells that the first stage ruled out.
        mu = polytope.confined(solved(_second_stage(program, first_stage, mu))[0], mu, _NO_MASS)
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


def _second_stage(program: Program, first_stage: Problem, nu: Calibration) -> Problem:
    """Minimise SInc among the distributions that have nu's conditionals and nu's OInc. A range still binds.

    The published second stage asks only for the conditionals. That lets mu(S) move to rows where the tables
    disagree. With the conditionals fixed, OInc is linear in mu, so one more inequality forbids it.
    """
    row_mass, first = program.row_sums(nu.mass), program.one_sided
    uniform = 1 / program.row_sums(np.ones(len(row_mass)))
    table = np.divide(nu.mass, row_mass, out=uniform, where=row_mass > 0)
    met = first[table[first] > program.conditional[first]]
    table[met], table[met + 1] = program.conditional[met], program.conditional[met + 1]
    log_table = np.log(np.where(table > 0, table, 1.0))
    cost = program.soft_beta / program.unit * (log_table - program.log_p)
    return first_stage._replace(
        weight=np.zeros(len(table)),
        slope=-program.alpha * log_table,
        entropy_weight=1.0,
        table=table,
        fixed=np.ones(len(table), dtype=bool),
        cap=(cost, float(cost @ (table * row_mass)) + _OINC_SLACK),
    )
