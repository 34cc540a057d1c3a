"""A discrete variable."""

from collections.abc import Iterable
from dataclasses import dataclass

from pdg_bridge._errors import ModelError, UnknownStateError
from pdg_bridge._model.names import Name, check_hashable, first_repeat, suggestion


@dataclass(frozen=True, slots=True)
class Variable:
    """A name and its states, in the order that tables follow. Both may be any hashable values."""

    name: Name
    states: tuple[Name, ...]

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

    @property
    def size(self) -> int:
        """The number of states."""
        return len(self.states)

    def index(self, state: Name) -> int:
        """Return the position of a state."""
        try:
            # By hash, because a numpy scalar compares with a tuple element by element.
            return {known: position for position, known in enumerate(self.states)}[state]
        except (KeyError, TypeError):
            hint = suggestion(state, self.states)
            raise UnknownStateError(f"Variable {self.name!r} has no state {state!r}. {hint}") from None
