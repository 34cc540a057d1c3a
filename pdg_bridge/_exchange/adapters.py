"""Finding the adapter for a model or a file.

An adapter is a module in the entry-point group, under the name of its library's top-level module. It may have
`describe(model, **options) -> FactorModel`, and `FORMATS`, which maps file suffixes to `FileFormat`s.
"""

import functools
from collections.abc import Callable
from importlib.metadata import EntryPoint, entry_points
from typing import Any, NamedTuple

from pdg_bridge._errors import FormatError, UnsupportedModelError
from pdg_bridge._model.names import listing
from pdg_bridge._model.origin import FactorModel

GROUP = "pdg_bridge.adapters"


class FileFormat(NamedTuple):
    """How to read a file's bytes as a model, and to write a Bayesian network as text. Both raise FormatError."""

    read: Callable[[bytes], FactorModel]
    write: Callable[[FactorModel], str] | None = None


@functools.cache
def installed() -> dict[str, EntryPoint]:
    """Return the adapters by library, unloaded, with the bundled ones first."""
    found = sorted(entry_points(group=GROUP), key=lambda entry: getattr(entry.dist, "name", "") != "pdg-bridge")
    return {entry.name: entry for entry in found}


def describe(model: object, options: dict[str, Any]) -> FactorModel:
    """Return a library's model as plain tables, from the adapter of the nearest of its classes that has one."""
    for ancestor in type(model).__mro__:
        entry = installed().get(ancestor.__module__.partition(".")[0])
        if entry is not None and hasattr(adapter := entry.load(), "describe"):
            return adapter.describe(model, **options)
    raise UnsupportedModelError(
        f"No adapter converts a {type(model).__name__}. Give a PDG, a solution, or a discrete model from one of "
        f"{listing(installed())}. For a file, use load(path)."
    )


def file_format(suffix: str) -> FileFormat:
    """Return the format for a suffix, loading adapters only until one has it."""
    known, broken = [".json"], ""
    for name, entry in installed().items():
        try:
            formats = getattr(entry.load(), "FORMATS", {})
        except ImportError as error:
            broken += f" The adapter for {name!r} could not be loaded: {error}"
            continue
        if suffix in formats:
            return formats[suffix]
        known += formats
    problem = f"the format {suffix!r} is not supported" if suffix else "the name has no suffix to tell its format"
    raise FormatError(
        f"{problem}. Use one of {listing(known)}, with or without '.gz'. The program that made a file can usually "
        f"export one of these.{broken}"
    )
