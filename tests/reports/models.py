"""Small PDGs whose reports are known, and the compromise as one joint table."""

import math

import numpy as np

import pdg_bridge as pb


def binary(*names):
    pdg = pb.PDG()
    for name in names:
        pdg.add_variable(name, ["no", "yes"])
    return pdg


def rival_priors(p=0.2, q=0.7, beta=1.0):
    pdg = binary("X")
    pdg.add_arc("X", [1 - p, p], alpha=0.5, beta=beta, source="a")
    pdg.add_arc("X", [1 - q, q], alpha=0.5, beta=beta, source="b")
    return pdg


def rival_rows(x="X", y="Y", sources=("a", "b")):
    """Two tables that agree where X is "no", and no prior: at 0+ the compromise rules "yes" out."""
    pdg = binary(x, y)
    pdg.add_arc(y, [[0.5, 0.5], [0.9, 0.1]], given=[x], alpha=0.5, source=sources[0])
    pdg.add_arc(y, [[0.5, 0.5], [0.1, 0.9]], given=[x], alpha=0.5, source=sources[1])
    return pdg


def coins():
    """Two fair coins, C = A and B, and a hard belief that only a dependence between the coins can meet."""
    pdg = binary("A", "B", "C")
    pdg.add_arc("A", [0.5, 0.5], source="model")
    pdg.add_arc("B", [0.5, 0.5], source="model")
    pdg.add_arc("C", np.eye(2)[[[0, 0], [0, 1]]], given=["A", "B"], source="model")
    pdg.believe({"C": "yes"}, 0.45, beta=math.inf, source="survey")
    return pdg


def assorted(seed):
    """A network, a cyclic rival with other parents, a joint table, a hard arc, beliefs, a leaf and a free variable."""
    rng = np.random.default_rng(seed)
    sizes = {"A": 2, "B": 3, "C": 4, "D": 2, "E": 3, "F": 2}
    pdg = pb.PDG()
    for name, size in sizes.items():
        pdg.add_variable(name, range(size))

    def add(targets, given, source, **weights):
        shape = [sizes[name] for name in given + targets]
        values = rng.dirichlet(np.ones(math.prod(shape[len(given) :])), size=shape[: len(given)]).reshape(shape)
        pdg.add_arc(list(targets), values, given=list(given), source=source, **{"beta": rng.uniform(1, 3), **weights})

    for targets, given in [("A", ""), ("B", ""), ("C", "AB"), ("D", "C"), ("E", "D")]:
        add(targets, given, "network")
    add("C", "DB", "rival")
    add("D", "C", "rival")
    add("BA", "D", None)
    add("A", "", None, alpha=0, beta=0)
    add("D", "A", "rule", alpha=0, beta=math.inf)
    pdg.believe({"C": 1}, 0.6, given={"B": 2}, source="survey")
    pdg.believe("B", {0: 0.1}, source="survey")
    return pdg


def joint(solution):
    return solution.query(list(solution.variables)).values
