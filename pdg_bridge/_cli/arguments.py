"""The commands and their flags."""

import argparse
import math
import re
from importlib.metadata import version

from pdg_bridge._cli import commands
from pdg_bridge._limits import MEMORY_LIMIT, format_bytes
from pdg_bridge._model.weights import Gamma

_UNITS = {"k": 10**3, "m": 10**6, "g": 10**9, "t": 10**12}
_STATUSES = (
    "exit status: 0 done, 1 over the threshold, 2 wrong usage, 3 bad input, 4 past a limit, 5 not converged, "
    "6 no compromise or impossible evidence"
)


def parser() -> argparse.ArgumentParser:
    """Return the parser. Its result's `command` is the function to call with that result."""
    top = argparse.ArgumentParser(
        prog="pdg-bridge", description="Merge Bayesian networks that disagree.", epilog=_STATUSES, allow_abbrev=False
    )
    top.add_argument("--version", action="version", version=f"%(prog)s {version('pdg-bridge')}")
    choices = top.add_subparsers(title="commands", required=True)

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        sub = choices.add_parser(name, help=summary, description=summary, epilog=_STATUSES, allow_abbrev=False)
        _add_shared(sub)
        return sub

    check = command("check", "report how much the sources disagree, and where")
    check.set_defaults(command=commands.check)
    check.add_argument("--threshold", type=_amount, metavar="NATS", help="exit with 1 above this inconsistency")

    merge = command("merge", "write the compromise as a network")
    merge.set_defaults(command=commands.merge)
    merge.add_argument("-o", "--output", required=True, metavar="FILE", help="its suffix chooses the format")
    merge.add_argument("--structure", metavar="SOURCE", help="write the closest network on this source's graph")
    merge.add_argument("--names-as-text", action="store_true", help="write names that are numbers or tuples as text")

    for sub in (check, merge):
        sub.add_argument("--json", metavar="FILE", help="write the report as JSON; - is standard output")
        sub.add_argument("--html", metavar="FILE", help="write the report as one page, with pictures")

    query = command("query", "print probabilities under the compromise")
    query.set_defaults(command=commands.query)
    query.add_argument("-v", "--variable", action="append", metavar="NAME", help="may be repeated (default: all)")
    query.add_argument("-e", "--evidence", action="append", type=_pair, metavar="NAME=STATE", help="may be repeated")
    query.add_argument("--joint", action="store_true", help="one table over the variables, not one for each")
    query.add_argument("--json", metavar="FILE", help="write the answer as JSON; - is standard output")
    return top


def _add_shared(sub: argparse.ArgumentParser) -> None:
    sub.add_argument("files", nargs="*", metavar="[NAME=]FILE", help="a network or saved PDG, named after its file")
    sub.add_argument("-c", "--config", metavar="FILE", help="a TOML file of alignment, confidences, beliefs and data")
    sub.add_argument("--gamma", type=_gamma, default="0+", help="the weight of the graphs' independences (default: 0+)")
    sub.add_argument("--time-limit", type=_positive, metavar="SECONDS", help="for the solve (default: none)")
    memory = f"such as 500MB (default: {format_bytes(MEMORY_LIMIT)})"
    sub.add_argument("--memory-limit", type=_size, default=MEMORY_LIMIT, metavar="SIZE", help=memory)


def _amount(text: str) -> float:
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not 0 <= number < math.inf:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number from 0 up, such as 0.5")
    return number


def _positive(text: str) -> float:
    if (number := _amount(text)) == 0:
        raise argparse.ArgumentTypeError("it must be above 0")
    return number


def _gamma(text: str) -> Gamma:
    return "0+" if text == "0+" else _amount(text)


def _size(text: str) -> int:
    match = re.fullmatch(r"(\d{1,15}(?:\.\d+)?) ?([kmgt])b?", text.lower())
    if not match:
        raise argparse.ArgumentTypeError(f"{text!r} is not a size with a unit, such as 500MB or 8GB")
    return math.ceil(_positive(match[1]) * _UNITS[match[2]])


def _pair(text: str) -> str:
    if "=" not in text:
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME=STATE, such as Xray=pos")
    return text
