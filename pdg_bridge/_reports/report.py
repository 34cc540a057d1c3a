"""The report on a solution: how much the sources conflict, where, and what to revise."""

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from pdg_bridge._errors import LimitError, NoCompromiseError
from pdg_bridge._model.names import Name, variable_names
from pdg_bridge._reports import departures, page, records, shares
from pdg_bridge._reports.avoided import avoided_rows
from pdg_bridge._reports.causes import explain_infinity
from pdg_bridge._reports.contents import RECORDS, Contents
from pdg_bridge._reports.families import core_families
from pdg_bridge._reports.pictures.canvas import Canvas
from pdg_bridge._reports.pictures.graph import draw_graph
from pdg_bridge._reports.pictures.marginals import draw_marginals, most_moved
from pdg_bridge._reports.source_networks import SourceNetworks
from pdg_bridge._reports.text import report_text
from pdg_bridge._solution import Solution

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

MAX_VARIABLES = 40  # about as many names as stay legible in a picture one page wide


class Report:
    """Who disagrees with whom, and where. `Solution.report()` makes one.

    Printing it shows the main contents. The DataFrames hold all of them, with the most important first.
    """

    def __init__(self, solution: Solution, contents: Contents) -> None:
        self._solution, self._contents = solution, contents

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._solution, self._contents = state["_solution"], state.get("_contents") or state["_findings"]

    @property
    def inconsistency(self) -> float:
        """The solution's inconsistency: `oinc`, plus gamma * SInc at a positive gamma."""
        return self._solution.inconsistency

    @property
    def oinc(self) -> float:
        """The compromise's misfit to the tables. The shares of `sources`, `arcs` and `rows` each add up to it."""
        return math.inf if self.inconsistency == math.inf else self._contents.oinc

    @property
    def sources(self) -> "pd.DataFrame":
        """Each source's share."""
        return self._frame("sources")

    @property
    def arcs(self) -> "pd.DataFrame":
        """Each arc's share."""
        return self._frame("arcs")

    @property
    def rows(self) -> "pd.DataFrame":
        """Each row's share, with its entry that moved most. Arcs that could never conflict are left out."""
        return self._frame("rows")

    @property
    def entries(self) -> "pd.DataFrame":
        """Each entry of those rows, stated and in the compromise, in the order in which to revise them."""
        return self._frame("entries")

    @property
    def avoided(self) -> "pd.DataFrame":
        """The rows on which two tables differ, and which the compromise made rare or impossible."""
        return self._frame("avoided")

    @property
    def moved(self) -> "pd.DataFrame":
        """The marginals that differ from a source's own, state by state."""
        return self._frame("moved")

    @property
    def dependences(self) -> "pd.DataFrame":
        """The sets of parents that the compromise made more dependent than any source has them."""
        return self._frame("dependences")

    @property
    def causes(self) -> "pd.DataFrame":
        """For an infinite inconsistency, a few zeros and hard rows that together forbid everything."""
        return self._frame("causes")

    def to_dict(self) -> dict[str, Any]:
        """Return all the findings as values that `json.dumps(..., allow_nan=False)` accepts."""
        solution = self._solution
        totals = {
            "gamma": solution.gamma,
            "inconsistency": self.inconsistency,
            "bounds": tuple(solution.bounds),
            "oinc": self.oinc,
            "gamma_sinc": 0.0 if solution.gamma == "0+" else self.inconsistency - self.oinc,
            "convex": solution.convex,
            "notes": tuple(self._contents.notes),
        }
        tables = {key: records.json_records(kind, getattr(self._contents, key)) for key, kind in RECORDS.items()}
        return {key: records.json_value(value) for key, value in totals.items()} | tables

    def to_html(self) -> str:
        """Return a page that holds the findings and the pictures, and needs no other file. Save it as UTF-8."""
        canvas, contents = Canvas(None, pyplot=False), self._contents
        graph = draw_graph(canvas, self._solution, contents, MAX_VARIABLES) if self._solution.variables else None
        marginals = self._draw_marginals(canvas, None) if contents.moved else None
        return page.page_html(self._solution, contents, graph, marginals)

    def plot_graph(self, *, ax: "Axes | None" = None, max_variables: int = MAX_VARIABLES) -> "Axes":
        """Draw the graph, coloured by conflict. A larger one is cut to the worst variables and their parents."""
        return draw_graph(Canvas(ax), self._solution, self._contents, max_variables)

    def plot_marginals(self, variables: Name | Iterable[Name] | None = None, *, ax: "Axes | None" = None) -> "Axes":
        """Draw each source's own marginals against the compromise's: by default, those that moved most."""
        if self.inconsistency == math.inf:
            raise NoCompromiseError("The inconsistency is infinite, so there are no marginals. Try plot_graph().")
        chosen = None if variables is None else variable_names(variables, self._solution.variables, "plot_marginals")
        return self._draw_marginals(Canvas(ax), chosen)

    def __repr__(self) -> str:
        return report_text(self._solution, self._contents)

    def _repr_html_(self) -> str:
        return page.notebook_html(self._solution, self._contents)

    def _frame(self, key: str) -> "pd.DataFrame":
        return records.frame(RECORDS[key], getattr(self._contents, key))

    def _draw_marginals(self, canvas: Canvas, chosen: tuple[Name, ...] | None) -> "Axes":
        solution = self._solution
        names = most_moved(solution.variables, self._contents.moved) if chosen is None else list(chosen)
        networks = SourceNetworks(solution)
        wanted = {
            source: [name for name in names if view.covers([name])] for source, view in networks.by_source.items()
        }
        stated = departures.compare_marginals(solution, networks, wanted)
        return draw_marginals(canvas, solution.marginals(variables=names), stated, solution.pdg.sources)


def build_report(solution: Solution) -> Report:
    """Examine a solution."""
    pdg = solution.pdg
    if solution.inconsistency == math.inf:
        return Report(solution, explain_infinity(pdg, solution._core))
    families, networks = core_families(solution), SourceNetworks(solution)
    notes = [] if solution.convex else ["The score is not convex at this gamma: this may not be the global optimum."]
    try:
        moved = departures.moved_marginals(solution, networks)
    except LimitError:
        moved = []
        notes.append("The marginals were not compared, since that needs more memory. Raise solve's memory_limit.")
    rows = shares.row_shares(pdg, families)
    arcs = shares.arc_shares(pdg, rows)
    contents = Contents(
        sources=shares.source_shares(pdg, arcs),
        arcs=arcs,
        rows=rows,
        entries=shares.ranked_entries(solution, families),
        avoided=avoided_rows(pdg, families, networks),
        moved=moved,
        dependences=departures.introduced_dependences(families.values(), networks),
        notes=notes,
    )
    return Report(solution, contents)
