"""What the benchmarks share: a clock, and tables in Markdown."""

import time


def timed(work, *arguments):
    """Return the result and the CPU seconds."""
    start = time.process_time()
    return work(*arguments), time.process_time() - start


def table(title, *header):
    print(f"\n{title}\n")
    row(*header)
    print("|---" * len(header) + "|")


def row(*cells):
    texts = [(f"{c:,.0f}" if c >= 100 else f"{c:.3g}") if isinstance(c, float) else str(c) for c in cells]
    print("| " + " | ".join(texts) + " |", flush=True)
