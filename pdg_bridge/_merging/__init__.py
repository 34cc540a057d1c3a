"""Putting sources together: aligning their words, sharing alpha, and turning data into tables."""

from pdg_bridge._merging.data import from_data
from pdg_bridge._merging.merge import merge
from pdg_bridge._merging.panel import from_panel

__all__ = ["from_data", "from_panel", "merge"]
