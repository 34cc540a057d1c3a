"""Bringing every source to one set of variable names and states."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from pdg_bridge._errors import AlignmentError, UnknownStateError, UnknownVariableError
from pdg_bridge._merging.coarsening import coarsened
from pdg_bridge._merging.inputs import MergeInput, checked_keys
from pdg_bridge._merging.mismatches import StateMaps, check_states
from pdg_bridge._model.names import Name, check_hashable, first_repeat, listing
from pdg_bridge._model.variable import Variable


def aligned(parts: Sequence[MergeInput], rename: Any, states: Any) -> list[MergeInput]:
    """Apply `rename` and then `states`, and check that every shared variable ends with one set of states."""
    keys = [part.name for part in parts]
    rename, states = checked_keys(rename, keys, "rename", "source"), checked_keys(states, keys, "states", "source")
    parts = [_renamed(part, _checked_names(part, rename.get(part.name))) for part in parts]
    maps = {part.name: _state_maps(part, states.get(part.name), rename.get(part.name) or {}) for part in parts}
    check_states(maps)
    fine_names = _fine_names(parts, maps)
    return [_restated(part, maps[part.name], fine_names[part.name]) for part in parts]


def _checked_names(part: MergeInput, names: Any) -> Mapping[Name, Name]:
    where = f"rename for {part.name!r}"
    names = checked_keys(names, part.variables, where, "variable", UnknownVariableError)
    for new in names.values():
        check_hashable(new, f"{where}: the new name")
    clash = first_repeat(names.get(name, name) for name in part.variables)
    if clash is not None:
        both = listing(name for name in part.variables if names.get(name, name) == clash)
        raise AlignmentError(f"{where}: the variables {both} would all be called {clash!r}. Give each its own name.")
    return names


def _renamed(part: MergeInput, names: Mapping[Name, Name]) -> MergeInput:
    if not names:
        return part

    def new(old: Any) -> tuple[Name, ...]:
        return tuple(names.get(name, name) for name in old)

    variables = zip(new(part.variables), part.variables.values(), strict=True)
    return MergeInput(
        part.name,
        {name: Variable(name, variable.states) for name, variable in variables},
        tuple(replace(arc, targets=new(arc.targets), given=new(arc.given)) for arc in part.arcs),
        frozenset(new(part.latents)),
    )


def _state_maps(part: MergeInput, states: Any, renamed: Mapping[Name, Name]) -> dict[Name, dict[Name, Name]]:
    """Return the new name of every state of every variable."""
    where = f"states for {part.name!r}"
    for name in states if isinstance(states, Mapping) else ():
        if name in renamed and name not in part.variables:
            raise UnknownVariableError(f"{where}: {name!r} was renamed. Use its new name, {renamed[name]!r}.")
    states = checked_keys(states, part.variables, where, "variable", UnknownVariableError)
    maps = {}
    for name, variable in part.variables.items():
        here = f"{where}, variable {name!r}"
        changes = checked_keys(states.get(name), variable.states, here, "state", UnknownStateError)
        for new in changes.values():
            check_hashable(new, f"{here}: the new state")
        maps[name] = {state: changes.get(state, state) for state in variable.states}
    return maps


def _fine_names(parts: Sequence[MergeInput], maps: StateMaps) -> dict[Name, dict[Name, Name]]:
    """Name the fine side of each many-to-one map, by source and variable. Equal maps share one fine variable."""
    taken = {name for part in parts for name in part.variables}
    by_map: dict[Any, Name] = {}
    names: dict[Name, dict[Name, Name]] = defaultdict(dict)
    for part in parts:
        for name, groups in maps[part.name].items():
            if len(set(groups.values())) == len(groups) or not any(name in arc.variables for arc in part.arcs):
                continue
            key, fine = (name, frozenset(groups.items())), f"{name}_{part.name}"
            if key not in by_map and fine in taken:
                raise AlignmentError(
                    f"states for {part.name!r}: the fine states of {name!r} would be kept in a variable {fine!r}, "
                    "and that name is taken. Rename the other variable, or give the source another key."
                )
            names[part.name][name] = by_map.setdefault(key, fine)
            taken.add(by_map[key])
    return names


def _restated(
    part: MergeInput, maps: Mapping[Name, Mapping[Name, Name]], fine_names: Mapping[Name, Name]
) -> MergeInput:
    variables = {
        name: variable if name in fine_names else Variable(name, tuple(dict.fromkeys(maps[name].values())))
        for name, variable in part.variables.items()
    }
    part = _renamed(replace(part, variables=variables), fine_names)
    for name, fine in fine_names.items():
        part = coarsened(part, fine, name, maps[name])
    return part
