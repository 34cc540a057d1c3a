"""Every error and warning that the library raises."""

from typing import Any


class PDGError(Exception):
    """The base class of all errors."""


class ModelError(PDGError, ValueError):
    """A table, weight, name or option is not valid."""


class UnknownVariableError(ModelError):
    """A name is not one of the model's variables."""


class UnknownStateError(ModelError, KeyError):
    """A value is not one of its variable's states."""

    __str__ = Exception.__str__  # KeyError would print the message as a quoted key


class AlignmentError(ModelError):
    """Sources give one variable different states."""


class UnsupportedModelError(PDGError, TypeError):
    """No adapter can convert this kind of model."""


class FormatError(PDGError, ValueError):
    """A file cannot be read, or a model cannot be written faithfully in the chosen format."""


class ImpossibleEvidenceError(PDGError, ValueError):
    """The evidence has probability zero."""


class NoCompromiseError(PDGError, ValueError):
    """The inconsistency is infinite, so there is no distribution to query."""


class LimitError(PDGError):
    """The work would pass a limit on memory, time or input size."""


class ConvergenceError(PDGError):
    """A solve missed its tolerance. `solution` is the best one found, with its own bounds, or None."""

    def __init__(self, message: str, solution: Any = None) -> None:
        super().__init__(message)
        self.solution = solution


class PDGWarning(UserWarning):
    """The base class of all warnings."""


class AccuracyWarning(PDGWarning):
    """A result is less accurate than usual; the message says by how much."""
