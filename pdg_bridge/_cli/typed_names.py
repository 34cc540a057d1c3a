"""Finding the names that typed text stands for. A saved PDG may have numbers or tuples where a flag has only text."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from pdg_bridge._errors import ModelError
from pdg_bridge._model.names import Name, variable_names
from pdg_bridge._model.variable import Variable


def named(word: Any, known: Collection[Name]) -> Name:
    """Return the known name that is written as `word`. Any other word comes back as it is, for its user to refuse."""
    if word in known:
        return word
    spell = str.casefold if isinstance(word, bool) else str  # TOML's true has no case of its own
    found = [name for name in known if spell(str(name)) == spell(str(word))]
    return found[0] if len(found) == 1 else word


def event(words: Mapping[str, Any], variables: Mapping[Name, Variable]) -> dict[Name, Any]:
    """Return a mapping from variables to a state or a list of states, from their written forms."""

    def states(name: Name, written: Any) -> Any:
        known = variables[name].states if name in variables else ()
        return [named(word, known) for word in written] if isinstance(written, list) else named(written, known)

    return {(name := named(word, variables)): states(name, written) for word, written in words.items()}


def settings(pairs: Sequence[str], variables: Mapping[Name, Variable], flag: str) -> dict[Name, Name]:
    """Read a flag's NAME=STATE pairs. Either side may hold "=", as the state ">=7.5" does."""
    observed: dict[Name, Name] = {}
    for pair in pairs:
        splits = [(pair[:i].strip(), pair[i + 1 :].strip()) for i, mark in enumerate(pair) if mark == "="]
        word, state = next((split for split in splits if named(split[0], variables) in variables), splits[0])
        (name,) = variable_names([named(word, variables)], variables, f"{flag} {pair}")
        variable = variables[name]
        state = variable.states[variable.index(named(state, variable.states))]
        if observed.setdefault(name, state) != state:
            raise ModelError(f"{flag} gives {name!r} two states, {observed[name]!r} and {state!r}. Keep one.")
    return observed
