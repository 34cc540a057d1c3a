"""Judging models: whether a conflict is more than noise, what changed between two, and how well they predict."""

from pdg_bridge._significance.diff_result import Diff
from pdg_bridge._significance.differences import diff
from pdg_bridge._significance.result import Significance
from pdg_bridge._significance.testing import significance, significance_if_cheap

__all__ = ["Diff", "Significance", "diff", "significance", "significance_if_cheap"]
