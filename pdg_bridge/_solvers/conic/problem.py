"""One conic problem as plain arrays, and its solution by cvxpy. Only a worker process loads that library."""

import warnings
from typing import Any, NamedTuple

import numpy as np

from pdg_bridge._errors import ConvergenceError
from pdg_bridge._model.arrays import Bools, Floats, Ints

_OPTIONS: dict[str, dict[str, float]] = {
    "CLARABEL": {"tol_gap_abs": 1e-10, "tol_gap_rel": 1e-10, "tol_feas": 1e-10},
    "ECOS": {"abstol": 1e-10, "reltol": 1e-10, "feastol": 1e-10, "max_iters": 300},
    "SCS": {"eps_abs": 3e-7, "eps_rel": 3e-7, "max_iters": 20_000},  # a margin under the 1e-6 that hard arcs must meet
}
_ADVICE = "Use method='newton', which is also faster."


class Problem(NamedTuple):
    """Minimise  weight @ KL(stated || row mass) + slope @ stated - entropy_weight * H(mu)  over the cells.

    `stated` is each entry's mass, with whatever a one-sided row has to spare moved to its second entry.
    """

    into_entries: Any  # these four are those of a Polytope
    into_separators: Any
    agreement: Any
    totals: Floats
    row: Ints  # for each entry
    one_sided: Ints
    weight: Floats
    slope: Floats
    entropy_weight: float
    table: Floats  # stated = table * row mass, on the entries in `fixed`
    fixed: Bools
    cap: tuple[Floats, float] | None = None  # one more inequality: cap[0] @ stated <= cap[1]


class Answer(NamedTuple):
    """What a solver found."""

    cells: Floats
    slopes: Floats  # the multipliers of the entries' masses
    iterations: int


def exponential_solvers() -> list[str]:
    """Return the installed solvers that have exponential cones."""
    import cvxpy as cp
    from cvxpy.reductions.solvers.defines import SOLVER_MAP_CONIC

    conic = {name: SOLVER_MAP_CONIC.get(name) for name in cp.installed_solvers()}
    return [name for name, solver in conic.items() if solver and cp.ExpCone in solver.SUPPORTED_CONSTRAINTS]


def minimise(problem: Problem, solver: str) -> Answer:
    """Solve a problem, or raise ConvergenceError."""
    import cvxpy as cp
    from scipy import sparse

    entries, count = problem.into_entries.shape
    cells, mass = cp.Variable(count, nonneg=True), cp.Variable(entries)
    into_rows = sparse.csr_array((np.ones(entries), (problem.row, np.arange(entries))))
    row_mass, stated = (into_rows.T @ into_rows) @ mass, mass
    if len(first := problem.one_sided):
        unit = sparse.eye_array(entries, format="csc")
        stated = mass + (unit[:, first + 1] - unit[:, first]) @ cp.Variable(len(first), nonneg=True)

    cost = problem.slope @ stated
    if (soft := problem.weight > 0).any():
        cost += problem.weight[soft] @ cp.rel_entr(stated[soft], row_mass[soft])
    if problem.entropy_weight:
        cost += problem.entropy_weight * cp.sum(cp.rel_entr(cells, problem.into_separators @ cells))
    link = mass == problem.into_entries @ cells
    constraints = [link, problem.agreement @ cells == problem.totals]
    if (fixed := problem.fixed & (np.diff(problem.row, append=-1) == 0)).any():  # a row's last entry follows
        constraints.append(stated[fixed] == cp.multiply(problem.table[fixed], row_mass[fixed]))
    if problem.cap:
        constraints.append(problem.cap[0] @ stated <= problem.cap[1])

    program = cp.Problem(cp.Minimize(cost), constraints)
    try:
        with warnings.catch_warnings(action="ignore"):  # the certificate judges accuracy
            program.solve(solver, **_OPTIONS.get(solver, {}))
    except cp.SolverError:
        raise ConvergenceError(f"The conic solver {solver} failed on this PDG. {_ADVICE}") from None
    if cells.value is None or not np.isfinite(cells.value).all():
        raise ConvergenceError(f"The conic solver {solver} found no solution ({program.status}). {_ADVICE}")
    return Answer(cells.value, np.asarray(link.dual_value), program.solver_stats.num_iters or 0)
