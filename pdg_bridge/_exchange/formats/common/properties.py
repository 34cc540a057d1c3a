"""The properties in which BIF and XMLBIF hold a variable's position, labels, description and mark as latent."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from pdg_bridge._exchange.formats.common.values import level_name, position
from pdg_bridge._exchange.formats.common.writing import legible
from pdg_bridge._model.variable import Variable

# pgmpy splits a property at every = and ends it at any ; or quote, so such characters are written as \u003d.
_UNSAFE = re.compile(r'[=;"{}\\\n\r\t]')
_CODE = re.compile(r"\\u(00[0-7][0-9a-f])")


def read_properties(texts: Iterable[str]) -> dict[str, str]:
    """Return the value of each `name = value`. Other properties are free text, and are left out."""
    found = {}
    for text in texts:
        name, sign, value = _unquoted(text.strip()).partition("=")
        if sign:
            found[name.strip().lower()] = _CODE.sub(lambda match: chr(int(match[1], 16)), _unquoted(value.strip()))
    return found


def variable_details(properties: dict[str, str], states: Sequence[str]) -> dict[str, Any]:
    """Return the keywords of `Outline.declare`."""
    if not properties:
        return {}
    return {
        "label": properties.get("label", ""),
        "description": properties.get("description", ""),
        "position": position(properties.get("position", "")),
        "state_labels": [properties.get(f"state_label_{i}", "") for i in range(len(states))],
        "latent": properties.get("latent") == "true",
    }


def variable_properties(variable: Variable, *, latent: bool) -> list[str]:
    """Return the text of each property that a variable needs."""
    found = ["latent = true"] if latent else []
    if variable.position is not None:
        found.append(f"position = ({', '.join(level_name(float(each)) for each in variable.position)})")
    texts = {"label": variable.label, "description": variable.description}
    texts |= {f"state_label_{i}": label for i, label in enumerate(variable.state_labels or ())}
    return found + text_properties(texts)


def text_properties(texts: dict[str, str | None]) -> list[str]:
    """Return a property for each text that is not empty."""
    return [f'{name} = "{_UNSAFE.sub(_code, legible(text))}"' for name, text in texts.items() if text]


def _code(match: re.Match[str]) -> str:
    return f"\\u{ord(match[0]):04x}"


def _unquoted(text: str) -> str:
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] == '"' else text
