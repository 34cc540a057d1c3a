"""Guessing which of one source's states stands for which of another's."""

import difflib
import re
from collections.abc import Sequence

import numpy as np

from pdg_bridge._model.names import Name

# Words that published networks use for one another.
_SYNONYMS = (
    {"yes", "y", "true", "t", "1", "present", "positive", "pos", "on"},
    {"no", "n", "false", "f", "0", "absent", "negative", "neg", "off", "none"},
    {"medium", "moderate", "middle", "mid", "med", "average", "intermediate"},
)
_EQUAL, _SAME_WORD, _SYNONYM = 1e9, 1e6, 1e3  # each kind of match outweighs any number of weaker ones
_ALIKE = 0.6  # difflib's own threshold for a close match


def plain(name: Name) -> str:
    """Return a name as text, with no case and no spacing."""
    return re.sub(r"[\s_]+|(?<=\w)-(?=\w)", "", str(name).casefold())


def match_states(states: Sequence[Name], onto: Sequence[Name]) -> tuple[dict[Name, Name], list[Name]]:
    """Map `states` onto a list that is no longer, reaching all of it. Also return the states that are mere guesses."""
    from scipy.optimize import linear_sum_assignment

    if set(states) == set(onto):
        return {state: state for state in states}, []
    likeness = np.array([[_likeness(state, other) for other in onto] for state in states])
    apart = np.subtract.outer(_places(len(states)), _places(len(onto))) ** 2
    score = likeness - apart / 2
    choice = score.argmax(axis=1)
    # Each state of `onto` needs a partner: pick those that lose least by leaving their own first choice.
    partners, partnered = linear_sum_assignment(score - score.max(axis=1, keepdims=True), maximize=True)
    choice[partners] = partnered
    guessed = [state for i, state in enumerate(states) if likeness[i, choice[i]] < _SYNONYM]
    return {state: onto[j] for state, j in zip(states, choice, strict=True)}, guessed


def _places(count: int) -> np.ndarray:
    return (np.arange(count) + 0.5) / count


def _likeness(state: Name, other: Name) -> float:
    if state == other:
        return _EQUAL
    first, second = plain(state), plain(other)
    if first == second:
        return _SAME_WORD
    if any(first in words and second in words for words in _SYNONYMS):
        return _SYNONYM
    ratio = difflib.SequenceMatcher(None, first, second).ratio()
    return ratio if ratio >= _ALIKE else 0.0
