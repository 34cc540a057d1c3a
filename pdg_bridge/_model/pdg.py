"""The probabilistic dependency graph."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pdg_bridge._errors import AlignmentError, ModelError
from pdg_bridge._model import beliefs, score
from pdg_bridge._model.arc import Arc, checked_table, label
from pdg_bridge._model.arrays import frozen
from pdg_bridge._model.names import Name, check_hashable, suggestion, variable_names
from pdg_bridge._model.origin import Origin
from pdg_bridge._model.sharing import share_alpha
from pdg_bridge._model.table import Table
from pdg_bridge._model.variable import Variable
from pdg_bridge._model.weights import Gamma, checked_gamma, checked_weight


class _Import(NamedTuple):
    """An origin, and what the PDG held when it stood for it. Arcs are frozen, so any change shows in these."""

    origin: Origin
    variables: tuple[Variable, ...]
    arcs: tuple[Arc, ...]


class PDG:
    """Discrete variables, and arcs that may run in parallel, form cycles and contradict each other.

    A method that raises leaves the PDG as it was.
    """

    def __init__(self) -> None:
        self._variables: dict[Name, Variable] = {}
        self._arcs: list[Arc] = []
        self._latents: frozenset[Name] = frozenset()
        self._import: _Import | None = None

    @property
    def variables(self) -> Mapping[Name, Variable]:
        """The variables by name, in the order they were added."""
        return MappingProxyType(self._variables)

    @property
    def arcs(self) -> tuple[Arc, ...]:
        """The arcs, in the order they were added."""
        return tuple(self._arcs)

    @property
    def sources(self) -> tuple[Name, ...]:
        """The arcs' sources, each once. An arc that was given no source has the source None."""
        return tuple(dict.fromkeys(arc.source for arc in self._arcs))

    @property
    def latents(self) -> frozenset[Name]:
        """The variables that are marked as never observed. Exports carry the mark, and solving ignores it."""
        return self._latents

    @latents.setter
    def latents(self, names: Iterable[Name]) -> None:
        self._latents = frozenset(variable_names(names, self._variables, "The latents"))

    @property
    def origin(self) -> Origin | None:
        """The model that this PDG was imported from, or None once any variable, arc or weight has changed."""
        if self._import is None or self._import[1:] != (tuple(self._variables.values()), self.arcs):
            return None
        return replace(self._import.origin, latents=self._latents)

    def add_variable(self, name: Name, states: Iterable[Name]) -> Variable:
        """Add a variable. Adding it again with the same states does nothing."""
        variable = Variable(name, states)  # type: ignore[arg-type]
        known = self._variables.setdefault(name, variable)
        if known.states != variable.states:
            raise ModelError(
                f"Variable {name!r} already has the states {list(known.states)}, not {list(variable.states)}. "
                "Use the same states in the same order, or another name."
            )
        return known

    def add_arc(
        self,
        targets: Name | Iterable[Name],
        table: ArrayLike,
        given: Name | Iterable[Name] = (),
        *,
        alpha: float = 1.0,
        beta: float = 1.0,
        source: Name = None,
    ) -> Arc:
        """Add the table P(targets | given), whose axes are the given variables and then the targets.

        A Table, Series or DataFrame is matched by its labels. `beta` is the confidence in the table, with math.inf for
        a hard constraint. `alpha` is the confidence that the targets depend on the given variables alone.
        """
        targets, given = self._ends(targets, given, source)
        return self._append(targets, given, table, alpha, beta, source, partial=False)

    def believe(
        self,
        about: Mapping[Name, Name] | Name,
        probability: Any,
        given: Mapping[Name, Name] | None = None,
        *,
        beta: float = 1.0,
        source: Name = None,
    ) -> Arc:
        """Add a belief that says nothing beyond what it states. Its alpha is 0.

        - One probability: `believe({"Cancer": "yes"}, 0.12)`.
        - A marginal: `believe("Stage", [0.7, 0.2, 0.1])`, or `{"early": 0.7, ...}` with all of the states or some.
        - Either of these for one row of a table: add `given={"Smoker": "yes"}`.
        """
        condition = {} if given is None else given
        if not isinstance(condition, Mapping):
            raise ModelError(f"Belief in {about!r}: `given` must map variables to states, and is {given!r}.")
        targets, parents = self._ends(list(about) if isinstance(about, Mapping) else about, list(condition), source)
        where = f"Belief {label(targets, parents, source)}"
        if isinstance(about, Mapping):
            row = beliefs.event_row(self._axes(targets), about, probability, where)
        else:
            row = beliefs.distribution_row(self._axes(targets), probability, where)
        table = beliefs.partial_table(self._axes(parents), condition, row)
        return self._append(targets, parents, table, 0.0, beta, source, partial=True)

    def remove_arc(self, arc: Arc) -> None:
        """Remove one of `arcs`. Alpha that it shared in a merge goes back to its rivals."""
        self._remove({self._position(arc)})

    def remove_source(self, source: Name) -> None:
        """Remove a source's arcs, and keep the variables. Alpha that they shared in a merge is shared afresh."""
        self._remove(set(self._positions(source)))

    def reweight_arc(self, arc: Arc, *, alpha: float | None = None, beta: float | None = None) -> Arc:
        """Replace one of `arcs` by a copy with new weights, and return the copy."""
        position = self._position(arc)
        self._arcs[position] = _reweighted(arc, alpha, beta)
        return self._arcs[position]

    def reweight_source(self, source: Name, *, alpha: float | None = None, beta: float | None = None) -> None:
        """Set alpha, beta or both on all of a source's arcs."""
        self._replace({i: _reweighted(self._arcs[i], alpha, beta) for i in self._positions(source)})

    def scale_source(self, source: Name, factor: float) -> None:
        """Multiply the beta of each of a source's arcs. A beta of 0 stays 0, and a factor of 0 gives 0."""
        factor = checked_weight(factor, f"The factor for the source {source!r}", infinite=True)
        arcs = {i: self._arcs[i] for i in self._positions(source)}
        self._replace(
            {i: replace(arc, beta=arc.beta * factor if arc.beta and factor else 0.0) for i, arc in arcs.items()}
        )

    def copy(self) -> "PDG":
        """Return a PDG that can be changed without changing this one."""
        twin = PDG()
        twin._variables = dict(self._variables)
        twin._arcs = list(self._arcs)
        twin._latents = self._latents
        twin._import = self._import
        return twin

    __copy__ = copy

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Make the tables read-only again, which pickling and deep copying undo."""
        self.__dict__.update(state)
        for arc in self._arcs:
            frozen(arc.table)
        for factor in self._import.origin.factors if self._import else ():
            frozen(factor.values)

    def oinc(self, distribution: Table | ArrayLike) -> float:
        """Return how far a joint distribution is from the tables. An array's axes follow `variables`."""
        return score.oinc(self._arcs, list(self._variables), score.checked_joint(distribution, self._variables))

    def sinc(self, distribution: Table | ArrayLike) -> float:
        """Return how far a joint distribution is from the dependences. An array's axes follow `variables`."""
        return score.sinc(self._arcs, list(self._variables), score.checked_joint(distribution, self._variables))

    def score(self, distribution: Table | ArrayLike, gamma: Gamma = "0+") -> float:
        """Return OInc + gamma * SInc for a joint distribution, in nats."""
        return checked_gamma(gamma) * self.sinc(distribution) + self.oinc(distribution)

    def __add__(self, other: "PDG") -> "PDG":
        """Return the plain union: all the arcs of both, with no weight changed. States match by name."""
        if not isinstance(other, PDG):
            return NotImplemented
        union = self.copy()
        union._latents |= other._latents
        for name, variable in other._variables.items():
            ours = union._variables.setdefault(name, variable)
            if set(ours.states) != set(variable.states):
                raise AlignmentError(
                    f"Variable {name!r} has the states {list(ours.states)} on the left and {list(variable.states)} "
                    "on the right. Use merge(..., states=...) to map one set to the other."
                )
        for arc in other._arcs:
            ours_theirs = list(zip(union._axes(arc.variables), other._axes(arc.variables), strict=True))
            if any(ours.states != theirs.states for ours, theirs in ours_theirs):
                order = [[theirs.index(state) for state in ours.states] for ours, theirs in ours_theirs]
                arc = replace(arc, table=frozen(arc.table[np.ix_(*order)]))
            union._arcs.append(arc)
        return union

    def __repr__(self) -> str:
        return f"<PDG with {len(self._variables)} variables and {len(self._arcs)} arcs>"

    def _remember(self, origin: Origin) -> None:
        """Record that the PDG, exactly as it is now, stands for `origin`."""
        self._import = _Import(origin, tuple(self._variables.values()), self.arcs)

    def _axes(self, names: Iterable[Name]) -> list[Variable]:
        return [self._variables[name] for name in names]

    def _ends(self, targets: Any, given: Any, source: Name) -> tuple[tuple[Name, ...], tuple[Name, ...]]:
        check_hashable(source, "The source")
        where = f"Arc into {targets!r}" + ("" if source is None else f" from {source!r}")
        targets, given = (
            tuple([self._variables[name].name for name in variable_names(names, self._variables, where)])
            for names in (targets, () if given is None else given)
        )
        if not targets:
            raise ModelError(f"{where}: an arc needs at least one target.")
        for name in given:
            if name in set(targets):
                raise ModelError(
                    f"Arc {label(targets, given, source)}: {name!r} is on both ends. Keep it as a target or as a given."
                )
        return targets, given

    def _append(
        self,
        targets: tuple[Name, ...],
        given: tuple[Name, ...],
        table: ArrayLike,
        alpha: float,
        beta: float,
        source: Name,
        *,
        partial: bool,
    ) -> Arc:
        where = f"Arc {label(targets, given, source)}"
        arc = Arc(
            targets,
            given,
            checked_table(table, self._axes(given), self._axes(targets), where, partial=partial),
            checked_weight(alpha, f"{where}: alpha"),
            checked_weight(beta, f"{where}: beta", infinite=True),
            source,
        )
        self._arcs.append(arc)
        return arc

    def _position(self, arc: Arc) -> int:
        try:
            return self._arcs.index(arc)
        except ValueError:
            raise ModelError(f"{arc!r} is not in this PDG, or was reweighted since. Pick one of `pdg.arcs`.") from None

    def _positions(self, source: Name) -> list[int]:
        positions = [i for i, arc in enumerate(self._arcs) if arc.source == source]
        if not positions:
            raise ModelError(f"There is no source {source!r}. {suggestion(source, self.sources)}")
        return positions

    def _replace(self, arcs: Mapping[int, Arc]) -> None:
        self._arcs = [arcs.get(i, arc) for i, arc in enumerate(self._arcs)]

    def _remove(self, positions: set[int]) -> None:
        freed = {self._arcs[i].targets for i in positions if self._arcs[i].own_alpha is not None}
        kept = [arc for i, arc in enumerate(self._arcs) if i not in positions]
        rivals = {i for i, arc in enumerate(kept) if arc.own_alpha is not None and arc.targets in freed}
        self._arcs = share_alpha(kept, rivals)


def _reweighted(arc: Arc, alpha: float | None, beta: float | None) -> Arc:
    if beta is not None:
        arc = replace(arc, beta=checked_weight(beta, f"Arc {arc}: beta", infinite=True))
    if alpha is not None:
        arc = replace(arc, alpha=checked_weight(alpha, f"Arc {arc}: alpha"), own_alpha=None)
        if arc.alpha > 0 and arc.is_partial:
            raise ModelError(f"Arc {arc} is a partial belief, so its alpha must stay 0. Use add_arc for a full table.")
    return arc
