"""How often the 90% interval of a filled cell holds its true value, on the generated families."""

from pathlib import Path

import numpy as np
import pandas as pd
from measure import ROOT, Bench, Figures, Floats, Tables, averaged, cell

FAMILIES = ("five", "dimensions", "wide", "crossing")
SEEDS = 3
#: A twentieth draw lies between the least and the greatest of 19 nine times in ten.
DRAWS = 19
#: A Gaussian lies within this many standard deviations nine times in ten.
REACH = 1.645


def _covered(bench: Bench, family: str, seed: int) -> Figures:
    recipe = ROOT / "experiments" / "families" / f"{family}.toml"
    # Only the data of this run is used, so its own fit is cut short.
    brief = ["--set=export=true", "--set=model.restarts=1", "--set=model.clusters=1"]
    truth = np.load(bench.once(recipe, "--seed", seed, *brief)[1] / "data.npy")
    hidden = np.random.default_rng(seed).random(truth.shape) < 0.1
    # The names keep a line for a row that is all gaps.
    gaps = pd.DataFrame(np.where(hidden, np.nan, truth)).rename(index="row {}".format)
    gaps.add_prefix("x").to_csv(bench.folder / "gaps.csv", index_label="name")
    _, out = bench.once("vbica", "fit", bench.folder / "gaps.csv", "--draws", DRAWS)

    def filled(path: Path) -> Floats:
        return np.asarray(pd.read_csv(path, index_col="name").to_numpy()[hidden], float)

    errors = truth[hidden] - filled(out / "imputed.csv")
    draws = np.stack([filled(path) for path in (out / "draws").iterdir()]) - truth[hidden]
    return {
        "deviation": 100 * np.mean(np.abs(errors) < REACH * filled(out / "imputed_sd.csv")),
        "draws": 100 * np.mean((draws.min(axis=0) < 0) & (draws.max(axis=0) > 0)),
    }


def measure(bench: Bench) -> Tables:
    """A table of the shares that are covered."""
    table = [["Family", "By the standard deviation (%)", "By the draws (%)"]]
    for family in FAMILIES:
        found = averaged([_covered(bench, family, seed) for seed in range(SEEDS)])
        table.append([f"`{family}`", cell(found, "deviation", 1), cell(found, "draws", 1)])
    return {"intervals": table}
