"""varmix against itself: more threads, and more data."""

import shutil
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from comparisons import Line, family
from measure import ROOT, Bench, Figures, fastest

HEADER = ["Work", "From", "To", "Ratio of times"]


def _timed(bench: Bench, *arguments: object) -> Figures:
    def job() -> Figures:
        figures, out = bench.command(*arguments)
        shutil.rmtree(out)
        return figures

    return fastest(job)


def _line(work: str, first: tuple[str, Figures], second: tuple[str, Figures]) -> Line:
    cells = [
        f"{name}: {run['seconds']:.3g} s, {run['megabytes']:.0f} MB"
        for name, run in (first, second)
    ]
    times = first[1]["seconds"], second[1]["seconds"]
    return [work, *cells, f"{max(times) / min(times):.2f}"]


def _threads(bench: Bench, work: str, *arguments: object) -> Line:
    one, two = (_timed(replace(bench, threads=threads), *arguments) for threads in (1, 2))
    return _line(work, ("1 thread", one), ("2 threads", two))


def _pool(folder: Path) -> Path:
    """1,000 classes of 20 items in 32 features, each class with its own shares of 8 Gaussians."""
    rng = np.random.default_rng(0)
    shares = rng.dirichlet(np.full(8, 0.5), 1000)
    themes = np.concatenate([rng.choice(8, 20, p=row) for row in shares])
    features = rng.normal(size=(8, 32))[themes] + rng.normal(size=(len(themes), 32))
    path = folder / "pool.npz"
    arrays = {"features": features, "class": np.repeat(np.arange(1000), 20)}
    np.savez(path, allow_pickle=False, **arrays)
    return path


def lines(bench: Bench) -> Iterator[Line]:
    """The table's lines, as each is measured."""
    small, large = (family(bench, "wide", f"data.rows={rows}")[0] for rows in (25_000, 250_000))
    fits = [_timed(bench, "vbica", "fit", data) for data in (small, large)]
    yield _line("`vbica fit` on `wide`", ("100,000 rows", fits[0]), ("a million (160 MB)", fits[1]))
    yield _threads(bench, "The same, a million rows", "vbica", "fit", large)

    command = ["ldcc", "fit", _pool(bench.folder), "--set"]
    fits = [_timed(bench, *command, f"sample.count={tasks}") for tasks in (20_000, 200_000)]
    yield _line("`ldcc fit`, 32 features", ("20,000 tasks", fits[0]), ("200,000 tasks", fits[1]))
    yield _threads(bench, "The same, 200,000 tasks", *command, "sample.count=200000")

    five = ROOT / "experiments" / "families" / "five.toml"
    yield _threads(bench, "A sweep of 40 runs of `five`", five, "--set=sweep.repeats=40")
