"""The public names, arguments and flags of the installed release, as JSON values.

`python -m tests.compatibility.surface` prints them, to be stored as a fixture when a release is made.
"""

import argparse
import dataclasses
import importlib
import inspect
import json
from importlib.util import find_spec

PACKAGES = ("pdg_bridge", "pdg_pgmpy", "pdg_pomegranate", "pdg_pyagrum")
OPERATORS = {"__init__", "__call__", "__add__", "__getitem__", "__array__", "__copy__"}


def surface():
    """Map each public name to its parameters, or to None if it is not called. A command's parameters are its flags."""
    return {**dict(_names()), **dict(_commands())}


def public_objects():
    """Yield (name, value) for each export, and for each public member that our own classes define."""
    for package in filter(find_spec, PACKAGES):
        module = importlib.import_module(package)
        for export in module.__all__:
            value = getattr(module, export)
            yield f"{package}.{export}", value
            ours = [base for base in getattr(value, "__mro__", ()) if base.__module__.startswith(PACKAGES)]
            fields = [field.name for field in dataclasses.fields(value)] if dataclasses.is_dataclass(value) else []
            for member in dict.fromkeys([*fields, *(name for base in ours for name in vars(base))]):
                if not member.startswith("_") or member in OPERATORS:
                    yield f"{package}.{export}.{member}", None if member in fields else getattr(value, member)


def _names():
    for name, value in public_objects():
        if inspect.isclass(value):
            yield name, None
            yield from (
                (f"{name} is a {base.__name__}", None) for base in value.__mro__[1:] if issubclass(base, Exception)
            )
        elif inspect.isfunction(value):
            yield name, [_parameter(parameter) for parameter in inspect.signature(value).parameters.values()]
        else:
            yield name, None


def _parameter(parameter):
    default = "required" if parameter.default is parameter.empty else repr(parameter.default)
    return [parameter.name, parameter.kind.name, default]


def _commands():
    from pdg_bridge._cli.arguments import parser

    top = parser()
    (choices,) = (action.choices for action in top._actions if isinstance(action, argparse._SubParsersAction))
    for name, command in {"": top, **choices}.items():
        flags = [
            [flag, "KEYWORD_ONLY", "required" if action.required else repr(action.default)]
            for action in command._actions
            for flag in action.option_strings
        ]
        yield f"pdg-bridge {name}".strip(), flags


if __name__ == "__main__":
    print("{\n" + ",\n".join(f" {json.dumps(name)}: {json.dumps(value)}" for name, value in surface().items()) + "\n}")
