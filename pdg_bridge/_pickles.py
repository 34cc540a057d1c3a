"""The old names of classes, which stored pickles still use.

A pickle names each class by its module. Pickles of the first release hold private classes too, so those that have
since moved are offered again under their old names. One that is gone has a stand-in, which only keeps its attributes
for the `__setstate__` of the public class that held it.
"""

import sys
from types import ModuleType, SimpleNamespace
from typing import Any

from pdg_bridge._reports import WhatIf, contents

_OLD_NAMES: dict[str, dict[str, Any]] = {
    "_reports.findings": {
        "ArcShare": contents.ArcShare,
        "AvoidedRow": contents.AvoidedRow,
        "Cause": contents.Cause,
        "Dependence": contents.Dependence,
        "Entry": contents.Entry,
        "Findings": contents.Contents,
        "RowShare": contents.RowShare,
        "Shift": contents.MovedMarginal,
        "SourceShare": contents.SourceShare,
    },
    "_reports.outcomes": {"WhatIf": WhatIf},
    "_solution.solution": {"Findings": SimpleNamespace},
}


def offer_old_names() -> None:
    """Put each class in the module where a pickle will look for it, and make that module if it is gone."""
    for path, classes in _OLD_NAMES.items():
        name = f"pdg_bridge.{path}"
        vars(sys.modules.setdefault(name, ModuleType(name))).update(classes)
