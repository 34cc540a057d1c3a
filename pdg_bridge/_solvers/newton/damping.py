"""How far to trust the Hessian, entry by entry.

Entry i is damped by lambda_i |g_i|, which holds its step to about 1 / lambda_i. One lambda for all entries crawls.
"""

import numpy as np

from pdg_bridge._model.arrays import Floats
from pdg_bridge._trees.compiled import kernel

FIRST_LAMBDA = 0.02
RELATIVE_FLOOR = 1e-13  # of an entry's mass; less damping than this is lost to rounding in the factorisation
_ABSOLUTE_FLOOR = 1e-18
_LEAST_LAMBDA, _MOST_LAMBDA = 1e-9, 0.5
_RELAX, _TIGHTEN = 0.1, 3.0
_SHORTENED_LAMBDA = 0.01  # the least lambda of an entry that helped to spoil a full step


@kernel
def damping(lambdas: Floats, gradient: Floats, mass: Floats) -> Floats:
    """Return what to add to the Hessian's diagonal."""
    return lambdas * np.abs(gradient) + RELATIVE_FLOOR * (mass + np.abs(gradient)) + _ABSOLUTE_FLOOR


@kernel
def adapt(lambdas: Floats, before: Floats, after: Floats, shortened: bool) -> None:
    """Relax the entries whose gradient kept its sign and did not grow much in a full step, and tighten the rest."""
    for i in range(len(lambdas)):
        if not (after[i] * before[i] >= 0 and abs(after[i]) <= 1.5 * abs(before[i])):
            lambdas[i] = min(max(_TIGHTEN * lambdas[i], _SHORTENED_LAMBDA if shortened else 0.0), _MOST_LAMBDA)
        elif not shortened:
            lambdas[i] = max(_RELAX * lambdas[i], _LEAST_LAMBDA)
