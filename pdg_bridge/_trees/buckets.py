"""The old home of two types, until their last importers have moved to `tree`."""

from pdg_bridge._trees.tree import Factor, Scope

__all__ = ["Factor", "Scope"]
