"""The project's own file format: a PDG as strict JSON, bit for bit."""

from pdg_bridge._exchange.native.reading import read
from pdg_bridge._exchange.native.writing import write

__all__ = ["read", "write"]
