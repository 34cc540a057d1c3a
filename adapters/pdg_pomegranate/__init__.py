"""pomegranate models in and out of pdg-bridge, and drop-in prediction.

pomegranate is optional and brings torch, so each name is imported when it is first used.
"""

import importlib.util
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pdg_pomegranate.exporting import to_bayesian_network, to_factor_graph
    from pdg_pomegranate.importing import describe
    from pdg_pomegranate.predictor import Predictor

__all__ = ["Predictor", "describe", "to_bayesian_network", "to_factor_graph"]

_HOMES = {"describe": "importing", "Predictor": "predictor"}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    if importlib.util.find_spec("pomegranate") is None:
        raise ModuleNotFoundError(
            f'{__name__}.{name} needs pomegranate. In your clone of pdg-bridge, run: pip install ".[pomegranate]"',
            name="pomegranate",
        )
    return getattr(importlib.import_module(f"{__name__}.{_HOMES.get(name, 'exporting')}"), name)


def __dir__() -> list[str]:
    return __all__
