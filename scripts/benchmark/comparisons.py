"""varmix beside its peers, on the same data and threads."""

import json
import os
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import ldcc_cases
import pandas as pd
import vbica_cases
from measure import ROOT, Bench, Figures, averaged, fastest

HEADER = ["Work", "Beside", "Times faster", "varmix", "Peer"]
SEEDS = range(3)
FORMATS = {
    "seconds": "{:.3g} s",
    "megabytes": "{:.0f} MB",
    "ari": "ARI {:.2f}",
    "snr_db": "SNR {:.1f} dB",
    "log_density": "log density {:.2f}",
    "cold_seconds": "from cold {:.2g} s",
    "gflops": "{:.0f} GFLOP/s",
    "product_gflops": "a product's {:.0f} GFLOP/s",
    "mean_distance": "mean distance {:.4g}",
}

Line = list[str]


def family(bench: Bench, name: str, *settings: str) -> list[Path]:
    """The data and truth of one of the shipped families. The trial's own fit is cut short."""
    brief = ["export=true", "model.restarts=1", "model.max_iterations=1", "model.max_clusters=1"]
    configuration = ROOT / "experiments" / "families" / f"{name}.toml"
    _, out = bench.command(configuration, *(f"--set={setting}" for setting in (*brief, *settings)))
    return [out / "data.npy", out / "truth.csv"]


def _line(work: str, beside: str, ours: Figures, theirs: Figures) -> Line:
    def text(figures: Figures) -> str:
        return ", ".join(
            form.format(figures[key]) for key, form in FORMATS.items() if key in figures
        )

    return [work, beside, f"{theirs['seconds'] / ours['seconds']:.1f}", text(ours), text(theirs)]


def _fit(bench: Bench, data: Path, truth: Path) -> Figures:
    figures, out = bench.command("vbica", "fit", data)
    rows = pd.read_csv(out / "rows.csv")
    sources = rows.filter(regex=r"^source_\d+$").to_numpy(float)
    return figures | vbica_cases.score(truth, rows["cluster"].to_numpy(), sources)


def _families(bench: Bench, name: str, beside: str, peer: Callable[..., Figures]) -> Line:
    cases = [family(bench, name, f"seed={seed}") for seed in SEEDS]
    ours = averaged([fastest(partial(_fit, bench, *case)) for case in cases])
    theirs = averaged([fastest(partial(bench.peer, peer, *case), budget=5) for case in cases])
    return _line(f"`{name}`, a whole default fit", beside, ours, theirs)


def _eeg(bench: Bench, flags: str, beside: str, peer: Callable[..., Figures]) -> Line:
    data = ROOT / os.environ.get("VARMIX_DATA", "data") / "eeg.npy"

    def fit() -> Figures:
        figures, out = bench.command("vbica", "fit", data, *flags.split())
        summary = json.loads((out / "summary.json").read_text())
        return figures | {"log_density": summary["mean_log_density"]}

    return _line(
        f"`eeg.npy`, `{flags}`", beside, fastest(fit), fastest(partial(bench.peer, peer, data))
    )


def _timed(
    bench: Bench,
    work: str,
    beside: str,
    example: str,
    peer: Callable[..., Figures],
    paths: list[Path],
) -> Line:
    ours = fastest(partial(bench.example, example, *paths))
    return _line(work, beside, ours, fastest(partial(bench.peer, peer, *paths)))


def lines(bench: Bench) -> Iterator[Line]:
    """The table's lines, as each is measured."""
    yield _families(bench, "five", "jamica, told the count", vbica_cases.amica_clusters)
    for name in ("five", "wide"):
        beside = "GaussianMixture by BIC, then Picard"
        yield _families(bench, name, beside, vbica_cases.mixture_then_picard)
    yield _eeg(bench, "--max-clusters 1 --restarts 1", "Picard", vbica_cases.picard_density)
    yield _eeg(
        bench,
        "--clusters 3 --restarts 1",
        "jamica, 3 models, 200 iterations",
        vbica_cases.amica_density,
    )

    clusters = ", ".join(["{ random_sources = 16 }"] * 4)
    settings = ["data.columns=32", "data.rows=25000", f"data.clusters=[{clusters}]"]
    iteration = "One iteration of GaussianMixture"
    yield _timed(
        bench,
        "One VB-ICA pass, 100,000 × 32, 4 clusters of 16 sources",
        iteration,
        "vbica_pass",
        vbica_cases.mixture_iteration,
        family(bench, "wide", *settings)[:1],
    )
    yield _timed(
        bench,
        "One LDCC pass, 16,000 × 784, K = 8",
        iteration,
        "ldcc_pass",
        ldcc_cases.sklearn_pass,
        ldcc_cases.make_pass(bench.folder),
    )
    yield _timed(
        bench,
        "Nearest 10 of a million tasks for 20,000 queries, by `kl`",
        "Blocked NumPy",
        "ldcc_nearest",
        ldcc_cases.numpy_nearest,
        ldcc_cases.make_nearest(bench.folder),
    )
