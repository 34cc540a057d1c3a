"""Reading text within the size limit, and writing it atomically. A name that ends in .gz means gzip."""

import gzip
import io
import os
import secrets
import shutil
import zlib
from pathlib import Path
from typing import TypeAlias

from pdg_bridge._errors import FormatError, LimitError
from pdg_bridge._limits import FILE_LIMIT, format_bytes

PathLike: TypeAlias = str | os.PathLike[str]


def is_compressed(path: PathLike) -> bool:
    """Return whether the name says that the file is gzipped."""
    return Path(path).suffix.lower() == ".gz"


def read_bytes(path: PathLike) -> bytes:
    """Return a file's contents, decompressed. No more than the limit is ever read."""
    try:
        with gzip.open(path) if is_compressed(path) else open(path, "rb") as file:
            content = file.read(FILE_LIMIT + 1)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise FormatError(f"{path} is damaged, or is not gzipped ({error}). Copy it again, or rename it.") from None
    except OSError as error:
        raise FormatError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    if len(content) > FILE_LIMIT:
        raise LimitError(f"{path} holds more than {format_bytes(FILE_LIMIT)}, which is the limit for one file.")
    return content


def decode(content: bytes) -> str:
    """Return UTF-8 as text, without any byte-order mark and with every line ending in a plain newline."""
    try:
        return io.TextIOWrapper(io.BytesIO(content), encoding="utf-8-sig").read()
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise FormatError(f"line {line} is not UTF-8 text. Save the file as UTF-8.") from None


def read_text(path: PathLike) -> str:
    """Return a UTF-8 file's text."""
    content = read_bytes(path)
    try:
        return decode(content)
    except FormatError as error:
        raise FormatError(f"{path}: {error}") from None


def write_text(path: PathLike, text: str) -> None:
    """Write a UTF-8 file. Whatever happens, the path holds either its old contents or all of the new."""
    content = text.encode()
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".{secrets.token_hex(8)}.tmp")
    try:
        file = open(draft, "xb")  # noqa: SIM115
        try:
            with file:
                if target.is_file():
                    shutil.copymode(target, draft)
                file.write(gzip.compress(content, compresslevel=6, mtime=0) if is_compressed(path) else content)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise FormatError(f"Cannot write {path}: {error.strerror}. Check the folder and its free space.") from error
