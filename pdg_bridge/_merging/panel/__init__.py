"""A panel's answers, from a spreadsheet with a row for each statement."""

from pdg_bridge._merging.panel.rows import from_panel

__all__ = ["from_panel"]
