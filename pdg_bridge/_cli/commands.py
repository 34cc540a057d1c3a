"""What check, merge and query do."""

import itertools
import json
import math
import sys
from argparse import Namespace
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from pdg_bridge._cli import typed_names
from pdg_bridge._cli.assembly import assemble, source_files
from pdg_bridge._cli.config import Config, read_config
from pdg_bridge._cli.status import Status
from pdg_bridge._errors import FormatError, NoCompromiseError
from pdg_bridge._exchange import save, structure_cost
from pdg_bridge._exchange.files import write_text
from pdg_bridge._exchange.storage import check_savable
from pdg_bridge._model.names import Name, variable_names
from pdg_bridge._model.pdg import PDG
from pdg_bridge._model.table import Table
from pdg_bridge._solution import Solution, solve

_STANDARD_OUTPUT = "-"
_ROUNDING = 1e-9  # nats; sources that agree must pass a threshold of 0


def check(arguments: Namespace) -> Status:
    """Report on the merge, and compare its inconsistency with the threshold."""
    solution = _solved(_model(arguments, [arguments.json, arguments.html]), arguments)
    _report(solution, arguments, text=True)
    least = solution.bounds[0] if solution.convex else solution.inconsistency
    if arguments.threshold is None or least <= arguments.threshold + _ROUNDING:
        return Status.OK
    excess = f"The inconsistency, {solution.inconsistency:.6g}, is over the threshold of {arguments.threshold:g}."
    print(f"pdg-bridge: {excess}", file=sys.stderr)
    return Status.OVER_THRESHOLD


def merge(arguments: Namespace) -> Status:
    """Write the compromise as a network, and any reports that were asked for."""
    pdg = _model(arguments, [arguments.output, arguments.json, arguments.html])
    structure = None if arguments.structure is None else typed_names.named(arguments.structure, pdg.sources)
    check_savable(pdg, arguments.output, structure=structure, names_as_text=arguments.names_as_text)
    solution = _solved(pdg, arguments)
    _report(solution, arguments, text=False)
    _require_compromise(solution)
    save(solution, arguments.output, structure=structure, names_as_text=arguments.names_as_text)
    if _STANDARD_OUTPUT not in (arguments.json, arguments.html):
        print(f"Wrote {arguments.output}. Inconsistency: {solution.inconsistency:.6g} at gamma = {solution.gamma}.")
        if structure is not None:
            cost = structure_cost(solution, structure)
            print(f"The network on the graph of {structure!r} is {cost:.6g} nats (KL) from the compromise.")
    return Status.OK


def query(arguments: Namespace) -> Status:
    """Print marginals, or one joint table, given the evidence."""
    pdg = _model(arguments, [arguments.json])
    evidence = typed_names.evidence(arguments.evidence or (), pdg.variables)
    asked = [typed_names.named(word, pdg.variables) for word in arguments.variable or ()]
    names = variable_names(
        asked or [name for name in pdg.variables if name not in evidence], pdg.variables, "--variable"
    )
    solution = _solved(pdg, arguments)
    _require_compromise(solution)
    if arguments.joint:
        tables = [solution.query(list(names), evidence)]
    else:
        tables = list(solution.marginals(evidence, variables=list(names)).values())
    if arguments.json:
        answer = {
            "gamma": solution.gamma,
            "inconsistency": solution.inconsistency,
            "evidence": {str(name): _json_name(state) for name, state in evidence.items()},
            "tables": [_table_as_json(table) for table in tables],
        }
        _write(arguments.json, _as_json(answer))
    if arguments.json != _STANDARD_OUTPUT:
        print("\n\n".join(map(_table_as_text, tables)))
    return Status.OK


def _model(arguments: Namespace, outputs: Iterable[str | None]) -> PDG:
    """Return the merged PDG, once it is clear that writing the outputs will lose nothing."""
    config = Config() if arguments.config is None else read_config(arguments.config)
    paths = source_files(arguments.files, config)
    inputs = [*paths.values(), config.path, *(config.path.parent / data["file"] for data in config.data.values())]
    taken = {path.resolve() for path in inputs}
    for output in filter(None, outputs):
        path = Path(output).resolve()
        if path.is_dir() or not path.parent.is_dir():
            raise FormatError(f"Cannot write {output}. Name a file, in a folder that exists.")
        if path in taken:
            raise FormatError(f"Cannot write {output}: it is also an input or another output. Choose another name.")
        taken.add(path)
    return assemble(paths, config)


def _solved(pdg: PDG, arguments: Namespace) -> Solution:
    return solve(pdg, arguments.gamma, memory_limit=arguments.memory_limit, time_limit=arguments.time_limit)


def _require_compromise(solution: Solution) -> None:
    if solution.inconsistency == math.inf:
        raise NoCompromiseError(
            "The sources' zeros and hard beliefs together forbid everything, so there is no compromise. Run check to "
            "see which. To lift the zeros, put smoothing = 0.001 at the top of the --config file."
        )


def _report(solution: Solution, arguments: Namespace, *, text: bool) -> None:
    if not (text or arguments.json or arguments.html):
        return
    report = solution.report()
    if arguments.json:
        _write(arguments.json, _as_json(report.to_dict()))
    if arguments.html:
        _write(arguments.html, report.to_html())
    if text and _STANDARD_OUTPUT not in (arguments.json, arguments.html):
        print(report)


def _write(path: str, text: str) -> None:
    if path == _STANDARD_OUTPUT:
        sys.stdout.write(text)
    else:
        write_text(path, text)


def _as_json(content: Any) -> str:
    return json.dumps(content, indent=2, allow_nan=False) + "\n"


def _json_name(name: Name) -> Name:
    return name if isinstance(name, str | int) else str(name)


def _table_as_json(table: Table) -> dict[str, Any]:
    return {
        "variables": list(map(_json_name, table.variables)),
        "states": [list(map(_json_name, axis.states)) for axis in table.axes],
        "probabilities": table.values.tolist(),
    }


def _table_as_text(table: Table) -> str:
    """Write every row, where a table's own repr stops after a screenful."""
    cells = zip(itertools.product(*table.states.values()), table.values.flat, strict=True)
    rows = [[*map(str, table.variables), "probability"], *([*map(str, states), f"{p:.6g}"] for states, p in cells)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
