"""Writing a text file atomically. A name that ends in .gz means gzip.

The text goes to a draft in the same folder, which then takes the file's place. On Linux the draft has no name until it
is whole, so it vanishes with a process that is killed. A named draft is locked while its writer lives, and the next
save to that folder removes any that is not.
"""

import contextlib
import errno
import gzip
import os
import secrets
import stat
import sys
from pathlib import Path
from typing import BinaryIO

from pdg_bridge._errors import FormatError
from pdg_bridge._files import PathLike, is_compressed

_DRAFT = ".pdg-bridge-{}.tmp"
_STREAMS = (
    "/dev/stdout",
    "/dev/stderr",
    "/dev/fd/",
    "/proc/self/fd/",
)  # these may lead to a log, to be added to


def write_text(path: PathLike, text: str) -> None:
    """Write UTF-8. Whatever happens, a file holds either its old contents or all of the new.

    A link is followed, a pipe or a device is written to, and a file keeps its mode and, where allowed, its owner.
    """
    content = gzip.compress(text.encode(), compresslevel=6, mtime=0) if is_compressed(path) else text.encode()
    try:
        try:
            old = os.stat(path)
        except FileNotFoundError:
            old = None
        if old is not None and (not stat.S_ISREG(old.st_mode) or os.path.abspath(path).startswith(_STREAMS)):
            with open(path, "ab") as stream:
                stream.write(content)
        elif old is not None and not os.access(path, os.W_OK):
            raise PermissionError(errno.EACCES, "The file is read-only")
        else:
            _replace(Path(os.path.realpath(path)), content, old)
    except OSError as error:
        raise FormatError(f"Cannot write {path}: {error.strerror}. Check the path and the free space.") from error


def _replace(target: Path, content: bytes, old: os.stat_result | None) -> None:
    _remove_abandoned_drafts(target.parent)
    draft = target.with_name(_DRAFT.format(secrets.token_hex(8)))
    nameless = _open_nameless(target.parent)
    try:
        with nameless or open(draft, "xb") as file:
            _lock(file)
            if old is not None and sys.platform != "win32":
                for owner in (-1, old.st_gid), (old.st_uid, -1):
                    with contextlib.suppress(OSError):
                        os.fchown(file.fileno(), *owner)
                os.fchmod(file.fileno(), stat.S_IMODE(old.st_mode))
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
            if nameless:
                # With a descriptor, which an absolute path ignores, Python calls linkat and so follows the link.
                os.link(f"/proc/self/fd/{file.fileno()}", draft, src_dir_fd=file.fileno())
            if sys.platform == "win32":  # which renames no open file
                file.close()
            draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def _open_nameless(folder: Path) -> BinaryIO | None:
    """Return a new file with no name, if the system and the folder's file system have such files."""
    if sys.platform == "linux" and os.path.isdir("/proc/self/fd"):
        with contextlib.suppress(OSError):
            return open(os.open(folder, os.O_TMPFILE | os.O_WRONLY, 0o666), "wb")
    return None


def _lock(file: BinaryIO) -> bool:
    """Try to lock a file until it is closed. Windows needs no lock, since it removes no file that is open."""
    if sys.platform != "win32":
        import fcntl

        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError:
            return False
    return True


def _remove_abandoned_drafts(folder: Path) -> None:
    for draft in folder.glob(_DRAFT.format("*")):
        with contextlib.suppress(OSError):
            with open(draft, "r+b") as file:
                abandoned = draft.stat().st_size > 0 and _lock(file)  # an empty one may be just about to be locked
            if abandoned:
                draft.unlink()
