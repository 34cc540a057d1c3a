"""Merging named sources into one PDG."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from pdg_bridge._errors import ModelError, UnsupportedModelError
from pdg_bridge._exchange import to_pdg
from pdg_bridge._merging.alignment import aligned
from pdg_bridge._merging.inputs import MergeInput, checked_keys
from pdg_bridge._merging.mismatches import warn_of_near_misses
from pdg_bridge._merging.naming import name_sources
from pdg_bridge._merging.smoothing import checked_smoothing, smoothed
from pdg_bridge._model.names import Name
from pdg_bridge._model.pdg import PDG
from pdg_bridge._model.sharing import share_alpha
from pdg_bridge._model.weights import checked_weight


def merge(
    sources: Mapping[Name, Any],
    *,
    beta: Mapping[Name, float] | None = None,
    rename: Mapping[Name, Mapping[Name, Name]] | None = None,
    states: Mapping[Name, Mapping[Name, Mapping[Name, Name]]] | None = None,
    smoothing: float | Mapping[Name, float] = 0.0,
) -> PDG:
    """Return one PDG that holds every source's tables, with alpha shared so that no dependence counts twice.

    `sources` maps a name to a PDG, or to any model that `to_pdg` accepts. None of them is changed. A PDG that already
    has several sources keeps their names. The options are keyed by the names in `sources`:

    - `beta` multiplies a source's betas.
    - `rename` maps a source's variable names to new ones.
    - `states` maps a source's states to new ones, under the variable's new name. Where several states map to one, the
      source keeps its own in a variable named "Variable_source", and a deterministic arc joins the two.
    - `smoothing`, one number or one for each source, is the share of probability that is spread evenly over each row
      with a zero in it. Without it, one source's zero forbids a state for all.
    """
    if not isinstance(sources, Mapping) or not sources or None in sources:
        raise ModelError("merge needs a mapping from names to models, such as {'clinic': a, 'registry': b}.")
    parts = name_sources([_part(name, model) for name, model in sources.items()])
    factors = _by_source(parts, beta, "beta", partial(checked_weight, infinite=True), 1.0)
    if not isinstance(smoothing, Mapping):
        smoothing = dict.fromkeys(sources, checked_smoothing(smoothing, "smoothing"))
    shares = _by_source(parts, smoothing, "smoothing", checked_smoothing, 0.0)
    parts = aligned([replace(part, arcs=smoothed(part.arcs, shares)) for part in parts], rename, states)
    warn_of_near_misses(parts)

    merged = sum(map(_as_pdg, parts), PDG())
    merged._arcs = share_alpha(merged._arcs, range(len(merged._arcs)))
    for source, factor in factors.items():
        if factor != 1:
            merged.scale_source(source, factor)
    return merged


def _part(name: Name, model: Any) -> MergeInput:
    if not isinstance(model, PDG):
        try:
            model = to_pdg(model)
        except (ModelError, UnsupportedModelError) as error:
            raise type(error)(f"Source {name!r}: {error}") from None
    return MergeInput(name, model.variables, model.arcs, model.latents)


def _by_source(
    parts: Sequence[MergeInput], values: Any, option: str, check: Callable[[Any, str], float], default: float
) -> dict[Name, float]:
    """Give each final source its value of an option. A key covers all of its model, unless an inner name is given."""
    key_of = {arc.source: part.name for part in parts for arc in part.arcs}
    values = checked_keys(values, dict.fromkeys([*(part.name for part in parts), *key_of]), option, "source")
    values = {name: check(value, f"{option} for {name!r}") for name, value in values.items()}
    return {source: values.get(source, values.get(key, default)) for source, key in key_of.items()}


def _as_pdg(part: MergeInput) -> PDG:
    pdg = PDG()
    pdg._variables, pdg._arcs = dict(part.variables), list(part.arcs)
    pdg.latents = part.latents
    return pdg
