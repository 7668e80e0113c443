"""Inputs and peers for the two LDCC benchmarks.

Each `make_*` function writes .npy files and returns their paths, which are the arguments of the
Rust example of the same name and of the peer. Both report a dictionary with `seconds` and a figure
of quality.
"""

import warnings
from pathlib import Path

import numpy as np
from measure import Floats, clock
from numpy.typing import NDArray
from scipy.special import digamma, gammaln
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture

IMAGE_THEMES = 8
TASK_THEMES = 4
SHOTS = 16
FLOOR = 0.01  # as in the ldcc_pass example
NEIGHBOURS = 10


def make_pass(folder: Path, items: int = 16_000, features: int = 784) -> list[Path]:
    """Classes of 16 distinct items, each class with its own shares of 8 correlated Gaussians."""
    rng = np.random.default_rng(0)
    shares = rng.dirichlet(np.full(IMAGE_THEMES, 0.5), items // SHOTS)
    themes = np.concatenate([rng.choice(IMAGE_THEMES, SHOTS, p=row) for row in shares])
    data = 0.3 * rng.normal(size=(len(themes), features))
    for theme in range(IMAGE_THEMES):
        rows = np.flatnonzero(themes == theme)
        factors = rng.normal(size=(len(rows), 32)) @ rng.normal(size=(32, features))
        data[rows] += 0.1 * factors + 0.3 * rng.normal(size=features)
    path = folder / "ldcc_items.npy"
    np.save(path, data)
    return [path]


def sklearn_pass(items: Path) -> dict[str, float]:
    """One EM iteration of GaussianMixture with full covariances.

    `fit` always ends with an extra E-step, so an iteration is timed as the difference between fits
    of three iterations and of one. `bound_per_item` is the mixture's mean log density.
    """
    data = np.load(items)
    mixture = GaussianMixture(IMAGE_THEMES, reg_covar=FLOOR, tol=0, warm_start=True, random_state=0)

    def fit(iterations: int) -> float:
        start = clock()
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            mixture.set_params(max_iter=iterations).fit(data)
        return clock() - start

    fit(1)
    seconds = (fit(3) - fit(1)) / 2
    return {"seconds": seconds, "bound_per_item": float(mixture.lower_bound_)}


def make_nearest(folder: Path, queries: int = 20_000, pool: int = 1_000_000) -> list[Path]:
    """λ of tasks of 5 to 10 classes under δ = 0.5."""
    rng = np.random.default_rng(0)
    paths = [folder / "ldcc_queries.npy", folder / "ldcc_pool.npy"]
    for path, count in zip(paths, (queries, pool), strict=True):
        shares = rng.dirichlet(np.full(TASK_THEMES, 0.5), count)
        np.save(path, 0.5 + rng.integers(5, 11, (count, 1)) * shares)
    return paths


def _ln_beta(concentrations: Floats) -> Floats:
    return np.asarray(gammaln(concentrations).sum(1) - gammaln(concentrations.sum(1)))


def _nearest_in_blocks(left: Floats, right: Floats) -> tuple[Floats, NDArray[np.intp]]:
    """The smallest entries of each row of left @ right, and their columns.

    Blocks stay in cache, and only rows whose minimum beats their worst neighbour are partitioned,
    which is several times faster than partitioning every block.
    """
    width = 1024
    best = np.full((len(left), NEIGHBOURS), np.inf)
    columns = np.zeros(best.shape, dtype=np.intp)
    worst = best.max(1)
    for start in range(0, right.shape[1], width):
        block = left @ right[:, start : start + width]
        rows = np.flatnonzero(block.min(1) < worst)
        if len(rows) == 0:
            continue
        joined = np.hstack([best[rows], block[rows]])
        kept = np.argpartition(joined, NEIGHBOURS - 1, axis=1)[:, :NEIGHBOURS]
        earlier = np.take_along_axis(columns[rows], np.minimum(kept, NEIGHBOURS - 1), axis=1)
        columns[rows] = np.where(kept < NEIGHBOURS, earlier, start + kept - NEIGHBOURS)
        best[rows] = np.take_along_axis(joined, kept, axis=1)
        worst[rows] = best[rows].max(1)
    return best, columns


def numpy_nearest(queries: Path, pool: Path) -> dict[str, float]:
    """Each query's 10 nearest tasks by KL[Dir(query) ‖ Dir(task)], as blocked matrix products."""
    asked, stored = np.load(queries), np.load(pool)
    start = clock()
    ln_shares = digamma(asked) - digamma(asked.sum(1, keepdims=True))
    offsets = (asked * ln_shares).sum(1) - _ln_beta(asked)
    left = np.column_stack([-ln_shares, np.ones(len(asked))])
    right = np.vstack([stored.T, _ln_beta(stored)])
    height = 128
    found = [_nearest_in_blocks(left[i : i + height], right) for i in range(0, len(left), height)]
    distances = np.vstack([best for best, _ in found]) + offsets[:, None]
    return {"seconds": clock() - start, "mean_distance": float(distances.mean())}
