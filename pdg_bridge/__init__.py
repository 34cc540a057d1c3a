"""Merge Bayesian networks and beliefs that contradict each other, with probabilistic dependency graphs."""

import importlib
from pathlib import Path
from typing import Any

from pdg_bridge._errors import (
    AccuracyWarning,
    AlignmentError,
    ConvergenceError,
    FormatError,
    ImpossibleEvidenceError,
    LimitError,
    ModelError,
    NoCompromiseError,
    PDGError,
    PDGWarning,
    UnknownStateError,
    UnknownVariableError,
    UnsupportedModelError,
)
from pdg_bridge._model.arc import Arc
from pdg_bridge._model.pdg import PDG
from pdg_bridge._model.table import Table
from pdg_bridge._model.variable import Variable

__all__ = [
    "PDG",
    "AccuracyWarning",
    "AlignmentError",
    "Arc",
    "ConvergenceError",
    "FormatError",
    "ImpossibleEvidenceError",
    "LimitError",
    "ModelError",
    "NoCompromiseError",
    "PDGError",
    "PDGWarning",
    "Table",
    "UnknownStateError",
    "UnknownVariableError",
    "UnsupportedModelError",
    "Variable",
]

_PACKAGES = ("_solution", "_exchange", "_merging", "_reports")


def __getattr__(name: str) -> Any:
    for package in _PACKAGES:
        folder = Path(__file__).parent / package / "__init__.py"
        if folder.exists() and f'"{name}"' in folder.read_text():
            return getattr(importlib.import_module(f"pdg_bridge.{package}"), name)
    raise AttributeError(name)
