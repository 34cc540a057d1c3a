"""How far to trust the Hessian, entry by entry. One lambda for all entries crawls."""

import numpy as np

from pdg_bridge._model.arrays import Floats
from pdg_bridge._solvers.newton.settings import Settings
from pdg_bridge._trees.compiled import bare_kernel


class Damping:
    """The lambdas of one centring."""

    def __init__(self, scale: Floats, settings: Settings) -> None:
        self._lambdas, self._settings = np.full(len(scale), settings.first_lambda), settings
        self._floor = settings.absolute_damping * scale

    def diagonal(self, gradient: Floats, mass: Floats) -> Floats:
        """Return what to add to the Hessian's diagonal."""
        size = np.abs(gradient)
        return self._lambdas * size + self._settings.relative_damping * (mass + size) + self._floor

    def adapt(self, before: Floats, after: Floats, *, shortened: bool) -> None:
        """Learn from the gradients before and after a full step. If that was too long, no entry is relaxed."""
        s = self._settings
        relax, least_tightened = (1.0, s.shortened_lambda) if shortened else (s.relax, 0.0)
        _adapt(self._lambdas, before, after, s.growth, relax, s.least_lambda, s.tighten, least_tightened, s.most_lambda)


@bare_kernel
def _adapt(
    lambdas: Floats,
    before: Floats,
    after: Floats,
    growth: float,
    relax: float,
    least: float,
    tighten: float,
    least_tightened: float,
    most: float,
) -> None:
    """Relax the entries whose gradient kept its sign and did not grow much, and tighten the rest."""
    for i in range(len(lambdas)):
        if after[i] * before[i] >= 0 and abs(after[i]) <= growth * abs(before[i]):
            lambdas[i] = max(relax * lambdas[i], least)
        else:
            lambdas[i] = min(max(tighten * lambdas[i], least_tightened), most)
