"""Measures varmix beside its peers, and rewrites the tables of the manual."""

import argparse
import platform
import re
import tempfile
from importlib.metadata import version
from pathlib import Path

import diagnosis
import imputation
import intervals
import labels
import mixed_tables
import passes
import public_tables
import recordings
import scaling
import shapes
import states
import synthetic
from marked_tables import markdown, rewrite
from measure import ROOT, Bench

# Each benchmark, its page (None only prints its table), and the packages of its peers.
BENCHMARKS = {
    "tables": (public_tables.measure, "benchmarks", ["scikit-learn"]),
    "labels": (labels.measure, "benchmarks", ["scikit-learn"]),
    "mixed": (mixed_tables.measure, "benchmarks", ["stepmix", "scikit-learn"]),
    "imputation": (imputation.measure, "benchmarks", []),
    "intervals": (intervals.measure, "benchmarks", []),
    "diagnosis": (diagnosis.measure, "results", ["scikit-learn"]),
    "synthetic": (synthetic.measure, "benchmarks", ["scikit-learn", "python-picard", "jamica"]),
    "recordings": (recordings.measure, "benchmarks", ["python-picard"]),
    "states": (states.measure, "benchmarks", ["scikit-learn"]),
    "recording_clusters": (recordings.measure_clusters, None, ["jamica", "jax"]),
    "shapes": (shapes.measure, "benchmarks", []),
    "passes": (passes.measure, None, ["numpy", "scikit-learn"]),
    "rows": (scaling.measure_rows, "benchmarks", []),
    "scaling": (scaling.measure, None, []),
}


def processor() -> str:
    """The processor's name and widest vector instructions, where the system says."""
    information = Path("/proc/cpuinfo")
    text = information.read_text() if information.exists() else ""
    name = re.search(r"model name\s*: (.*)", text)
    widest = [label for flag, label in (("avx512f", "AVX-512"), ("avx2", "AVX2")) if flag in text]
    return " with ".join([name[1] if name else platform.machine(), *widest[:1]])


def main() -> None:
    """Measures the chosen benchmarks."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(BENCHMARKS))
    parser.add_argument("--threads", type=int, default=1, help="with more than 1, wall time")
    parser.add_argument(
        "--cache",
        type=Path,
        default=ROOT / "results" / "benchmark-cache",
        help="where the peers' figures are kept; delete it to measure them again",
    )
    options = parser.parse_args()
    if unknown := set(options.names) - set(BENCHMARKS):
        parser.error(f"there is no benchmark {min(unknown)!r}; choose from {', '.join(BENCHMARKS)}")
    options.cache.mkdir(parents=True, exist_ok=True)
    for name in options.names or BENCHMARKS:
        measure, page, packages = BENCHMARKS[name]
        with tempfile.TemporaryDirectory() as folder:
            tables = measure(Bench(Path(folder), options.cache.resolve(), options.threads))
        threads = "one thread" if options.threads == 1 else f"{options.threads} threads"
        note = f"Measured on {processor()}" + ("" if name == "scaling" else f", on {threads}")
        if packages:
            note += ", beside " + ", ".join(f"{package} {version(package)}" for package in packages)
        for mark, table in tables.items():
            print(*markdown(table), "", sep="\n", flush=True)
            if page:
                rewrite(ROOT / "docs" / f"{page}.md", mark, table, f"{note}.")


if __name__ == "__main__":
    main()
