"""Holding a solution to its tolerance, and saying what to change if it falls short."""

import math
import warnings
from collections.abc import Sequence

from pdg_bridge._errors import AccuracyWarning, ConvergenceError
from pdg_bridge._model.score import FEASIBILITY
from pdg_bridge._solution.assembly import SolvedPart
from pdg_bridge._solution.solution import Solution

_CONIC_FEASIBILITY = 1e-6
_LARGE_MARGINAL_ERROR, _USELESS_MARGINAL_ERROR = 1e-4, 0.05
_WIDE_SPREAD = 1e4  # of the betas; past it, double precision may run out on the way to 0+


def judge(solution: Solution, solved: Sequence[SolvedPart], tolerance: float) -> None:
    """Raise if the solution misses its tolerance, and warn if its marginals are in doubt."""
    betas = [term.beta for piece in solved for term in piece.part.terms if 0 < term.beta < math.inf] or [1.0]
    shortfalls = [piece.shortfall for piece in solved if piece.shortfall]
    lower, upper = solution.bounds
    conic, wide, error = solution.method == "conic", max(betas) > _WIDE_SPREAD * min(betas), solution.marginal_error
    narrow_the_betas = (
        f"The betas run from {min(betas):g} to {max(betas):g}: bring them within a factor of {_WIDE_SPREAD:g}, "
        "make the largest hard, or use a positive gamma."
    )
    if solution.convex and not upper - lower <= tolerance * (min(betas) + abs(solution.inconsistency)):
        shortfalls.append(f"the bounds [{lower:.9g}, {upper:.9g}] are wider than the tolerance of {tolerance:g}")
    unmet = not solution.residual <= (_CONIC_FEASIBILITY if conic else FEASIBILITY)
    if unmet:
        shortfalls.append(f"the hard arcs are met only to {solution.residual:.1e}")
    if wide and error and error > _USELESS_MARGINAL_ERROR:
        shortfalls.append("rounding has spoilt the marginals")
    if shortfalls:
        if conic:
            advice = "Use method='newton', or a looser tolerance."
        elif wide:
            advice = narrow_the_betas
        elif unmet:
            advice = "They may all but contradict each other: give one of them a large finite beta."
        else:
            advice = "Try another gamma, or a looser tolerance."
        message = f"The solve fell short: {'; '.join(shortfalls)}. {advice} The best result is this error's `solution`."
        raise ConvergenceError(message, solution)
    for doubt in {piece.doubt for piece in solved if piece.doubt}:
        _warn(doubt)
    if error and error > _LARGE_MARGINAL_ERROR:
        cause = narrow_the_betas if wide else "The compromise is all but tied, which a positive gamma settles."
        _warn(f"The marginals at 0+ may be off by about {error:.0e}. The inconsistency is within its bounds. {cause}")


def _warn(message: str) -> None:
    warnings.warn(message, AccuracyWarning, stacklevel=4)
