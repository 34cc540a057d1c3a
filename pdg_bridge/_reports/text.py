"""A report as plain text."""

import textwrap
from collections.abc import Sequence

from pdg_bridge._reports.contents import Contents
from pdg_bridge._reports.sections import Section, headline, sections, summary
from pdg_bridge._reports.wording import shortened
from pdg_bridge._solution import Solution

WIDTH = 100
_NAME_WIDTH = 24  # of a text column that is not the last
# The sources and the tables get few lines, and never wrap, so that avoided disputes start on a screen of 24 lines.
_LINES = {"culprits": 10, "causes": 12, "sources": 4, "arcs": 5, "moved": 5}
_OTHER_LINES = 3
_UNWRAPPED = ("sources", "arcs")


def report_text(solution: Solution, contents: Contents) -> str:
    """Write the most important findings."""
    lines = [headline(solution)]
    for sentence in summary(solution, contents):
        lines += textwrap.wrap(sentence, WIDTH)
    for section in sections(contents, lambda key: _LINES.get(key, _OTHER_LINES)):
        lines += ["", section.heading(), *_table(section)]
    return "\n".join(lines)


def _table(section: Section) -> list[str]:
    numbers = len(section.headers) - section.words
    table: list[Sequence[str]] = [section.headers, *section.lines]
    widths = [min(max(map(len, column)), _NAME_WIDTH) for column in zip(*table, strict=True)]
    lines = []
    for *cells, last in table:
        padded = [
            cell.rjust(width) if column < numbers else shortened(cell, width).ljust(width)
            for column, (cell, width) in enumerate(zip(cells, widths, strict=False))
        ]
        start = "  ".join(["", *padded, ""])
        if section.key in _UNWRAPPED:
            lines.append(start + shortened(last, WIDTH - len(start)))
        else:
            hanging = " " * (len(start) + 2)
            lines += textwrap.wrap(last, WIDTH, initial_indent=start, subsequent_indent=hanging, break_on_hyphens=False)
    return lines
