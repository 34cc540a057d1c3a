"""pomegranate's prediction methods, with exact answers, over a pomegranate model, a PDG or a solution."""

from typing import Any, Literal

import numpy as np
import pandas as pd
import torch

import pdg_bridge as pb
from pdg_bridge._exchange.exporting import solution_of

_MISSING = -1


class Predictor:
    """A model that is solved once, and then answers as a pomegranate BayesianNetwork would if it were exact.

    `X` holds one case in each row. Column i is the i-th variable, and its integers are positions in that variable's
    states. In a MaskedTensor, True marks what is observed; in any other tensor, array or list, everything is.
    """

    def __init__(self, model: Any, gamma: float | Literal["0+"] | None = None, *, n_jobs: int | None = None) -> None:
        """`gamma` is "0+" by default, or else the solution's own. `n_jobs` is joblib's."""
        self._solution = solution_of(model, gamma)
        self._axes = tuple(self._solution.variables.values())
        self._n_jobs = n_jobs
        self._dtype = torch.get_default_dtype()
        if isinstance(model, torch.nn.Module) and any(p.dtype == torch.float64 for p in model.parameters()):
            self._dtype = torch.float64

    @property
    def solution(self) -> pb.Solution:
        """The solution that answers the queries. Its `variables` are in the order of the columns."""
        return self._solution

    def predict_proba(self, X: Any) -> list[torch.Tensor]:
        """Return each variable's posterior, as a tensor of shape (rows, states)."""
        return [self._tensor(values, X) for values in self._posteriors(X)]

    def predict_log_proba(self, X: Any) -> list[torch.Tensor]:
        """Return the logarithms of `predict_proba`."""
        return [self._tensor(torch.tensor(values).log(), X) for values in self._posteriors(X)]

    def predict(self, X: Any) -> torch.Tensor:
        """Return each variable's own most probable state. Together they need not be the most probable joint state."""
        return torch.tensor(
            np.column_stack([values.argmax(axis=1) for values in self._posteriors(X)]), device=_device(X)
        )

    def probability(self, X: Any) -> torch.Tensor:
        """Return the probability of what each row observes."""
        return self._tensor(np.exp(self._log_probabilities(X)), X)

    def log_probability(self, X: Any) -> torch.Tensor:
        """Return the logarithms of `probability`, accurate even where that underflows."""
        return self._tensor(self._log_probabilities(X), X)

    def _posteriors(self, X: Any) -> list[Any]:
        values = self._solution.posteriors(self._cases(X), n_jobs=self._n_jobs).to_numpy()
        return np.split(values, np.cumsum([axis.size for axis in self._axes])[:-1], axis=1)

    def _log_probabilities(self, X: Any) -> Any:
        return self._solution.log_probabilities(self._cases(X), n_jobs=self._n_jobs).to_numpy()

    def _tensor(self, values: Any, X: Any) -> torch.Tensor:
        return torch.tensor(np.asarray(values), dtype=self._dtype, device=_device(X))

    def _cases(self, X: Any) -> pd.DataFrame:
        data, observed = _unmask(X)
        if data.ndim != 2 or data.shape[1] != len(self._axes):
            raise pb.ModelError(
                f"X has shape {data.shape}. Give one column for each of the {len(self._axes)} variables."
            )
        columns = {}
        for i, axis in enumerate(self._axes):
            column, seen = data[:, i], observed[:, i]
            if len(wrong := np.flatnonzero(seen & ~np.isin(column, range(axis.size)))):
                raise pb.UnknownStateError(
                    f"X[{wrong[0]}, {i}] is {column[wrong[0]]}, but the states of variable {axis.name!r} are numbered "
                    f"0 to {axis.size - 1}. To leave a value out, use a MaskedTensor whose mask is False there."
                )
            states = np.fromiter([*axis.states, np.nan], dtype=object)
            columns[i] = pd.Series(states[np.where(seen, column, _MISSING).astype(np.int64)], dtype=object, copy=False)
        names = pd.Index([axis.name for axis in self._axes], dtype=object, tupleize_cols=False)
        return pd.DataFrame(columns, copy=False).set_axis(names, axis=1)


def _unmask(X: Any) -> tuple[Any, Any]:
    """Return the values and the mask as arrays."""
    if isinstance(X, torch.masked.MaskedTensor):
        return X.get_data().detach().cpu().numpy(), X.get_mask().cpu().numpy()
    try:
        data = X.detach().cpu().numpy() if isinstance(X, torch.Tensor) else np.asarray(X, dtype=np.float64)
    except (TypeError, ValueError):
        raise pb.ModelError("X must be a table of state numbers. For named states, use solution.posteriors.") from None
    return data, ~np.ma.getmaskarray(X if isinstance(X, np.ma.MaskedArray) else data)


def _device(X: Any) -> Any:
    return X.device if isinstance(X, torch.Tensor) else None
