"""The clique tree: which variables are held together, before any number is stored."""

import math
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass

from pdg_bridge._trees import elimination

_HOPELESS = 2**50  # cells in one clique, past which planning stops
_WORTH_A_SECOND_TRY = 2_000  # cells for each variable, past which another order may save more than it costs


@dataclass(frozen=True)
class CliqueTree:
    """A forest with one clique for each variable, in the order of elimination, so children come before parents.

    Variables are numbers, and `sizes` is indexed by them. A clique lists its separator and then its own variable,
    always from the last eliminated to the first. So the cliques' conditionals P(own | separator) are a Bayesian
    network, and a table belongs to the clique of its first eliminated variable.

    If a clique is hopelessly large, the tree ends with it and `complete` is false: it can be measured, not used.
    """

    sizes: Sequence[int]
    cliques: list[tuple[int, ...]]
    clique_cells: list[int]
    complete: bool

    @property
    def cells(self) -> int:
        """The number of joint states in all the cliques, before zeros are removed."""
        return sum(self.clique_cells)

    @property
    def largest(self) -> tuple[int, ...]:
        """The clique with the most cells."""
        return self.cliques[self.clique_cells.index(max(self.clique_cells))] if self.cliques else ()

    def shape(self, clique: Iterable[int]) -> tuple[int, ...]:
        """Return the shape of a table over some variables."""
        return tuple(self.sizes[variable] for variable in clique)


def clique_tree(
    sizes: Sequence[int],
    scopes: Sequence[Sequence[int]],
    order: Sequence[int] | None = None,
    *,
    last: Container[int] = (),
) -> CliqueTree:
    """Return a tree over the variables in `scopes`, with each scope inside one clique and few cells in all.

    Unless an order is given, the variables in `last` are eliminated after all the others.
    """
    if order is not None:
        return _tree(sizes, elimination.in_order(scopes, order))
    tree = _tree(sizes, elimination.min_fill(scopes, sizes, sizes, last))
    if tree.complete and tree.cells > _WORTH_A_SECOND_TRY * len(tree.cliques):
        unweighted = _tree(sizes, elimination.min_fill(scopes, sizes, [1] * len(sizes), last))
        return unweighted if unweighted.cells < tree.cells else tree
    return tree


def _tree(sizes: Sequence[int], steps: Iterable[elimination.Step]) -> CliqueTree:
    members, cells = [], []
    position: dict[int, int] = {}
    for variable, around in steps:
        position[variable] = len(position)
        members.append((*around, variable))
        cells.append(math.prod([sizes[other] for other in members[-1]]))
        if cells[-1] > _HOPELESS:
            return CliqueTree(sizes, members, cells, complete=False)
    cliques = [tuple(sorted(clique, key=position.__getitem__, reverse=True)) for clique in members]
    return CliqueTree(sizes, cliques, cells, complete=True)
