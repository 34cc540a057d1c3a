"""`solve`: send each part of a PDG down its route."""

import math
from collections.abc import Callable, Iterable
from numbers import Integral

from pdg_bridge._errors import ModelError
from pdg_bridge._limits import MEMORY_LIMIT
from pdg_bridge._model.names import Name
from pdg_bridge._model.pdg import PDG
from pdg_bridge._model.weights import Gamma, checked_gamma, checked_weight
from pdg_bridge._progress import progress_bar
from pdg_bridge._solution.acceptance import judge
from pdg_bridge._solution.assembly import SolvedPart, assemble, solved_part
from pdg_bridge._solution.plan import Work, check_spread, prepare, refuse_comparisons, spare_memory
from pdg_bridge._solution.solution import Iterations, Solution, SolveRecord
from pdg_bridge._solution.weight_advice import warn_of_weights
from pdg_bridge._solvers.budget import Budget
from pdg_bridge._solvers.cccp import solve_cccp
from pdg_bridge._solvers.conic.route import checked_solver, solve_conic
from pdg_bridge._solvers.newton.hard_arcs import feasible_program
from pdg_bridge._solvers.newton.route import solve_newton
from pdg_bridge._solvers.outcome import Outcome
from pdg_bridge._solvers.parts import Part
from pdg_bridge._solvers.program import Program
from pdg_bridge._solvers.propagation import propagate
from pdg_bridge._solvers.trace import TRACE

_TOLERANCE, _CONIC_TOLERANCE = 1e-6, 1e-4


def solve(
    pdg: PDG,
    gamma: Gamma = "0+",
    method: str = "auto",
    *,
    solver: str | None = None,
    tolerance: float | None = None,
    order: Iterable[Name] | None = None,
    memory_limit: float = MEMORY_LIMIT,
    time_limit: float | None = None,
    progress: bool = True,
    warm_start: Solution | None = None,
    restarts: int = 0,
    seed: int | None = 0,
) -> Solution:
    """Return the compromise of a PDG, and its inconsistency.

    The compromise is the distribution that is nearest to all the sources. The default gamma is for finding conflicts:
    to predict, pass `gamma=1`. For a trace of the steps, set the logger "pdg_bridge.solve" to INFO or DEBUG.

    Args:
        pdg: The sources, such as the result of `merge`.
        gamma: The weight of the dependences. "0+", or 0, only breaks ties with them.
        method: "auto" or "newton" for the library's own solvers, or "conic" for a general one through cvxpy.
        solver: For "conic", any installed cvxpy solver with exponential cones. Clarabel is the default.
        tolerance: How far apart the bounds may be, relative to the inconsistency plus the smallest beta. The
            default is 1e-6, or 1e-4 for "conic".
        order: An elimination order, with at least the variables of the core.
        memory_limit: Bytes. A solve or a query that would need more is refused before it starts.
        time_limit: Seconds, planning included, after which the solve raises LimitError.
        progress: Whether a long solve shows a bar, if it runs in a terminal.
        warm_start: The solution of a PDG with the same arcs and nearby weights or tables. It only saves time.
        restarts: Further random starts, when gamma is past the convex range.
        seed: The seed for those starts.

    Returns:
        A solution to query. Its inconsistency is `math.inf` if zeros or hard beliefs forbid everything.

    Raises:
        ModelError: An argument is not valid, or the PDG holds a comparison, which only `revise` takes.
        LimitError: The solve would pass `memory_limit`, or has passed `time_limit`.
        ConvergenceError: The tolerance was missed. The error holds the best solution found.

    Example:
        >>> merged = pb.merge({"clinic": pb.load("examples/clinic.bif"), "registry": pb.load("examples/registry.bif")})
        >>> round(pb.solve(merged).inconsistency, 4)
        0.0404
        >>> round(pb.solve(merged, gamma=1).query("Cancer", {"Smoker": "yes"})["yes"], 2)
        0.13
    """
    value = checked_gamma(gamma)
    budget = Budget(math.inf if time_limit is None else checked_weight(time_limit, "time_limit", infinite=True))
    memory_limit = min(checked_weight(memory_limit, "memory_limit", infinite=True), 2.0**62)
    default_tolerance = _CONIC_TOLERANCE if method == "conic" else _TOLERANCE
    tolerance = default_tolerance if tolerance is None else checked_weight(tolerance, "tolerance", infinite=True)
    _check_options(method, solver, warm_start, restarts, seed)
    if method == "conic":
        solver = checked_solver(solver, budget.check_time)
    refuse_comparisons(pdg)
    work = prepare(pdg, value, method, order, warm_start._record.trees if warm_start else {}, budget.check_time)
    budget.spare_memory = spare_memory(work, pdg, memory_limit)
    for part in work.parts:
        check_spread(part, value)
    warn_of_weights(pdg.arcs, [term for part in work.parts for term in part.terms], value)

    def route(part: Part, program: Program) -> Outcome:
        if part.route == "bp":
            return propagate(program, value)
        if part.route == "cccp":
            return solve_cccp(program, value, budget, restarts, seed)
        if part.route == "conic":
            return solve_conic(program, value, str(solver), budget)
        waypoint = warm_start._record.waypoints.get(part.scopes) if warm_start else None
        return solve_newton(program, value, tolerance / len(work.parts), budget, waypoint)

    solved = _solve_parts(pdg, work, route, budget, progress)
    iterations = Iterations(budget.steps, budget.products, budget.factorisations, budget.rounds)
    core = frozenset(i for part in work.parts for term in part.terms for i in term.arcs)
    record = SolveRecord(value, work.plan.method, iterations, core=core)
    if solved is None:
        return Solution(pdg.copy(), record, None, None, int(memory_limit))
    solution = assemble(pdg.copy(), work.reduction, solved, record, int(memory_limit))
    judge(solution, solved, tolerance)
    return solution


def reconcilable(pdg: PDG, memory_limit: float = MEMORY_LIMIT) -> bool:
    """Return whether the inconsistency is finite, which depends only on the zeros and the hard arcs."""
    work = prepare(pdg, 1.0, "auto", None, {})
    budget = Budget(spare_memory=spare_memory(work, pdg, memory_limit))
    return all(feasible_program(part.terms, part.tree, budget) for part in work.parts)


def _check_options(method: str, solver: str | None, warm_start: object, restarts: object, seed: object) -> None:
    if solver is not None and method != "conic":
        raise ModelError(f"solver={solver!r} applies only to the conic route. Add method='conic'.")
    if not isinstance(warm_start, Solution | None):
        raise ModelError(f"warm_start must be an earlier solution, not a {type(warm_start).__name__}.")
    for name, count in ("restarts", restarts), ("seed", 0 if seed is None else seed):
        if not isinstance(count, Integral) or int(count) < 0:
            raise ModelError(f"{name} is {count!r}. It must be a whole number from 0 up.")


def _solve_parts(
    pdg: PDG, work: Work, route: Callable[[Part, Program], Outcome], budget: Budget, progress: bool
) -> list[SolvedPart] | None:
    """Return the solved parts, or None if one cannot be met."""
    solved: list[SolvedPart] = []
    if not work.parts:
        return solved
    arcs = pdg.arcs
    with progress_bar(work.plan.cells, "Solving", show=progress) as bar:
        done = 0

        def show(fraction: float) -> None:
            bar.update(done + min(fraction, 1.0) * part.tree.cells - bar.n)

        budget.on_progress = show
        for part in work.parts:
            TRACE.info("A part of %d variables and %d cells, by %s", len(part.variables), part.tree.cells, part.route)
            program = feasible_program(part.terms, part.tree, budget)
            if program is None:
                return None
            solved.append(solved_part(part, program, route(part, program), arcs))
            done += part.tree.cells
    return solved
