#!/usr/bin/env python3
"""Set scikit-learn's density models beside a cross-validated VB-ICA run, on the same folds.

    scripts/held_out_baselines.py data/visual_fields.csv results/glaucoma

The folder comes from experiments/glaucoma.toml or from `vbica fit --folds`; the table must be plain
CSV without gaps or weights. Prints the mean held-out log density of a row, in nats, as Markdown.
Needs pandas and scikit-learn.
"""

from __future__ import annotations

import argparse
import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn import decomposition, mixture

Floats = NDArray[np.float64]
FACTORS = (1, 2, 4, 6, 8, 12, 16, 20)
COMPONENTS = (1, 2, 3, 4, 6, 8)
# Added to each variance, in the data's units. The first is scikit-learn's default.
RIDGES = (1e-6, 0.3, 1.0, 3.0)


def cross_validate(
    data: Floats, folds: Floats, build: Callable[[], Any]
) -> tuple[Floats, list[Any]]:
    """Each row's log density under the model fitted without its fold, and those models."""
    densities, models = np.empty(len(data)), []
    for fold in np.unique(folds):
        models.append(build().fit(data[folds != fold]))
        densities[folds == fold] = models[-1].score_samples(data[folds == fold])
    return densities, models


def baselines(data: Floats, folds: Floats) -> dict[str, Floats]:
    """Held-out log densities by method. "Best" picks on the held-out rows, which flatters it."""
    run = partial(cross_validate, data, folds)
    factors = {
        count: run(partial(decomposition.FactorAnalysis, count, random_state=0))[0]
        for count in FACTORS
        if count <= data.shape[1]
    }
    gaussians = partial(mixture.GaussianMixture, random_state=0)
    mixtures = {
        (count, shape, ridge): run(
            partial(gaussians, count, covariance_type=shape, reg_covar=ridge)
        )
        for count in COMPONENTS
        for shape in ("full", "tied", "diag")
        for ridge in RIDGES
    }
    by_bic = np.empty(len(data))
    usual = [found for (*_, ridge), found in mixtures.items() if ridge == RIDGES[0]]
    for index, fold in enumerate(np.unique(folds)):
        criteria = [models[index].bic(data[folds != fold]) for _, models in usual]
        by_bic[folds == fold] = usual[int(np.argmin(criteria))][0][folds == fold]
    best_factors = max(factors, key=lambda count: factors[count].mean())
    count, shape, ridge = max(mixtures, key=lambda key: mixtures[key][0].mean())
    best = f"best of {len(mixtures)} ({count} {shape}, ridge {ridge:g})"
    bayesian = partial(mixture.BayesianGaussianMixture, n_components=10, random_state=0)
    return {
        f"FactorAnalysis, best of {len(factors)} ({best_factors} factors)": factors[best_factors],
        "GaussianMixture, chosen by BIC": by_bic,
        "BayesianGaussianMixture": run(bayesian)[0],
        f"GaussianMixture, {best}": mixtures[count, shape, ridge][0],
    }


def main() -> None:
    """Print the table."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path, help="the table that was fitted")
    parser.add_argument("results", type=Path, help="the run's folder")
    options = parser.parse_args()
    try:
        columns = json.loads((options.results / "summary.json").read_text("utf-8"))["columns"]
        held_out = pd.read_csv(options.results / "held_out.csv")
        data = pd.read_csv(options.data)[columns].to_numpy(float)
    except (OSError, KeyError, ValueError) as error:
        parser.error(f"{error}; give a plain CSV file and the folder of a run with folds")
    if len(data) != len(held_out) or np.isnan(data).any():
        parser.error(f"{options.data} must have the run's {len(held_out)} rows, without gaps")
    folds = held_out["fold"].to_numpy(float)
    results = {"VB-ICA": held_out["log_density"].to_numpy(float), **baselines(data, folds)}
    print("| Model | Mean log density | Median | By fold |\n| --- | ---: | ---: | --- |")
    for name, values in results.items():
        by_fold = ", ".join(f"{values[folds == fold].mean():.1f}" for fold in np.unique(folds))
        print(f"| {name} | {values.mean():.1f} | {np.median(values):.1f} | {by_fold} |")


if __name__ == "__main__":
    main()
