"""Made-up networks for these tests."""

import numpy as np

TABLES = {
    "A": ((), np.array([0.6, 0.4])),
    "B": (("A",), np.array([[0.7, 0.2, 0.1], [0.2, 0.3, 0.5]])),
    "C": (("A",), np.array([[0.8, 0.2], [0.25, 0.75]])),
    "D": (("B", "C"), np.array([[[0.9, 0.1], [0.6, 0.4]], [[0.5, 0.5], [0.3, 0.7]], [[0.4, 0.6], [0.15, 0.85]]])),
}


def rng(seed=0):
    return np.random.default_rng(seed)


def prior(*p):
    return {"X": ((), np.array(p))}
