"""A discrete variable."""

import math
from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property
from typing import Any

from pdg_bridge._errors import ModelError, UnknownStateError
from pdg_bridge._model.names import Name, check_hashable, first_repeat, suggestion
from pdg_bridge._model.pickling import restore, state_of

DISPLAY_FIELDS = ("label", "description", "position", "state_labels")


@dataclass(frozen=True)
class Variable:
    """A name and its states, and how a modelling tool shows them. Only the name and the states count in equality.

    Args:
        name: Any hashable value.
        states: Any hashable values, in the order that tables follow.
        label: The text to show in place of the name.
        description: A longer note.
        position: The centre `(x, y)` of the node in a drawing, with y growing downwards.
        state_labels: The text to show for each state, in the order of `states`.

    Raises:
        ModelError: If there is no state, a state is listed twice, or an argument has the wrong form.

    Example:
        >>> pb.Variable("Xray", ["pos", "neg"], label="Chest X-ray").size
        2
    """

    name: Name
    states: tuple[Name, ...]
    _: KW_ONLY
    label: str | None = field(default=None, compare=False, repr=False)
    description: str | None = field(default=None, compare=False, repr=False)
    position: tuple[float, float] | None = field(default=None, compare=False, repr=False)
    state_labels: tuple[str, ...] | None = field(default=None, compare=False, repr=False)

    def __post_init__(self) -> None:
        check_hashable(self.name, "The variable name")
        if isinstance(self.states, str | bytes | set | frozenset) or not isinstance(self.states, Iterable):
            raise ModelError(
                f"Variable {self.name!r}: the states must be an ordered list, such as ['yes', 'no'] or range(3), "
                f"not {self.states!r}."
            )
        states = tuple(self.states)
        if not states:
            raise ModelError(f"Variable {self.name!r} has no states. Give it at least one.")
        for state in states:
            check_hashable(state, f"Variable {self.name!r}: the state")
        if len(set(states)) < len(states):
            raise ModelError(f"Variable {self.name!r} has the state {first_repeat(states)!r} twice. List it once.")
        object.__setattr__(self, "states", states)
        for key, text in (("label", self.label), ("description", self.description)):
            if text is not None and not isinstance(text, str):
                raise ModelError(f"Variable {self.name!r}: the {key} is {text!r}. It must be text.")
        if self.position is not None:
            object.__setattr__(self, "position", self._checked_position(self.position))
        if self.state_labels is not None:
            object.__setattr__(self, "state_labels", self._checked_state_labels(self.state_labels))

    @property
    def size(self) -> int:
        """The number of states."""
        return len(self.states)

    def index(self, state: Name) -> int:
        """Return the position of a state.

        Args:
            state: One of `states`.

        Returns:
            Its position, from 0.

        Raises:
            UnknownStateError: If the variable has no such state.

        Example:
            >>> pb.Variable("Xray", ["pos", "neg"]).index("neg")
            1
        """
        try:
            return self._indices[state]
        except (KeyError, TypeError):
            hint = suggestion(state, self.states)
            raise UnknownStateError(f"Variable {self.name!r} has no state {state!r}. {hint}") from None

    def __getstate__(self) -> dict[str, Any]:
        return state_of(self)

    def __setstate__(self, state: dict[str, Any] | list[Any]) -> None:
        restore(self, state)

    @cached_property
    def _indices(self) -> dict[Name, int]:
        """States are found by hash, because a numpy scalar compares with a tuple element by element."""
        return {state: index for index, state in enumerate(self.states)}

    def _checked_position(self, position: Any) -> tuple[float, float]:
        try:
            x, y = position
            if math.isfinite(x) and math.isfinite(y):
                return float(x), float(y)
        except (TypeError, ValueError, OverflowError):
            pass
        raise ModelError(f"Variable {self.name!r}: the position is {position!r}. It must be two numbers, (x, y).")

    def _checked_state_labels(self, labels: Any) -> tuple[str, ...]:
        if not isinstance(labels, list | tuple) or [isinstance(text, str) for text in labels] != [True] * self.size:
            raise ModelError(
                f"Variable {self.name!r}: state_labels is {labels!r}. It must list one text for each of the "
                f"{self.size} states."
            )
        return tuple(labels)


def display_fields(variable: Variable) -> dict[str, Any]:
    """Return those of a variable's label, description, position and state labels that are set."""
    return {key: value for key in DISPLAY_FIELDS if (value := getattr(variable, key)) is not None}


def with_states(variable: Variable, states: Iterable[Name]) -> Variable:
    """Return the variable with its states reordered or added to. Each state keeps its label."""
    states = tuple(states)
    if variable.state_labels is None:
        return replace(variable, states=states)
    labels = dict(zip(variable.states, variable.state_labels, strict=True))
    return replace(variable, states=states, state_labels=tuple(labels.get(state, str(state)) for state in states))


def joined(ours: Variable, theirs: Variable) -> Variable:
    """Return `ours`, with whichever display fields it lacks taken from another source's view of it."""
    lacking = display_fields(theirs).keys() - display_fields(ours).keys()
    if not lacking:
        return ours
    theirs = with_states(theirs, ours.states)
    return replace(ours, **{key: getattr(theirs, key) for key in lacking})
