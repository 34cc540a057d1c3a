"""A report as HTML: a fragment for a notebook, or a page that needs no other file. Every name is escaped."""

import base64
import io
from collections.abc import Mapping
from html import escape
from typing import TYPE_CHECKING, Any

from pdg_bridge._reports.contents import Contents
from pdg_bridge._reports.sections import Section, headline, sections, summary
from pdg_bridge._solution import Solution

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_NOTEBOOK_LINES = 8
_PAGE_LINES = 20
_CAUSE_LINES = 50  # a part of a cause explains little, so more of it is shown
_CSS_DPI = 96
_PICTURE_DPI = 2 * _CSS_DPI  # sharp on a dense screen

_HINTS = {
    "culprits": "How many entries of each table take part.",
    "causes": "Each entry is a zero, or belongs to a row of a hard table.",
    "sources": "A source's share is large when the compromise departs far from its tables.",
    "arcs": "Each table's beta, times the divergence of the compromise from it.",
    "avoided": "The gap between two tables, and the row's probability by the sources and in the compromise.",
    "rows": "The shares of a table's rows add up to its own. Each row shows the entry that moved most.",
    "entries": "The slope is the change in the inconsistency for each unit of the entry's log-odds.",
    "moved": "A variable's distribution by one source alone, against the compromise.",
    "dependences": "Parents that depend on each other more than in any source's network, in nats.",
}
_STYLE = """<style>
.pdg-report table { border-collapse: collapse; margin: 0.5em 0 1.5em; }
.pdg-report th, .pdg-report td { padding: 0.25em 0.7em; text-align: left; vertical-align: top;
  border-bottom: 1px solid #8884; overflow-wrap: break-word; }
.pdg-report .number { text-align: right; white-space: nowrap; font-variant-numeric: tabular-nums; }
.pdg-report h3 { margin-bottom: 0.2em; }
.pdg-report .hint { margin: 0; opacity: 0.7; }
.pdg-report img { max-width: 100%; }
</style>"""
_PAGE = """<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<style>body {{ font: 15px/1.45 system-ui, sans-serif; max-width: 66em; margin: 2em auto; padding: 0 1em; }}</style>
</head>
<body>
{body}
</body>
</html>
"""


def notebook_html(solution: Solution, contents: Contents) -> str:
    """Write the sentences and the tables."""
    return _body(solution, contents, _NOTEBOOK_LINES, {})


def page_html(solution: Solution, contents: Contents, graph: "Axes | None", marginals: "Axes | None") -> str:
    """Write a whole page, with the pictures inside it."""
    pictures = {}
    if graph is not None:
        pictures["summary"] = _picture(graph, "The graph, coloured by conflict")
    if marginals is not None:
        pictures["moved"] = _picture(marginals, "Stated against compromise marginals")
    return _PAGE.format(title=escape(headline(solution)), body=_body(solution, contents, _PAGE_LINES, pictures))


def _body(solution: Solution, contents: Contents, lines: int, pictures: Mapping[str, str]) -> str:
    # The two extra classes stop a notebook's MathJax from reading dollar signs in names as formulas.
    parts = ['<div class="pdg-report tex2jax_ignore mathjax_ignore">', _STYLE, f"<h2>{escape(headline(solution))}</h2>"]
    parts += [f"<p>{escape(sentence)}</p>" for sentence in summary(solution, contents)]
    parts.append(pictures.get("summary", ""))
    for section in sections(contents, lambda key: _CAUSE_LINES if key == "causes" else lines):
        parts += [f"<h3>{escape(section.heading())}</h3>", f'<p class="hint">{_HINTS[section.key]}</p>']
        parts += [_table(section), pictures.get(section.key, "")]
    return "\n".join([*filter(None, parts), "</div>"])


def _table(section: Section) -> str:
    kinds = ["number"] * (len(section.headers) - section.words) + ["words"] * section.words

    def row(tag: str, cells: tuple[str, ...]) -> str:
        marked = (f'<{tag} class="{kind}">{escape(cell)}</{tag}>' for kind, cell in zip(kinds, cells, strict=True))
        return f"<tr>{''.join(marked)}</tr>"

    return "\n".join(["<table>", row("th", section.headers), *(row("td", line) for line in section.lines), "</table>"])


def _picture(ax: "Axes", description: str) -> str:
    figure: Any = ax.figure
    png = io.BytesIO()
    figure.savefig(png, format="png", dpi=_PICTURE_DPI)
    source = f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"
    return f'<p><img alt="{description}" width="{figure.get_figwidth() * _CSS_DPI:.0f}" src="{source}"></p>'
