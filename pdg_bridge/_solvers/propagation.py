"""Belief propagation: the route for a program in which every beta equals gamma * alpha."""

import numpy as np

from pdg_bridge._solvers.certificate import certify
from pdg_bridge._solvers.outcome import Outcome
from pdg_bridge._solvers.program import Program


def propagate(program: Program, gamma: float) -> Outcome:
    """Return the normalised product of p ** alpha, whose score is -gamma log Z."""
    mu = program.passes.calibrate(program.alpha * program.log_p)
    multipliers = np.zeros(len(program.log_p))
    return Outcome(mu, certify(program, gamma, mu, -gamma * mu.log_z, multipliers), multipliers)
