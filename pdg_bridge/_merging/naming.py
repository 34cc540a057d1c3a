"""Which source each arc belongs to after a merge."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from pdg_bridge._errors import ModelError
from pdg_bridge._merging.inputs import MergeInput
from pdg_bridge._model.names import Name, first_repeat


def name_sources(parts: Sequence[MergeInput]) -> list[MergeInput]:
    """Return the parts with their arcs' final sources.

    A part with one source takes the name of its key. A part with several keeps their names, and only its unnamed arcs
    take the key. A kept name that is also in use elsewhere becomes "key/name", so two sources are never pooled.
    """
    wanted = [_wanted_names(part) for part in parts]
    uses = Counter(name for names in wanted for name in names.values())
    keys = {part.name for part in parts}
    for part, names in zip(parts, wanted, strict=True):
        for inner, name in names.items():
            is_kept = len(names) > 1 and inner is not None
            if is_kept and (uses[name] > 1 or (name in keys and name != part.name)):
                names[inner] = f"{part.name}/{name}"
    clash = first_repeat(name for names in wanted for name in names.values())
    if clash is not None:
        raise ModelError(f"Two sources would both be called {clash!r}. Give one of the models another key.")
    return [
        replace(part, arcs=tuple(replace(arc, source=names[arc.source]) for arc in part.arcs))
        for part, names in zip(parts, wanted, strict=True)
    ]


def _wanted_names(part: MergeInput) -> dict[Name, Name]:
    inner = dict.fromkeys(arc.source for arc in part.arcs)
    return {name: part.name if name is None or len(inner) == 1 else name for name in inner}
