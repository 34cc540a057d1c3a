"""Loading and saving, in the format that a file's suffix names."""

import contextlib
import os
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from pdg_bridge._errors import FormatError, LimitError, ModelError
from pdg_bridge._exchange import adapters, files, native
from pdg_bridge._exchange.checks import checked_model
from pdg_bridge._exchange.exporting import to_factor_model
from pdg_bridge._exchange.importing import to_pdg
from pdg_bridge._exchange.networks import bayesian_network
from pdg_bridge._exchange.structure import read_structure
from pdg_bridge._limits import FILE_LIMIT, format_bytes
from pdg_bridge._model.names import Name
from pdg_bridge._model.origin import FactorModel
from pdg_bridge._model.pdg import PDG
from pdg_bridge._model.table import Table
from pdg_bridge._model.variable import Variable
from pdg_bridge._model.weights import Gamma
from pdg_bridge._solution import Solution

_NATIVE = ".json"


def load(path: files.PathLike, *, source: Name = None, beta: float = 1.0) -> PDG:
    """Read a network file or a saved PDG. `source` names all of its arcs, and `beta` multiplies their betas."""
    suffix = _suffix(path)
    content = files.read_bytes(path)
    with _opening(f"Cannot read {path}"):
        pdg = native.read(content) if suffix == _NATIVE else to_pdg(adapters.file_format(suffix).read(content))
    return to_pdg(pdg, source=source, beta=beta)


def save(
    model: object,
    path: files.PathLike,
    *,
    structure: Any = None,
    gamma: Gamma | None = None,
    names_as_text: bool = False,
) -> None:
    """Write a file, atomically, or refuse if it would read back as a different model.

    A .json file keeps all of a PDG, or of a library's model. A network file holds the compromise as a Bayesian
    network, as `to_factor_model` gives it, and so does a .json file of a solution or with any of the options.
    `names_as_text` writes that network's variables and states as strings, which is all that BIF, XMLBIF and NET hold.
    """
    write, opening = _writer(path, names_as_text), f"Cannot write {path}"
    as_network = isinstance(model, Solution) or structure is not None or gamma is not None or names_as_text
    if _suffix(path) == _NATIVE and not as_network:
        pdg = to_pdg(model)
        with _opening(opening):
            text = native.write(pdg)
    else:
        text = write(to_factor_model(model, structure=structure, gamma=gamma))
    if len(text.encode()) > FILE_LIMIT:
        raise LimitError(
            f"{opening}: it would hold more than {format_bytes(FILE_LIMIT)}, and could not be loaded again. Give a "
            "sparser structure, or save the PDG instead of its compromise."
        )
    files.write_text(path, text)


def check_savable(pdg: PDG, path: files.PathLike, *, structure: Any, names_as_text: bool) -> None:
    """Raise what saving the compromise would raise about the format, the structure or the names, with no solving."""
    write = _writer(path, names_as_text)
    names = pdg.variables if structure is None else read_structure(pdg, structure)[0]
    variables = [pdg.variables[name] for name in names]
    write(bayesian_network([Table((each,), np.full(each.size, 1 / each.size)) for each in variables]))


def _writer(path: files.PathLike, names_as_text: bool) -> Callable[[FactorModel], str]:
    """Return the function that gives a Bayesian network's text for this path."""
    suffix, opening = _suffix(path), f"Cannot write {path}"
    with _opening(opening):
        write = _write_native if suffix == _NATIVE else adapters.file_format(suffix).write
        if write is None:
            raise FormatError(f"the format {suffix!r} can only be read. Choose another suffix.")

    def text(network: FactorModel) -> str:
        with _opening(opening):
            return write(_as_text(network) if names_as_text else network)

    return text


def _suffix(path: files.PathLike) -> str:
    if not isinstance(path, str | os.PathLike):
        raise FormatError(f"The path must be a str or a Path, not a {type(path).__name__}.")
    return Path(Path(path).name.lower().removesuffix(".gz")).suffix


@contextlib.contextmanager
def _opening(words: str) -> Iterator[None]:
    """Put the file's name before any error about its contents."""
    try:
        yield
    except (FormatError, ModelError) as error:
        raise FormatError(f"{words}: {error}") from None
    except LimitError as error:
        raise LimitError(f"{words}: {error}") from None


def _write_native(network: FactorModel) -> str:
    return native.write(to_pdg(network))


def _as_text(network: FactorModel) -> FactorModel:
    text = {each.name: Variable(str(each.name), tuple(map(str, each.states))) for each in network.variables}
    factors = tuple(Table(tuple(text[name] for name in table.variables), table.values) for table in network.factors)
    latents = frozenset(map(str, network.latents))
    return checked_model(replace(network, variables=tuple(text.values()), factors=factors, edges=(), latents=latents))
