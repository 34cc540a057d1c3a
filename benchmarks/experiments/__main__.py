"""Compare the library's routes with Adam and L-BFGS, and test a compromise on held-out cases."""

import argparse
import time
from pathlib import Path

from benchmarks.experiments.sections import SECTIONS, run_section, warm_up


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.experiments", description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"any of {', '.join(SECTIONS)}; by default all")
    parser.add_argument("--images", type=Path, default=Path("docs/images"), help="the folder for the plots")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.sections if name not in SECTIONS]:
        parser.error(f"there is no section {unknown[0]!r}. Choose from {', '.join(SECTIONS)}.")
    warm_up()
    for name in arguments.sections or SECTIONS:
        run_section(name, arguments.images)
    print(f"\nThe experiments took {time.process_time():.0f} CPU seconds.")


if __name__ == "__main__":
    main()
