"""Building the merged PDG from the files on the command line and the TOML file."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pdg_bridge._cli.config import Config, states_as_toml
from pdg_bridge._cli.typed_names import assignment, named
from pdg_bridge._errors import AlignmentError, ModelError
from pdg_bridge._exchange import load
from pdg_bridge._exchange.misspellings import warn_of_alike_sources
from pdg_bridge._merging import from_data, merge
from pdg_bridge._merging.inputs import MergeInput, checked_keys
from pdg_bridge._merging.mismatches import StateMismatchError
from pdg_bridge._merging.naming import name_sources
from pdg_bridge._model.names import Name
from pdg_bridge._model.pdg import PDG

_BELIEFS = "beliefs"  # the source of a belief that names none
_SUFFIX = re.compile(r"(?<=.)(\.pdg\.json|\.[^.]+)(\.gz)?$", re.IGNORECASE)


def source_files(files: Sequence[str], config: Config) -> dict[str, Path]:
    """Return each source's file. A source is named by NAME=FILE, in [sources], or else after its file."""
    paths = {name: config.path.parent / file for name, file in config.sources.items()}
    for file in files:
        name, equals, path = file.partition("=")
        if not (name and equals) or Path(file).exists():
            name, path = _SUFFIX.sub("", Path(file).name), file
        if name in paths:
            raise ModelError(
                f"{paths[name]} and {path} would both be the source {name!r}. "
                f"List each file once, or name one of them, as in other={path}."
            )
        paths[name] = Path(path)
    if not paths:
        raise ModelError("There is nothing to merge. List network files, or give a --config file with [sources].")
    return paths


def assemble(paths: Mapping[str, Path], config: Config) -> PDG:
    """Merge the networks, and then add the data and the beliefs, which use the merged names."""
    models = {name: load(path) for name, path in paths.items()}
    believers = dict.fromkeys(belief.get("source", _BELIEFS) for belief in config.belief)
    added = [*config.data, *believers]
    with _located(str(config.path)):
        checked_keys(config.beta, dict.fromkeys([*_network_sources(models), *added]), "beta", "source")
        pdg = _merged(models, {name: value for name, value in config.beta.items() if name not in added}, config)
        for name in added:
            if name in pdg.sources or name in models or added.count(name) > 1:
                raise ModelError(f"two sources are called {name!r}. Give the data or the beliefs a name of their own.")
    warn_of_alike_sources(added)
    for name, options in config.data.items():
        with _located(f"{config.path}: data.{name}"):
            rest = {key: value for key, value in options.items() if key != "file"}
            pdg += from_data(config.path.parent / options["file"], pdg, source=name, **rest)
    for number, belief in enumerate(config.belief, 1):
        with _located(f"{config.path}: belief[{number}]"):
            _believe(pdg, belief)
    with _located(f"{config.path}: beta"):
        for name in config.beta.keys() & added:
            pdg.scale_source(name, config.beta[name])
    return pdg


def _network_sources(models: Mapping[str, PDG]) -> list[Name]:
    """Return each file's name, and the names that the sources inside saved PDGs will have after the merge."""
    parts = name_sources([MergeInput.of(name, pdg) for name, pdg in models.items()])
    return [*models, *(arc.source for part in parts for arc in part.arcs)]


def _merged(models: Mapping[str, PDG], beta: Mapping[str, float], config: Config) -> PDG:
    names = dict.fromkeys(name for model in models.values() for name in model.variables)
    rename = {
        source: {named(old, _variables(models, source)): named(new, names) for old, new in changes.items()}
        for source, changes in config.rename.items()
    }
    states_of: dict[Name, dict[str, tuple[Name, ...]]] = {}
    for source, model in models.items():
        for name, variable in model.variables.items():
            states_of.setdefault(rename.get(source, {}).get(name, name), {})[source] = variable.states
    states = {source: _state_maps(words, source, states_of) for source, words in config.states.items()}
    try:
        return merge(models, beta=beta, rename=rename, states=states, smoothing=config.smoothing)
    except StateMismatchError as error:
        place = "in place of its [states] tables" if config.states else "at its end"
        advice = f"put it in {config.path}, {place}" if config.path.name else "pass it in a file, with --config"
        raise _MismatchError(
            f"{error.problems}\nCheck that this mapping says what you mean, and {advice}:\n\n"
            + states_as_toml(error.states)
        ) from None


class _MismatchError(AlignmentError):
    """A mismatch between the networks themselves, which is not the fault of the TOML file."""


def _variables(models: Mapping[str, PDG], source: str) -> Mapping[Name, Any]:
    return models[source].variables if source in models else {}


def _state_maps(
    words: Mapping[str, Mapping[str, Any]], source: str, states_of: Mapping[Name, Mapping[str, tuple[Name, ...]]]
) -> dict[Name, dict[Name, Name]]:
    """Read one source's state maps. An old state is one of its own, and a new one is preferably another source's."""
    maps = {}
    for word, changes in words.items():
        name = named(word, states_of)
        views = states_of.get(name, {})
        own = views.get(source, ())
        coarsest = min((states for other, states in views.items() if other != source), key=len, default=())
        maps[name] = {named(old, own): named(named(new, own), coarsest) for old, new in changes.items()}
    return maps


def _believe(pdg: PDG, belief: Mapping[str, Any]) -> None:
    about, probability, variables = belief["about"], belief["probability"], pdg.variables
    if isinstance(about, dict):
        about = assignment(about, variables)
    elif (about := named(about, variables)) in variables and isinstance(probability, dict):
        probability = {named(state, variables[about].states): p for state, p in probability.items()}
    given = assignment(belief.get("given", {}), variables)
    pdg.believe(about, probability, given, beta=belief.get("beta", 1.0), source=belief.get("source", _BELIEFS))


@contextmanager
def _located(where: str) -> Iterator[None]:
    """Open an error's message with the place in the TOML file that caused it."""
    try:
        yield
    except _MismatchError:
        raise
    except ModelError as error:
        raise ModelError(f"{where}: {error}") from None
