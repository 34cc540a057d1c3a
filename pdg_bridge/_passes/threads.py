"""Sharing the work of a pass between threads. None outlives its pass, so a process can fork at any other time."""

import functools
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Job = TypeVar("Job")

_SETTINGS = ("NUMBA_NUM_THREADS", "OMP_NUM_THREADS")


def thread_count() -> int:
    """Return the threads that a pass may use: the fewest that any setting allows, and 1 in a worker of joblib's."""
    from joblib.parallel import get_active_backend

    if get_active_backend()[0].nesting_level:
        return 1
    # OpenMP's setting may list a count for each level of nesting.
    asked = [os.environ.get(name, "").partition(",")[0].strip() for name in _SETTINGS]
    allowed = [len(os.sched_getaffinity(0))] if hasattr(os, "sched_getaffinity") else []
    return min([_cores(), *allowed, *(int(count) for count in asked if count.isdecimal() and int(count))])


@functools.cache
def _cores() -> int:
    """Return joblib's count, which knows of a container's quota."""
    from joblib import cpu_count

    return cpu_count()


def run_stages(
    stages: Sequence[Sequence[Job]], work: Callable[[Job], object], check_time: Callable[[], None], threads: int
) -> None:
    """Do the stages in order, and the jobs of one stage side by side. An error or Ctrl-C cancels the rest."""
    if threads == 1 or all(len(stage) == 1 for stage in stages):
        for stage in stages:
            for job in stage:
                check_time()
                work(job)
        return
    pool = ThreadPoolExecutor(threads)
    try:
        for stage in stages:
            check_time()
            for _ in pool.map(work, stage) if len(stage) > 1 else map(work, stage):
                check_time()
    finally:
        pool.shutdown(cancel_futures=True)
