"""Runs the shipped configurations into results/, and reads their numbers back."""

import csv
import os
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BINARY = ROOT / os.environ.get("CARGO_TARGET_DIR", "target") / "debug" / "experiments"
RESULTS = ROOT / "results"

Row = dict[str, str]
Table = list[list[str]]
#: Makes tables by the name of their mark in a page, each with a note that states its seeds.
Maker = Callable[[], dict[str, tuple[Table, str]]]


def run(name: str, configuration: str, *settings: str) -> Path:
    """Runs a file of experiments/ into results/NAME."""
    print(f"== {name}", flush=True)
    flags = [f"--set={setting}" for setting in settings]
    command = [str(BINARY), f"experiments/{configuration}.toml", f"--out=results/{name}", *flags]
    subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.DEVNULL)
    return RESULTS / name


def keep(folder: Path, *files: str) -> None:
    """Copies files of a run to results/paper/, which git keeps."""
    (RESULTS / "paper").mkdir(parents=True, exist_ok=True)
    for file in files:
        shutil.copyfile(folder / file, RESULTS / "paper" / f"{folder.name}_{Path(file).name}")


def read(path: Path) -> list[Row]:
    """The rows of a CSV file."""
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def summary(folder: Path) -> list[Row]:
    """A sweep's means and intervals."""
    return read(folder / "summary.csv")


def seeds(folder: Path) -> str:
    """The note under a table of this sweep."""
    count = len(read(folder / "runs.csv")) // len(summary(folder))
    return f"Means over {count} seeds."


def spread(row: Row, figure: str, decimals: int) -> str:
    """A figure's mean ± its 95% interval; the mean alone if every seed agrees."""
    mean, high = float(row[f"{figure}_mean"]), float(row[f"{figure}_high"])
    margin = f" ± {high - mean:.{decimals}f}" if high > mean else ""
    return f"{mean:.{decimals}f}{margin}".replace("-", "−")
