"""Each source's own marginals, as marks, against the compromise's, as bars."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from pdg_bridge._errors import ModelError
from pdg_bridge._model import wording
from pdg_bridge._model.display import printable
from pdg_bridge._model.names import Name
from pdg_bridge._model.table import Table
from pdg_bridge._model.variable import Variable
from pdg_bridge._reports.pictures.canvas import FONT_SIZE, INK, Canvas, add_legend, literal, series_style, tidy
from pdg_bridge._reports.sections.moved import MovedMarginal

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_BARS = 24  # by default, as many variables are drawn as fit in this many
_STATES = 8  # of a variable with more, only those that moved most are drawn
_BAR_INCHES = 0.22
_SOURCES = 12  # with more than this, their marks all look alike and share one key
_GAP = 0.6  # between variables, in bars
_NAME_WIDTH = 26  # characters


def most_moved(variables: Mapping[Name, Variable], moved: Sequence[MovedMarginal]) -> list[Name]:
    """Choose the variables for a picture: those that moved most or, if none did, the first."""
    names = list(dict.fromkeys(shift.variable for shift in moved) or variables)
    bars = np.cumsum([min(variables[name].size, _STATES) for name in names])
    return names[: np.searchsorted(bars, _BARS, side="right")]


def draw_marginals(
    canvas: Canvas, compromise: Mapping[Name, Table], stated: Sequence[MovedMarginal], sources: Sequence[Name]
) -> "Axes":
    """Draw a bar for each state, and on it a mark for each source that has a view of it."""
    if not compromise:
        raise ModelError("There are no marginals to draw. Name at least one variable.")
    stated = [shift for shift in stated if shift.variable in compromise]
    heights: dict[tuple[Name, Name], float] = {}
    for group, (name, table) in enumerate(compromise.items()):
        for state in _states_to_draw(table, [shift for shift in stated if shift.variable == name]):
            heights[name, state] = len(heights) + _GAP * group
    bottom = max(heights.values())
    ax = canvas.axes(8, 1 + _BAR_INCHES * (bottom + 1))
    values = [float(compromise[name].values[compromise[name].axes[0].index(state)]) for name, state in heights]
    handles: list[Any] = [ax.barh(list(heights.values()), values, height=0.8, color="#d0d0d0")]
    labels = ["compromise"]

    marks: dict[Name, list[MovedMarginal]] = {source: [] for source in sources}
    for moved in stated:
        if (moved.variable, moved.state) in heights:
            marks[moved.source].append(moved)
    drawn = [(wording.source_name(s), own, series_style(i)) for i, (s, own) in enumerate(marks.items()) if own]
    if len(drawn) > _SOURCES:
        together = [moved for own in marks.values() for moved in own]
        drawn = [(f"each of {len(drawn):,} sources", together, {"color": INK, "marker": "|", "alpha": 0.4})]
    offsets = np.linspace(-0.4, 0.4, len(drawn) + 2)[1:-1]  # so that sources which agree do not hide each other
    for (label, own, style), offset in zip(drawn, offsets, strict=True):
        xs, ys = [moved.stated for moved in own], [heights[moved.variable, moved.state] + offset for moved in own]
        handles += ax.plot(xs, ys, linestyle="", markersize=5, clip_on=False, **style)
        labels.append(label)

    ticks = [" = ".join(literal(printable(part), _NAME_WIDTH) for part in pair) for pair in heights]
    ax.set_yticks(list(heights.values()), ticks)
    ax.set(xlim=(0, 1), ylim=(bottom + 0.7, -0.7))
    ax.set_xlabel("probability", fontsize=FONT_SIZE)
    tidy(ax, "x")
    ax.tick_params(axis="y", length=0, pad=6)
    add_legend(ax, handles, labels, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3)
    return ax


def _states_to_draw(table: Table, stated: Sequence[MovedMarginal]) -> list[Name]:
    """Return all of a variable's states or, of too many, those that moved most and then the likeliest."""
    probability = table.to_dict()
    change = dict.fromkeys(probability, 0.0)
    for shift in stated:
        change[shift.state] = max(change[shift.state], round(abs(shift.compromise - shift.stated), 3))
    kept = sorted(probability, key=lambda state: (-change[state], -probability[state]))[:_STATES]
    return [state for state in probability if state in kept]
