"""What the writers share: which names a format can hold, and numbers to full precision."""

import re

import pdg_bridge as pb

_ANY_NAME = "Rename it, or save as .xml or .pdg.json."


def check_names(network: pb.FactorModel, title: str, variable: re.Pattern[str], state: re.Pattern[str]) -> None:
    """Refuse a network with a name that would not be read back, by us or by pgmpy alone, from the format `title`."""
    if not network.variables:
        raise pb.FormatError(f"{title} cannot hold a network with no variables.")
    for each in network.variables:
        _check(each.name, f"the variable {each.name!r}", title, variable)
        for name in each.states:
            _check(name, f"the state {name!r} of {each.name!r}", title, state)


def rows(table: pb.Table, separator: str) -> list[str]:
    """Return each row of a conditional table as text, with the last parent changing fastest."""
    return [separator.join(map(repr, row)) for row in table.values.reshape(-1, table.axes[-1].size).tolist()]


def _check(name: object, what: str, title: str, allowed: re.Pattern[str]) -> None:
    if not isinstance(name, str):
        raise pb.FormatError(
            f"{title} holds only text, so {what}, of type {type(name).__name__}, would come back as a string. Pass "
            "names_as_text=True (--names-as-text on the command line) to accept that, or save as .pdg.json."
        )
    if not (name.isprintable() and allowed.fullmatch(name)):
        advice = "Rename it, or save as .pdg.json." if title == "XMLBIF" else _ANY_NAME
        raise pb.FormatError(f"{what} would not be read back from {title} as it is. {advice}")
