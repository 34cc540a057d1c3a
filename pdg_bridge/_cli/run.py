"""Running a command so that whatever goes wrong ends in one message and a status."""

import io
import logging
import os
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from pdg_bridge._cli.arguments import parser
from pdg_bridge._cli.status import Status, status_of
from pdg_bridge._errors import PDGError, PDGWarning


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command line, and return its exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        arguments = parser().parse_args(argv)
    except SystemExit as stop:
        return int(Status.USAGE if stop.code else Status.OK)
    try:
        with _only_our_warnings():
            status = arguments.command(arguments)
        sys.stdout.flush()
        return int(status)
    except PDGError as error:
        return _fail(str(error), status_of(error))
    except MemoryError:
        return _fail("The machine ran out of memory. Free some, or merge smaller models.", Status.LIMIT)
    except KeyboardInterrupt:
        return _fail("Interrupted.", Status.INTERRUPTED)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python's last flush would fail too
        return int(Status.OUTPUT_CLOSED)
    except OSError as error:
        return _fail(str(error), Status.BAD_INPUT)
    except Exception as error:
        return _fail(f"This is a fault in pdg-bridge itself. {type(error).__name__}: {error}", Status.INTERNAL)


def _fail(message: str, status: Status) -> int:
    print(f"pdg-bridge: error: {message}", file=sys.stderr)
    return int(status)


@contextmanager
def _only_our_warnings() -> Iterator[None]:
    """Print the library's warnings as plain lines, and keep its dependencies' warnings and logs off the screen."""

    def show(message: Warning | str, category: type[Warning], *_: object) -> None:
        if issubclass(category, PDGWarning):
            print(f"pdg-bridge: warning: {message}", file=sys.stderr)

    before = logging.root.manager.disable
    logging.disable(logging.CRITICAL)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("always", PDGWarning)
            warnings.showwarning = show  # type: ignore[assignment]
            yield
    finally:
        logging.disable(before)
