"""Public tables with known classes: default fits beside mclust and scikit-learn."""

import resource
import shutil
import subprocess
import sys
import tempfile
import warnings
from dataclasses import dataclass
from pathlib import Path
from statistics import mean, median

import numpy as np
import pandas as pd
from measure import Bench, Figures, Floats, Tables, cell, clock
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture

SCRIPT = Path(__file__).with_name("tables.R")
MOST_ROWS = 1000
#: These three of mclust's models can take many minutes. They are left out of a fit that is not
#: done after `MCLUST_SECONDS`, and the time lost is not counted.
SLOW_MODELS = ("EVE", "VVE", "VEE")
MCLUST_SECONDS = 60
#: The tables that were in view when varmix's defaults were chosen.
SEEN = {
    "ais",
    "cats",
    "crabs",
    "diabetes",
    "iris",
    "olitos",
    "penguins",
    "satellite",
    "thyroid",
    "wines",
}


@dataclass(frozen=True)
class Table:
    """A table's numbers and classes, and the three trials that are made of it."""

    rows: Floats
    labels: list[str]

    @classmethod
    def read(cls, path: Path) -> "Table":
        """The table, or a sample of its rows."""
        frame = pd.read_csv(path, dtype={"label": str})
        if len(frame) > MOST_ROWS:
            frame = frame.iloc[np.random.default_rng(0).permutation(len(frame))[:MOST_ROWS]]
        return cls(frame.drop(columns="label").to_numpy(float), list(frame["label"]))

    def split(self) -> list[Floats]:
        """70% and 30% of the rows, blurred within each column's step so that ties earn nothing."""
        rng = np.random.default_rng(0)
        steps = np.array([np.quantile(np.diff(np.unique(column)), 0.1) for column in self.rows.T])
        blurred = self.rows + steps * rng.uniform(-0.5, 0.5, self.rows.shape)
        return np.split(rng.permutation(blurred), [round(0.7 * len(blurred))])

    def with_gaps(self) -> Floats:
        """The rows without a tenth of their cells."""
        return np.where(np.random.default_rng(1).random(self.rows.shape) < 0.1, np.nan, self.rows)

    def fill_error(self, filled: Floats) -> float:
        """The root-mean-square error of those cells, in standard deviations of their columns."""
        errors = (filled - self.rows) / self.rows.std(0)
        return float(np.sqrt(np.mean(errors[np.isnan(self.with_gaps())] ** 2)))


def _varmix(bench: Bench, table: Table) -> Figures:
    figures, out = bench.once("vbica", "fit", bench.save("all", table.rows))
    figures["ari"] = adjusted_rand_score(table.labels, pd.read_csv(out / "rows.csv")["cluster"])
    train, test = table.split()
    _, out = bench.once("vbica", "fit", bench.save("train", train))
    _, out = bench.once("vbica", "apply", out / "model.npz", bench.save("test", test))
    figures["density"] = pd.read_csv(out / "rows.csv")["log_density"].mean()
    # The names keep a line for a row that is all gaps.
    gaps = pd.DataFrame(table.with_gaps()).add_prefix("x").rename(index="row {}".format)
    gaps.to_csv(bench.folder / "gaps.csv", index_label="name")
    _, out = bench.once("vbica", "fit", bench.folder / "gaps.csv")
    filled = pd.read_csv(out / "imputed.csv")[gaps.columns].to_numpy()
    return figures | {"fill": table.fill_error(filled)}


def _mclust(fitted: Floats, scored: Floats) -> list[str]:
    def limit() -> None:
        resource.setrlimit(resource.RLIMIT_CPU, (MCLUST_SECONDS, MCLUST_SECONDS))

    with tempfile.TemporaryDirectory() as folder:
        np.savetxt(Path(folder, "fitted"), fitted)
        np.savetxt(Path(folder, "scored"), scored)
        command = ["Rscript", str(SCRIPT), "fit", "fitted", "scored"]
        try:
            printed = subprocess.check_output(command, cwd=folder, text=True, preexec_fn=limit)
        except subprocess.CalledProcessError:
            printed = subprocess.check_output([*command, *SLOW_MODELS], cwd=folder, text=True)
    return printed.splitlines()


def mclust(path: Path) -> Figures:
    """mclust at its defaults: 14 models of 1 to 9 clusters, chosen by BIC."""
    table = Table.read(path)
    seconds, clusters, _ = _mclust(table.rows, table.rows)
    return {
        "seconds": float(seconds),
        "ari": adjusted_rand_score(table.labels, clusters.split()),
        "density": float(_mclust(*table.split())[2]),
    }


def scikit_learn(path: Path) -> Figures:
    """GaussianMixture by BIC, full or diagonal with 1 to 12 clusters, and IterativeImputer."""
    warnings.simplefilter("ignore")

    def best(rows: Floats) -> GaussianMixture:
        fits = [
            GaussianMixture(count, covariance_type=shape, random_state=0).fit(rows)
            for shape in ("full", "diag")
            for count in range(1, 13)
        ]
        return min(fits, key=lambda fit: fit.bic(rows))

    table, start = Table.read(path), clock()
    centre, scale = table.rows.mean(0), table.rows.std(0)
    rows = (table.rows - centre) / scale
    clusters, seconds = best(rows).predict(rows), clock() - start
    train, test = ((part - centre) / scale for part in table.split())
    filled = IterativeImputer(random_state=0).fit_transform((table.with_gaps() - centre) / scale)
    return {
        "seconds": seconds,
        "ari": adjusted_rand_score(table.labels, clusters),
        "density": best(train).score(test) - np.log(scale).sum(),
        "fill": table.fill_error(filled * scale + centre),
    }


def exported(bench: Bench) -> list[Path]:
    """The tables as CSV files, which R writes on first use."""
    folder = bench.cache / "tables"
    if not folder.exists():
        if not shutil.which("Rscript"):
            sys.exit("The public tables need R and some of its packages: see docs/benchmarks.md.")
        draft = Path(tempfile.mkdtemp(dir=bench.cache))
        subprocess.run(["Rscript", SCRIPT, "export", draft], check=True)
        draft.rename(folder)
    return sorted(folder.glob("*.csv"))


def _cells(runs: list[Figures], name: str, decimals: int, sign: int = 1) -> list[str]:
    """A figure of each tool that has it, with the best in bold."""
    values = [round(sign * run[name], decimals) for run in runs if name in run]
    cells = [cell(run, name, decimals) for run in runs if name in run]
    pairs = zip(cells, values, strict=True)
    return [f"**{text}**" if value == max(values) else text for text, value in pairs]


def measure(bench: Bench) -> Tables:
    """A table of the clusters, and one of the density and the gaps."""
    tools = ["varmix", "mclust", "scikit-learn"]
    times = [f"{tool}, seconds" for tool in tools]
    clusters = [["Table", "Rows", "Columns", "Classes", *(f"{t}, ARI" for t in tools), *times]]
    density = [["Table", *(f"{t}, density" for t in tools), *(f"{t}, error" for t in tools[::2])]]
    found: dict[str, list[Figures]] = {}
    for path in exported(bench):
        table, name = Table.read(path), f"`{path.stem}`" + ("" if path.stem in SEEN else " †")
        runs = [_varmix(bench, table), bench.peer(mclust, path), bench.peer(scikit_learn, path)]
        sizes = [f"{size:,}" for size in (*table.rows.shape, len(set(table.labels)))]
        clusters.append([name, *sizes, *_cells(runs, "ari", 2), *_cells(runs, "seconds", 2, -1)])
        density.append([name, *_cells(runs, "density", 2), *_cells(runs, "fill", 2, -1)])
        found[name] = runs

    unseen = [runs for name, runs in found.items() if "†" in name]
    for name, group in {"Mean": list(found.values()), "Mean of †": unseen}.items():
        means = [
            {key: mean(runs[tool][key] for runs in group) for key in group[0][tool]}
            for tool in range(len(tools))
        ]
        summary = [*_cells(means, "ari", 2), *_cells(means, "seconds", 2, -1)]
        clusters.append([name, "", "", "", *summary])
        density.append([name, "", "", "", *_cells(means, "fill", 2, -1)])
    leads = [
        {"lead": median(runs[0]["density"] - runs[tool]["density"] for runs in found.values())}
        for tool in (1, 2)
    ]
    density.append(["Median lead of varmix", "", *(cell(run, "lead", 2) for run in leads), "", ""])
    return {"public_clusters": clusters, "public_density": density}
