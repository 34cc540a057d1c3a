"""A search for one joint state that no table forbids, which proves evidence possible far sooner than a sum does."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from pdg_bridge._model.arrays import Bools, Floats, Ints
from pdg_bridge._trees.compiled import kernel
from pdg_bridge._trees.flat import ragged
from pdg_bridge._trees.tree import Factor

_MOST_CELLS = 1_000_000  # that one search may look at, in a few milliseconds


class Zeros(NamedTuple):
    """Where a network's tables are not zero. Each `first_*` array has one more element, which marks the end."""

    first_state: Ints  # for each variable, into a list of all the variables' states
    first_user: Ints  # for each variable, into `users`
    users: Ints  # the tables that hold the variable
    first_axis: Ints  # for each table, into `axes`
    axes: Ints
    first_cell: Ints  # for each table, into `allowed`
    allowed: Bools


def zeros_of(sizes: Sequence[int], factors: Sequence[Factor]) -> Zeros:
    """Lay out a network's tables for `has_witness`."""
    first_axis, axes = ragged([scope for scope, _ in factors])
    return Zeros(
        np.cumsum([0, *sizes]),
        np.cumsum([0, *np.bincount(axes)]),
        np.repeat(np.arange(len(factors)), np.diff(first_axis))[np.argsort(axes, kind="stable")],
        first_axis,
        axes,
        np.cumsum([0, *(table.size for _, table in factors)]),
        np.concatenate([table.ravel() > 0 for _, table in factors]),
    )


def has_witness(zeros: Zeros, tables: list[int], fixed: Mapping[int, int], weights: Mapping[int, Floats]) -> bool:
    """Look for a state that some tables allow, with the fixed states and no zero weight. Failure proves nothing."""
    first, possible = zeros.first_state, np.ones(zeros.first_state[-1], dtype=bool)
    for variable, state in fixed.items():
        possible[first[variable] : first[variable + 1]] = np.arange(first[variable + 1] - first[variable]) == state
    for variable, weight in weights.items():
        possible[first[variable] : first[variable + 1]] &= weight > 0
        if not possible[first[variable] : first[variable + 1]].any():
            return False
    return _search(zeros, np.array(tables, dtype=np.int64), possible)


@kernel
def _search(zeros: Zeros, tables: Ints, possible: Bools) -> bool:
    """Settle one variable after another. After each choice, strike out the states that a table no longer supports."""
    first_state, first_axis, axes = zeros.first_state, zeros.first_axis, zeros.axes
    idle = np.zeros(len(first_axis) - 1, np.bool_)  # tables that take part, and are not waiting for a look
    waiting, struck, choices = list(tables), [0][:0], [(0, 0, 0)][:0]
    supported, position, cells = np.zeros(len(possible), np.bool_), 0, 0
    order = [v for table in tables[::-1] for v in axes[first_axis[table] : first_axis[table + 1]][::-1]]

    def strike(variable: int, state: int) -> None:
        possible[state] = False
        struck.append(state)
        for user in zeros.users[zeros.first_user[variable] : zeros.first_user[variable + 1]]:
            if idle[user]:
                idle[user] = False
                waiting.append(user)

    while cells < _MOST_CELLS:
        if waiting:
            table = waiting.pop()
            looked, consistent = _support(zeros, table, possible, supported)
            cells += looked
            if consistent:
                for variable in axes[first_axis[table] : first_axis[table + 1]]:
                    for state in range(first_state[variable], first_state[variable + 1]):
                        if possible[state] and not supported[state]:
                            strike(variable, state)
            idle[table] = True
            if not consistent:
                if not choices:
                    return False
                position, state, kept = choices.pop()
                while len(struck) > kept:
                    possible[struck.pop()] = True
                strike(order[position], state)
        elif position == len(order):
            return True
        else:
            variable, chosen = order[position], -1
            for state in range(first_state[variable], first_state[variable + 1]):
                if possible[state] and chosen < 0:
                    chosen, kept = state, len(struck)
                elif possible[state]:
                    strike(variable, state)
            if len(struck) > kept:
                choices.append((position, chosen, kept))
            position += 1
    return False


@kernel
def _support(zeros: Zeros, table: int, possible: Bools, supported: Bools) -> tuple[int, bool]:
    """Mark the states of the table's allowed cells among the possible ones. Return the cells seen, and if any was."""
    scope = zeros.axes[zeros.first_axis[table] : zeros.first_axis[table + 1]]
    first, end = zeros.first_state[scope], zeros.first_state[scope + 1]
    for axis in range(len(scope)):
        supported[first[axis] : end[axis]] = False
    states, axis, looked, found = first - 1, 0, 0, False
    while axis >= 0:
        states[axis] += 1
        if states[axis] == end[axis]:
            states[axis] = first[axis] - 1
            axis -= 1
        elif possible[states[axis]] and axis < len(scope) - 1:
            axis += 1
        elif possible[states[axis]]:
            cell, looked = 0, looked + 1
            for each in range(len(scope)):
                cell = cell * (end[each] - first[each]) + states[each] - first[each]
            if zeros.allowed[zeros.first_cell[table] + cell]:
                found = True
                for state in states:
                    supported[state] = True
    return looked, found
