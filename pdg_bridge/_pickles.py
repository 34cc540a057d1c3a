"""The old names of classes, which stored pickles still use.

A pickle names each class by its module. Pickles of the first release hold private classes too, so those that have
since moved are offered again under their old names. One that is gone has a stand-in, which only keeps its attributes
for the `__setstate__` of the public class that held it.
"""

import sys
from types import ModuleType, SimpleNamespace
from typing import Any

from pdg_bridge._reports import WhatIf


class _Record(tuple[Any, ...]):
    """Stands in for a named tuple."""

    def __new__(cls, *fields: Any) -> "_Record":
        return super().__new__(cls, fields)


_RECORDS = ("ArcShare", "AvoidedRow", "Cause", "Dependence", "Entry", "RowShare", "Shift", "SourceShare")
_OLD_NAMES: dict[str, dict[str, Any]] = {
    "_reports.findings": {"Findings": SimpleNamespace, **dict.fromkeys(_RECORDS, _Record)},
    "_reports.outcomes": {"WhatIf": WhatIf},
    "_solution.solution": {"Findings": SimpleNamespace},
}


def offer_old_names() -> None:
    """Put each class in the module where a pickle will look for it, and make that module if it is gone."""
    for path, classes in _OLD_NAMES.items():
        name = f"pdg_bridge.{path}"
        vars(sys.modules.setdefault(name, ModuleType(name))).update(classes)
