"""pgmpy's model classes, under whichever names the installed release gives them."""

from typing import Any

from pgmpy import models


def _newest(*names: str) -> Any:
    """A release that renames a class keeps the old name for one that only raises."""
    return next(getattr(models, name) for name in names if hasattr(models, name))


BayesianNetwork = _newest("DiscreteBayesianNetwork", "BayesianNetwork")  # renamed in 1.0
MarkovNetwork = _newest("DiscreteMarkovNetwork", "MarkovNetwork")  # renamed in 1.1
CONTINUOUS_NETWORKS = tuple(
    getattr(models, name)
    for name in ("LinearGaussianBayesianNetwork", "FunctionalBayesianNetwork")
    if hasattr(models, name)
)
