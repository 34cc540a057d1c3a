"""Passes that follow an index for each cell, and so skip the cells that zeros forbid or whose mass has vanished."""
