"""Choosing what is tested against what."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from pdg_bridge._model.names import Name
from pdg_bridge._significance import networks
from pdg_bridge._significance.claims import Claim, ExactNetwork, Testimony, table_claim
from pdg_bridge._significance.data import Sample


class Pairing(NamedTuple):
    """Claims to test together, against an exact network or else against each other."""

    claims: list[Claim]
    exact: ExactNetwork | None
    sample: Sample | None
    # For each claim, the one that answers for its deviance. The cases' claim about a table answers to that table.
    # None if it is not tested.
    subjects: list[Claim | None]
    graph: Sequence[Claim] = ()  # the tables of a network, if the population must have its graph


def pairings(testimony: Testimony, sample: Sample | None, sizes: Sequence[int]) -> list[Pairing]:
    """Pair each exact network with all that has noise and lies within it. Pool the rest, if any are left.

    A pool on any graph can meet almost any belief, through a dependence that a network denies. So each learned network
    also meets the beliefs on its own graph.
    """
    found = [_against_exact(network, testimony.claims, sample) for network in testimony.exact]
    if not {claim for pairing in found for claim in pairing.claims}.issuperset(testimony.claims):
        on_graphs = list(filter(None, (_on_graph(network, testimony.claims) for network in testimony.learned)))
        found += on_graphs
        if sample or not any(len(pairing.claims) == len(testimony.claims) for pairing in on_graphs):
            found.append(_pooled(testimony.claims, sample, sizes))
    return [pairing for pairing in found if any(pairing.subjects)]


def _against_exact(network: ExactNetwork, others: Sequence[Claim], sample: Sample | None) -> Pairing:
    variables = networks.explained(network.tables)
    sample = sample.within(variables) if sample else None
    asked = _informed(network.claims, sample)
    inside = [claim for claim in others if claim.basis != "exact" and variables.issuperset(claim.scope)]
    own = {claim.question: claim for claim in network.claims}
    blamed = [own.get(claim.question, claim) if claim.basis == "counted" else claim for claim in inside]
    return Pairing([*(claim.asked_of_data() for claim in asked), *inside], network, sample, [*asked, *blamed])


def _on_graph(network: Sequence[Claim], others: Sequence[Claim]) -> Pairing | None:
    """Return None if every belief is a row of one of the network's tables, which needs no graph."""
    variables, questions = {claim.targets[0] for claim in network}, {claim.question for claim in network}
    beliefs = [claim for claim in others if claim.is_belief and variables.issuperset(claim.scope)]
    if questions.issuperset(belief.question for belief in beliefs):
        return None
    above = networks.with_ancestors({v for b in beliefs for v in b.scope}, ((c.given, c.targets) for c in network))
    claims = [*network, *beliefs]
    subjects = [claim if claim.basis != "exact" and above.issuperset(claim.scope) else None for claim in claims]
    return Pairing(claims, None, None, subjects, network)


def _pooled(claims: Sequence[Claim], sample: Sample | None, sizes: Sequence[int]) -> Pairing:
    sample = sample.within({v for claim in claims for v in claim.scope}) if sample else None
    twins = defaultdict(list)
    for claim in _informed(claims, sample):
        twins[claim.question].append(claim)
    asked = [group[0].asked_of_data() for group in twins.values()]
    answering = [
        first if not rivals and not first.limits else own
        for (first, *rivals), own in zip(twins.values(), asked, strict=True)
    ]
    # Simulated cases must fall into each row as often as the real ones do, so the cases also say how often that is.
    explained = {v for claim in asked if claim.is_table for v in claim.targets}
    loose = {claim.given: claim for claim in asked if not explained.issuperset(claim.given)}
    margins = [table_claim(claim.statement, (), given, sizes) for given, claim in loose.items()]
    subjects = [claim if heard else None for claim, heard in zip(claims, _overheard(claims, asked), strict=True)]
    return Pairing([*claims, *asked, *margins], None, sample, [*subjects, *answering, *(None for _ in margins)])


def _informed(claims: Sequence[Claim], sample: Sample | None) -> list[Claim]:
    """Return the claims that the cases bear on: those about observed variables and their ancestors."""
    informed = networks.with_ancestors(sample.columns if sample else (), ((c.given, c.targets) for c in claims))
    return [claim for claim in claims if informed.issuperset(claim.scope)]


def _overheard(claims: Sequence[Claim], asked: Sequence[Claim]) -> list[bool]:
    """Mark the claims with noise that could be contradicted: somebody else speaks of a variable at or below them.

    A network's own tables cannot contradict each other, but one source's beliefs can.
    """
    speakers: dict[int, set[Name]] = defaultdict(set)
    for claim in (*claims, *asked):
        is_network = claim.basis != "belief" and claim.is_table
        speaker = "data" if claim.basis == "data" else (claim.statement.source,) if is_network else claim
        for variable in claim.targets:
            speakers[variable].add(speaker)
    disputed = [variable for variable, who in speakers.items() if len(who) > 1]
    informed = networks.with_ancestors(disputed, ((claim.given, claim.targets) for claim in claims))
    return [claim.basis != "exact" and not informed.isdisjoint(claim.targets) for claim in claims]
