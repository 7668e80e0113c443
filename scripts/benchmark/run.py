"""Measures varmix beside its peers and rewrites the tables in docs/benchmarks.md."""

import argparse
import os
import platform
import re
import tempfile
from importlib.metadata import version
from pathlib import Path

import comparisons
import scaling
from measure import ROOT, Bench

PAGE = ROOT / "docs" / "benchmarks.md"
TABLES = {
    "peers": (comparisons.HEADER, comparisons.lines),
    "scaling": (scaling.HEADER, scaling.lines),
}
PACKAGES = ("numpy", "scikit-learn", "python-picard", "jamica", "jax")


def processor() -> str:
    """The processor's name and widest vector instructions, where the system says."""
    information = Path("/proc/cpuinfo")
    text = information.read_text() if information.exists() else ""
    name = re.search(r"model name\s*: (.*)", text)
    widest = [label for flag, label in (("avx512f", "AVX-512"), ("avx2", "AVX2")) if flag in text]
    return ", ".join([name[1] if name else platform.machine(), *widest[:1]])


def main() -> None:
    """Measures the chosen tables."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=TABLES, help="measure one table")
    parser.add_argument("--threads", type=int, default=os.cpu_count() or 1)
    options = parser.parse_args()
    for name in [options.only] if options.only else TABLES:
        header, lines = TABLES[name]
        table = [f"| {' | '.join(line)} |" for line in (header, ["---"] * len(header))]
        with tempfile.TemporaryDirectory() as folder:
            for line in lines(Bench(Path(folder), options.threads)):
                table.append(f"| {' | '.join(line)} |")
                print(table[-1], flush=True)
        setting = f"Measured on {options.threads} threads of: {processor()}."
        if name == "peers":
            setting += (
                f" Peers: {', '.join(f'{package} {version(package)}' for package in PACKAGES)}."
            )
        before, rest = PAGE.read_text().split(f"<!-- {name} -->\n")
        after = rest[rest.index("<!-- end -->") :]
        PAGE.write_text("\n".join([f"{before}<!-- {name} -->", *table, "", setting, after]))


if __name__ == "__main__":
    main()
