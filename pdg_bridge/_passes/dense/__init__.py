"""Passes over whole arrays, for trees with large cliques: no index for each cell, and loops that vectorise."""
