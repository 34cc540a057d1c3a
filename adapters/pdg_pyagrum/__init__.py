"""pyAgrum models in and out of pdg-bridge.

pyAgrum is optional, so each name is imported when it is first used.
"""

import importlib.util
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pdg_pyagrum.exporting import to_bayesian_network, to_markov_network
    from pdg_pyagrum.importing import describe

__all__ = ["describe", "to_bayesian_network", "to_markov_network"]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    if importlib.util.find_spec("pyagrum") is None:
        raise ModuleNotFoundError(
            f'{__name__}.{name} needs pyAgrum 2 or later. In your clone of pdg-bridge, run: pip install ".[pyagrum]"',
            name="pyagrum",
        )
    return getattr(importlib.import_module(f"{__name__}.{'importing' if name == 'describe' else 'exporting'}"), name)


def __dir__() -> list[str]:
    return __all__
