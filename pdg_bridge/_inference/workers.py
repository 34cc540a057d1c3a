"""Running tasks on whichever joblib backend the user has chosen."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

import numpy as np

from pdg_bridge._errors import ModelError

Result = TypeVar("Result")

_TASKS_PER_WORKER = 16  # in one wave, on a backend that cannot stream its results


def check_jobs(n_jobs: int | None) -> None:
    """Refuse an `n_jobs` that joblib would not take."""
    if n_jobs is not None and (not isinstance(n_jobs, int | np.integer) or n_jobs == 0):
        raise ModelError(f"n_jobs must be a number of workers, or -1 for all of them, not {n_jobs!r}.")


def in_order(
    function: Callable[..., Result],
    arguments: Callable[[Any], tuple[Any, ...]],
    tasks: Sequence[Any],
    n_jobs: int | None,
) -> Iterator[Result]:
    """Yield `function(*arguments(task))` for each task, holding only a few tasks' arguments and results at a time.

    Threads suit the kernels, which release the GIL. `joblib.parallel_config` can choose any other backend.
    """
    check_jobs(n_jobs)
    if len(tasks) < 2:
        yield from (function(*arguments(task)) for task in tasks)
        return
    from joblib import Parallel, delayed, effective_n_jobs
    from joblib.parallel import get_active_backend

    if get_active_backend(prefer="threads")[0].supports_return_generator:
        parallel = Parallel(n_jobs=n_jobs, prefer="threads", return_as="generator")
        yield from parallel(delayed(function)(*arguments(task)) for task in tasks)
        return
    with Parallel(n_jobs=n_jobs, prefer="threads") as parallel:
        wave = _TASKS_PER_WORKER * effective_n_jobs(parallel.n_jobs)
        for start in range(0, len(tasks), wave):
            yield from parallel(delayed(function)(*arguments(task)) for task in tasks[start : start + wave])
