"""Clique trees and elimination orders, and the one way that kernels are compiled."""
