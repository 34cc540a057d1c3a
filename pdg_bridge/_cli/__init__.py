"""The `pdg-bridge` command."""

from pdg_bridge._cli.run import main

__all__ = ["main"]
