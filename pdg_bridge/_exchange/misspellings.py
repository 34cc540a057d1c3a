"""Noticing a source that is spelt two ways in a file that someone typed.

Sources are declared nowhere, so a slip in one place would quietly start a new one, with a weight of its own.
"""

import unicodedata
from collections.abc import Iterable

from pdg_bridge._model.names import Name
from pdg_bridge._model.warning import warn


def warn_of_alike_sources(sources: Iterable[Name]) -> None:
    """Warn of sources that differ only in case, spacing, punctuation or Unicode form."""
    spellings: dict[str, list[str]] = {}
    for source in sources:
        if isinstance(source, str):
            letters = "".join(filter(str.isalnum, unicodedata.normalize("NFKC", source).casefold()))
            spellings.setdefault(letters, []).append(source)
    for alike in spellings.values():
        if len(alike) > 1:
            message = f"The sources {', '.join(map(ascii, alike))} look alike, and stay separate."
            warn(f"{message} If they are one, spell it one way in the file.")
