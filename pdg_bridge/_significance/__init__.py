"""Telling a real conflict from sampling noise, and comparing two models."""

from pdg_bridge._significance.result import Significance
from pdg_bridge._significance.testing import significance, significance_if_cheap

__all__ = ["Significance", "significance", "significance_if_cheap"]
