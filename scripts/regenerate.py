#!/usr/bin/env python3
"""Runs the shipped experiments and sweeps into results/, copies the files that git keeps to
results/paper/, and rewrites the tables of the results pages in docs/.

    scripts/regenerate.py                        everything
    scripts/regenerate.py ldcc vbica.families    one model's results, and one part of the other's

It needs the real data (scripts/fetch_data.py). Sweeps resume, so a second run is quicker.
"""

import argparse
import subprocess

import ldcc_tables
import vbica_tables
from marked_tables import rewrite
from runs import ROOT

MODELS = {"vbica": vbica_tables, "ldcc": ldcc_tables}
PARTS = {
    f"{model}.{name}": (tables.PAGE, maker)
    for model, tables in MODELS.items()
    for name, maker in tables.MAKERS.items()
}


def main() -> None:
    """Builds, runs and writes."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join([*MODELS, *PARTS]))
    parser.add_argument("--no-build", action="store_true", help="use the binary as it is")
    options = parser.parse_args()
    asked = set(options.parts or MODELS)
    if unknown := asked - {*MODELS, *PARTS}:
        parser.error(f"there is no part {min(unknown)!r}; choose from {', '.join(PARTS)}")
    if not options.no_build:
        subprocess.run(["cargo", "build", "--quiet"], cwd=ROOT, check=True)
    for part, (page, maker) in PARTS.items():
        if asked & {part, part.partition(".")[0]}:
            for name, (table, note) in maker().items():
                rewrite(page, name, table, note)


if __name__ == "__main__":
    main()
