"""The progress bar of long solves and batches."""

from typing import Any

_DELAY = 1.0  # seconds; quicker work shows no bar


def progress_bar(total: float, description: str, *, show: bool = True) -> Any:
    """Return a tqdm bar that appears only on a terminal, and only once the work has taken a while."""
    from tqdm import tqdm

    return tqdm(
        total=total,
        desc=description,
        disable=None if show else True,
        delay=_DELAY,
        leave=False,
        bar_format="{l_bar}{bar}| {elapsed}{postfix}",
    )
