"""Clique trees, their flat layout, and the kernels that pass messages over it."""
