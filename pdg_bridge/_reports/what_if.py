"""Solving a PDG again and again: without each source, or over a range of a source's beta or of gamma."""

import math
import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from pdg_bridge._errors import AccuracyWarning, ConvergenceError, ImpossibleEvidenceError, LimitError, ModelError
from pdg_bridge._model.arrays import frozen
from pdg_bridge._model.names import Name, listing, variable_names
from pdg_bridge._model.pdg import PDG
from pdg_bridge._model.table import Table
from pdg_bridge._model.weights import Gamma, checked_gamma, checked_weight
from pdg_bridge._progress import progress_bar
from pdg_bridge._reports.subsets import restricted
from pdg_bridge._reports.what_if_result import LEFT_OUT, NOTHING, WhatIf
from pdg_bridge._solution import Solution, solve


class _Question(NamedTuple):
    variables: tuple[Name, ...]
    evidence: dict[Name, Name]


class _Case(NamedTuple):
    value: Any
    pdg: PDG
    gamma: Gamma
    note: str = ""


def leave_one_out(
    pdg: PDG,
    *,
    gamma: Gamma = "0+",
    query: Name | Iterable[Name] | None = None,
    evidence: Mapping[Name, Name] | None = None,
    **options: Any,
) -> WhatIf:
    """Solve the whole PDG, and then without each source in turn. `options` go to `solve`.

    A source takes with it the variables that no other mentions, and alpha that it shared is shared afresh.
    """
    question = _question(pdg, query, evidence, "leave_one_out")
    cases = [_Case(NOTHING, pdg, gamma), *(_Case(source, _without(pdg, source), gamma) for source in pdg.sources)]
    return _run(LEFT_OUT, None, cases, pdg, question, options)


def sweep(
    pdg: PDG,
    *,
    source: Name = None,
    beta: Iterable[float] | None = None,
    gamma: Gamma | Iterable[Gamma] = "0+",
    query: Name | Iterable[Name] | None = None,
    evidence: Mapping[Name, Name] | None = None,
    **options: Any,
) -> WhatIf:
    """Solve for each of several values of a source's beta, or of gamma. `options` go to `solve`.

    - `sweep(pdg, source="clinic", beta=[0.5, 1, 2])` multiplies that source's betas, as `merge` does. A factor of 0
      leaves the source out, and math.inf makes it hard.
    - `sweep(pdg, gamma=["0+", 0.1, 1])` varies gamma.

    Each solve starts from the last, so a sweep is quickest with its values in order.
    """
    question = _question(pdg, query, evidence, "sweep")
    if beta is None and source is None and (gammas := _several(gamma)):
        cases = [_Case(checked_gamma(value), pdg, value) for value in gammas]
        return _run("gamma", None, cases, pdg, question, options)
    if (factors := _several(beta)) and not _several(gamma):
        fixed = checked_gamma(gamma)
        cases = [
            _scaled(pdg, source, checked_weight(factor, "sweep: a value of beta", infinite=True), fixed)
            for factor in factors
        ]
        return _run("beta", source, cases, pdg, question, options)
    raise ModelError(
        "sweep varies one thing, over a list of values. Write sweep(pdg, source=..., beta=[0.5, 1, 2]) with one of "
        f"the sources {listing(pdg.sources)}, or sweep(pdg, gamma=['0+', 0.1, 1])."
    )


def _several(values: Any) -> list[Any]:
    return list(values) if np.iterable(values) and not isinstance(values, str) else []


def _question(pdg: PDG, query: Any, evidence: Any, where: str) -> _Question:
    """Check a query before any solving."""
    if not isinstance(pdg, PDG):
        raise ModelError(f"{where} needs a PDG, not a {type(pdg).__name__}. Use merge, to_pdg or `solution.pdg`.")
    if evidence is not None and not isinstance(evidence, Mapping):
        raise ModelError(f"{where}: `evidence` must map variables to states, and is {evidence!r}.")
    question = _Question(variable_names(() if query is None else query, pdg.variables, where), dict(evidence or {}))
    if question.evidence and not question.variables:
        raise ModelError(f"{where}: evidence does not change the inconsistency. Give a `query` too, or use `believe`.")
    for name in variable_names(list(question.evidence), pdg.variables, where):
        pdg.variables[name].index(question.evidence[name])
    return question


def _without(pdg: PDG, source: Name) -> PDG:
    rest = pdg.copy()
    rest.remove_source(source)
    gone = {name for arc in pdg.arcs for name in arc.variables} - {name for arc in rest.arcs for name in arc.variables}
    return restricted(rest, (name for name in rest.variables if name not in gone), rest.arcs)


def _scaled(pdg: PDG, source: Name, factor: float, gamma: Gamma) -> _Case:
    if factor == 0:
        return _Case(factor, _without(pdg, source), gamma, "the source is left out")
    scaled = pdg.copy()
    scaled.scale_source(source, factor)
    return _Case(factor, scaled, gamma)


def _run(
    parameter: str, source: Name, cases: Sequence[_Case], pdg: PDG, question: _Question, options: dict[str, Any]
) -> WhatIf:
    """Solve each case from the last that had a compromise. One that fails gets NaN and a note, and the rest go on."""
    last = options.pop("warm_start", None)
    inconsistency, answers, notes = np.full(len(cases), math.nan), [], []
    with progress_bar(len(cases), "What if", show=options.get("progress", True)) as bar:
        for i, case in enumerate(cases):
            try:
                solution = solve(case.pdg, case.gamma, warm_start=last, **options)
            except (ConvergenceError, LimitError) as error:
                warnings.warn(f"Not solved with {parameter} = {case.value!r}. {error}", AccuracyWarning, stacklevel=3)
                answer, remarks = None, [f"not solved: {error}"]
            else:
                inconsistency[i] = solution.inconsistency
                last = solution if solution.inconsistency < math.inf else last
                answer, problem = _answer(solution, question)
                remarks = [problem, "" if solution.convex else "may not be the global optimum"]
            answers.append(answer)
            notes.append("; ".join(filter(None, [case.note, *remarks])))
            bar.update()
    return WhatIf(
        parameter=parameter,
        source=source,
        values=tuple(case.value for case in cases),
        inconsistency=frozen(inconsistency),
        query=tuple(pdg.variables[name] for name in question.variables),
        evidence=question.evidence,
        answers=tuple(answers),
        notes=tuple(notes),
    )


def _answer(solution: Solution, question: _Question) -> tuple[Table | None, str]:
    """Return the query's answer, or why there is none."""
    if solution.inconsistency == math.inf:
        return None, "no compromise exists"
    if missing := [name for name in (*question.variables, *question.evidence) if name not in solution.variables]:
        return None, f"no other source has {listing(missing)}"
    try:
        return solution.query(list(question.variables), question.evidence) if question.variables else None, ""
    except ImpossibleEvidenceError:
        return None, "the evidence is impossible"
