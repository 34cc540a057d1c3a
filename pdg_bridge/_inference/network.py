"""A distribution as a product of conditional tables: what a solve produces and a query reads."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

from pdg_bridge._model.arrays import Floats
from pdg_bridge._model.variable import Variable


class Conditional(NamedTuple):
    """P(targets | given), with variables as numbers. The axes are `given` and then `targets`; every row sums to 1."""

    given: tuple[int, ...]
    targets: tuple[int, ...]
    table: Floats


@dataclass(frozen=True)
class Network:
    """Conditionals with parents before children. Each variable is a target of exactly one."""

    variables: tuple[Variable, ...]
    conditionals: tuple[Conditional, ...]


class Trend(NamedTuple):
    """The compromise at an earlier point of the path to 0+, which shows the probabilities that are still falling."""

    earlier: Network  # over the same variables, and with the same scopes in the same order
    gamma_ratio: float  # the final gamma over the earlier one; below 1

    def falling(self, log_now: Any, log_earlier: Any) -> Any:
        """Tell whether probabilities are on their way to 0: whether they fall faster than the root of gamma."""
        return log_now < log_earlier + 0.5 * math.log(self.gamma_ratio)
