"""Reading a file within the size limit, and decoding it. A name that ends in .gz means gzip."""

import gzip
import io
import math
import os
import zlib
from pathlib import Path
from typing import TypeAlias

from pdg_bridge._errors import FormatError, LimitError
from pdg_bridge._limits import FILE_LIMIT, format_bytes

PathLike: TypeAlias = str | os.PathLike[str]

_PIECE = 2**16  # bytes read at a time, since read(n) allocates all n at once


def is_compressed(path: PathLike) -> bool:
    """Return whether the name says that the file is gzipped."""
    return Path(path).suffix.lower() == ".gz"


def read_bytes(path: PathLike) -> bytes:
    """Return a file's contents, decompressed. Reading stops at the limit."""
    content = io.BytesIO()
    try:
        with gzip.open(path) if is_compressed(path) else open(path, "rb") as file:
            while content.tell() <= FILE_LIMIT and (piece := file.read(_PIECE)):
                content.write(piece)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise FormatError(f"{path} is damaged, or is not gzipped ({error}). Copy it again, or rename it.") from None
    except OSError as error:
        raise FormatError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    if content.tell() > FILE_LIMIT:
        raise LimitError(f"{path} holds more than {format_bytes(FILE_LIMIT)}, which is the limit for one file.")
    return content.getvalue()


def decode(content: bytes) -> str:
    """Return bytes as text, without any byte-order mark and with every line ending in a plain newline."""
    import charset_normalizer

    # Judging one character, with no threshold, turns off the scoring of how much the text looks like prose. That
    # scoring reads short, valid UTF-8 such as "°C" as cp1252.
    match = charset_normalizer.from_bytes(
        content,
        cp_isolation=["utf_8", "utf_16", "cp1252"],
        steps=1,
        chunk_size=1,
        threshold=math.inf,
        preemptive_behaviour=False,
    ).best()
    if match is None:
        raise FormatError("it is not text in UTF-8, UTF-16 or Windows-1252. Save the file as UTF-8.")
    return io.TextIOWrapper(io.BytesIO(content), "utf_8_sig" if match.encoding == "utf_8" else match.encoding).read()


def read_text(path: PathLike) -> str:
    """Return a file's text."""
    content = read_bytes(path)
    try:
        return decode(content)
    except FormatError as error:
        raise FormatError(f"{path}: {error}") from None
