"""Exact queries on a distribution that is given as conditional tables."""
