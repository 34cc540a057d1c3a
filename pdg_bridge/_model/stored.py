"""The version that a pickled state carries."""

from typing import Any

from pdg_bridge._errors import FormatError


def state_version(state: Any, latest: int, what: str) -> int:
    """Return a state's version, which is 0 for the first release's bare attributes. Refuse one from a later release."""
    version = state.get("version", 0) if isinstance(state, dict) else 0
    if version > latest:
        raise FormatError(f"This pickle of {what} was made by a later release of pdg-bridge. Upgrade to open it.")
    return version
