"""What a network file declares, whatever its syntax: variables, families and their numbers, still as text."""

import math
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

import pdg_bridge as pb

_NUMBER = re.compile(r"[+-]?(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][+-]?[0-9]++)?")
_LATENT = re.compile(r'\s*"?latent\s*=\s*"?true"?\s*')
_EXCERPT = 40  # characters of a file that one message quotes
_MAX_CELLS = 10**8  # in all of a file's tables; about what a file at the size limit can spell out


@dataclass
class Outline:
    """A network as its file states it. pgmpy sees each variable under an alias, so no name can confuse its reader."""

    name: str = ""
    states: dict[str, list[str]] = field(default_factory=dict)
    parents: dict[str, list[str]] = field(default_factory=dict)
    numbers: dict[str, list[str]] = field(default_factory=dict)
    aliases: dict[str, str] = field(default_factory=dict)
    latents: set[str] = field(default_factory=set)
    cells: int = 0

    def declare(self, name: str, states: list[str], properties: list[str]) -> None:
        """Add a variable."""
        if not name:
            raise pb.FormatError("a variable has no name.")
        if name in self.states:
            raise pb.FormatError(f"the variable {name!r} is declared twice. Keep one.")
        if not states or "" in states:
            raise pb.FormatError(f"the variable {name!r} needs a list of states, each with a name.")
        self.states[name] = list(pb.Variable(name, tuple(states)).states)
        self.aliases[name] = f"v{len(self.aliases)}"
        if any(map(_LATENT.fullmatch, properties)):
            self.latents.add(name)

    def add_family(self, child: str, parents: list[str]) -> str:
        """Open a variable's table, and return the variable's name as it was declared."""
        child = declared(child, self.states, "variable")
        if child in self.parents:
            raise pb.FormatError(f"the variable {child!r} has two tables. Keep one.")
        self.parents[child] = [declared(parent, self.states, "variable") for parent in parents]
        self.cells += self.rows(child) * len(self.states[child])
        if self.cells > _MAX_CELLS:
            raise pb.LimitError(f"with that of {child!r}, the tables pass the limit of {_MAX_CELLS:,} entries.")
        return child

    def rows(self, child: str) -> int:
        """Return the number of rows in a variable's table."""
        return math.prod(len(self.states[parent]) for parent in self.parents[child])

    def fill(self, child: str, text: str) -> None:
        """Give a variable its whole table."""
        self.numbers[child] = numbers(text, self.rows(child) * len(self.states[child]), f"the table of {child!r}")

    def check_complete(self) -> None:
        """Refuse a file that lacks a table, or is empty."""
        if not self.states:
            raise pb.FormatError("it declares no variables. Check that the suffix matches the format.")
        for name in self.states:
            if name not in self.numbers:
                raise pb.FormatError(f"the variable {name!r} has no table. The file may be cut short.")

    def alias_states(self, name: str) -> list[str]:
        """Return plain stand-ins for a variable's states."""
        return [f"s{i}" for i in range(len(self.states[name]))]

    def alias_parents(self, name: str) -> list[str]:
        """Return the aliases of a variable's parents."""
        return [self.aliases[parent] for parent in self.parents[name]]

    def model(self, tables: Mapping[str, Any]) -> pb.FactorModel:
        """Return the network, from pgmpy's tables by alias, which have a column for each state of the parents."""
        variables = {name: pb.Variable(name, tuple(states)) for name, states in self.states.items()}
        factors = []
        for name, alias in self.aliases.items():
            axes = tuple(variables[each] for each in (*self.parents[name], name))
            factors.append(pb.Table(axes, tables[alias].T.reshape([axis.size for axis in axes])))
        return pb.FactorModel(
            kind="bayesian_network",
            variables=tuple(variables.values()),
            factors=tuple(factors),
            latents=frozenset(self.latents),
            name=self.name,
        )


def declared(word: str, known: Collection[str], what: str) -> str:
    """Return the declared name that a word refers to: itself, or else the only one that differs just in case."""
    if word in known:
        return word
    alike = [name for name in known if name.casefold() == word.casefold()]
    if len(alike) != 1:
        raise pb.FormatError(f"no {what} is declared as {excerpt(word)}. Check its spelling.")
    return alike[0]


def numbers(text: str, count: int, what: str) -> list[str]:
    """Return exactly `count` decimal numbers, which commas or spaces separate."""
    words = text.replace(",", " ").split()
    for word in words:
        if not _NUMBER.fullmatch(word):
            raise pb.FormatError(f"{what} holds {excerpt(word)}, which is not a number such as 0.25 or 1e-3.")
    if len(words) != count:
        raise pb.FormatError(f"{what} has {len(words)} numbers, and needs {count}. The decimal mark must be a point.")
    return words


def excerpt(text: str) -> str:
    """Quote the start of some text."""
    return repr(text if len(text) <= _EXCERPT else f"{text[:_EXCERPT]}...")
