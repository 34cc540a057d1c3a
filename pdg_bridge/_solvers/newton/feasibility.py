"""Whether the hard arcs of a program can all be met."""

import itertools

import numpy as np

from pdg_bridge._model.score import FEASIBILITY
from pdg_bridge._solvers.budget import Budget
from pdg_bridge._solvers.certificate import refutes_hard_arcs
from pdg_bridge._solvers.dual import dual_at, evaluate
from pdg_bridge._solvers.newton.centring import Centring
from pdg_bridge._solvers.newton.settings import SETTINGS
from pdg_bridge._solvers.program import Program

_MOST_STEPS = 150


def hard_arcs_clash(program: Program, budget: Budget) -> bool:
    """Return True on a proof that no distribution meets the hard arcs.

    This maximises entropy under the hard arcs alone. If they clash, F has no minimum, and u runs off in a direction
    that proves it. Without a proof the solve goes ahead, and is then held to its residual.
    """
    if not program.hard.any():
        return False
    nothing = np.zeros(len(program.log_p))
    dual = dual_at(program, 1.0, np.where(program.hard, np.inf, 0.0), nothing)
    last = evaluate(dual, nothing)
    for point in itertools.islice(Centring(program, budget, SETTINGS).steps(last), _MOST_STEPS):
        if point.error <= FEASIBILITY / 2:
            break
        if refutes_hard_arcs(dual, point.u) or refutes_hard_arcs(dual, point.u - last.u):
            return True
        last = point
    return False
