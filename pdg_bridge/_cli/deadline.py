"""One time limit for the whole of a command: reading, solving, reporting and writing."""

import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from pdg_bridge._errors import LimitError

_REPEAT = 0.25  # seconds between alarms. One that lands in a destructor or a C callback is lost.


class _TimeUp(BaseException):
    """Like KeyboardInterrupt, this passes through code that recovers from ordinary errors."""


@contextmanager
def deadline(seconds: float | None) -> Iterator[Callable[[], float | None]]:
    """Yield a function that gives the seconds left, and raise LimitError once they are gone.

    An alarm interrupts any step. Where there are no alarms, as on Windows, the steps that take a limit keep it.
    """
    if seconds is None:
        yield lambda: None
        return
    end = time.monotonic() + seconds
    advice = "Raise --time-limit. A positive --gamma is quicker than 0+, and so is check --verdict-only."
    error = LimitError(f"The command passed its time limit of {seconds:g} s. {advice}")
    try:
        with _alarm(seconds):
            yield lambda: max(end - time.monotonic(), 0.0)
    except _TimeUp:
        raise error from None
    except Exception:  # a step's own limit, or whatever a library made of the interruption
        if time.monotonic() >= end:
            raise error from None
        raise


@contextmanager
def _alarm(seconds: float) -> Iterator[None]:
    if not hasattr(signal, "setitimer") or threading.current_thread() is not threading.main_thread():
        yield
        return

    def ring(*_: object) -> None:
        raise _TimeUp

    before = signal.signal(signal.SIGALRM, ring)
    try:
        signal.setitimer(signal.ITIMER_REAL, min(seconds, 1e8), _REPEAT)
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)
