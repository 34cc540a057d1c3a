"""The pickled state of the model's frozen dataclasses: a version, and the fields that are set."""

from dataclasses import fields
from typing import Any

import numpy as np

from pdg_bridge._errors import FormatError

_VERSION = 1


def versioned(state: dict[str, Any]) -> dict[str, Any]:
    """Return a state with the version that `check_version` reads."""
    return {"version": _VERSION, **state}


def check_version(value: object, state: dict[str, Any]) -> None:
    """Refuse a state from a later release, which may hold something that would be dropped."""
    if state["version"] > _VERSION:
        raise FormatError(f"This {type(value).__name__} was pickled by a later release. Upgrade pdg-bridge.")


def state_of(value: Any) -> dict[str, Any]:
    """Return a dataclass's state. Fields that are at their defaults are left out."""
    return versioned({f.name: item for f in fields(value) if (item := getattr(value, f.name)) is not f.default})


def restore(value: Any, state: dict[str, Any] | list[Any]) -> None:
    """Fill in a dataclass, with its arrays read-only. Release 0.1.0 pickled a list of the leading fields."""
    if isinstance(state, dict):
        check_version(value, state)
    else:
        state = {f.name: item for f, item in zip(fields(value), state, strict=False)}
    for f in fields(value):
        item = state.get(f.name, f.default)
        if isinstance(item, np.ndarray):
            item.setflags(write=False)
        object.__setattr__(value, f.name, item)
