"""The default limits on memory and input, and how sizes are written in messages."""

MEMORY_LIMIT = 4 * 10**9  # bytes that one solve or query may plan to use
FILE_LIMIT = 256 * 10**6  # bytes in one input file, after decompression
NESTING_LIMIT = 32  # levels of nesting in a JSON, TOML or XML file


def format_bytes(count: float) -> str:
    """Write a number of bytes in the largest unit that keeps it at 1 or more."""
    for unit, size in (("TB", 1e12), ("GB", 1e9), ("MB", 1e6), ("kB", 1e3)):
        if count >= size:
            return f"{count / size:.3g} {unit}"
    return f"{count:.0f} bytes"
