"""Peers and scores for the VB-ICA benchmarks.

Each peer takes paths and returns a dictionary with `seconds`, which leaves out imports and
compilation, and its figures of quality.
"""

import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import stats
from scipy.optimize import linear_sum_assignment
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture

Floats = NDArray[np.float64]
Labels = NDArray[np.intp]


def score(truth: Path, labels: Labels, sources: Floats) -> dict[str, float]:
    """ARI, and the mean SNR of the true sources on the rows in their cluster's best match."""
    table = pd.read_csv(truth).to_numpy()
    clusters = table[:, 0].astype(int)
    ratios: list[float] = []
    for cluster in np.unique(clusters):
        rows = (clusters == cluster) & (labels == np.bincount(labels[clusters == cluster]).argmax())
        true, found = (
            stats.zscore(values[:, np.isfinite(values[0])])
            for values in (table[rows, 1:], sources[rows])
        )
        squares = (true.T @ found / rows.sum()) ** 2
        matched = np.zeros(len(squares))
        pairs = linear_sum_assignment(squares, maximize=True)
        matched[pairs[0]] = squares[pairs]
        ratios.extend(-10 * np.log10(1 - matched))
    return {"ari": float(adjusted_rand_score(clusters, labels)), "snr_db": float(np.mean(ratios))}


def mixture_then_picard(data: Path, truth: Path) -> dict[str, float]:
    """GaussianMixture by BIC over 1 to 15 clusters, then Picard on each cluster.

    Picard is given as many sources as hold 99% of the cluster's variance.
    """
    from picard import picard

    rows = np.load(data)
    warnings.simplefilter("ignore")
    start = time.perf_counter()
    fits = [GaussianMixture(count, random_state=0).fit(rows) for count in range(1, 16)]
    labels = min(fits, key=lambda fit: fit.bic(rows)).predict(rows)
    sources = np.full(rows.shape, np.nan)
    for cluster in np.unique(labels):
        own = rows[labels == cluster]
        if len(own) > rows.shape[1]:
            variances = np.linalg.eigvalsh(np.cov(own.T))[::-1]
            count = 1 + int(np.searchsorted(np.cumsum(variances), 0.99 * variances.sum()))
            found = picard(own.T, n_components=count, ortho=False, extended=True, random_state=0)
            sources[labels == cluster, :count] = found[2].T
    return {"seconds": time.perf_counter() - start, **score(truth, labels, sources)}


def picard_density(data: Path) -> dict[str, float]:
    """Extended, non-orthogonal Picard. Three Gaussians per source, untimed, give it a density."""
    from picard import picard

    rows = np.load(data).astype(float)
    start = time.perf_counter()
    whitening, unmixing, sources = picard(rows.T, ortho=False, extended=True, random_state=0)
    seconds = time.perf_counter() - start
    density = np.linalg.slogdet(unmixing @ whitening)[1]
    for source in sources[:, :, None]:
        density += (
            GaussianMixture(3, tol=1e-5, max_iter=500, random_state=0).fit(source).score(source)
        )
    return {"seconds": seconds, "log_density": float(density)}


def _amica(rows: Floats, models: int, iterations: int) -> tuple[float, Labels, float]:
    """Seconds, labels and mean log density of jamica, after a run that compiles it."""
    from jamica import Amica, AmicaConfig

    warnings.simplefilter("ignore")
    Amica(AmicaConfig(num_models=models, max_iter=3, newt_start=1), random_state=0).fit(rows.T)
    start = time.perf_counter()
    result = Amica(AmicaConfig(num_models=models, max_iter=iterations), random_state=0).fit(rows.T)
    seconds = time.perf_counter() - start
    # jamica reports the likelihood per cell.
    density = float(result.log_likelihood[-1]) * rows.shape[1]
    return seconds, np.asarray(result.model_posteriors_).argmax(0), density


def amica_clusters(data: Path, truth: Path) -> dict[str, float]:
    """Multi-model AMICA, told the number of clusters."""
    clusters = pd.read_csv(truth)["cluster"]
    seconds, labels, _ = _amica(np.load(data), len(np.unique(clusters)), 2000)
    return {"seconds": seconds, "ari": float(adjusted_rand_score(clusters, labels))}


def amica_density(data: Path) -> dict[str, float]:
    """AMICA with three models. Its default of 2,000 iterations would take half an hour."""
    seconds, _, density = _amica(np.load(data).astype(float), 3, 200)
    return {"seconds": seconds, "log_density": density}


def mixture_iteration(data: Path) -> dict[str, float]:
    """One EM iteration of GaussianMixture with 4 full covariances, as a difference of two fits."""
    rows = np.load(data)
    mixture = GaussianMixture(4, tol=0, warm_start=True, random_state=0)
    warnings.simplefilter("ignore", ConvergenceWarning)

    def fit(iterations: int) -> float:
        start = time.perf_counter()
        mixture.set_params(max_iter=iterations).fit(rows)
        return time.perf_counter() - start

    fit(1)
    return {"seconds": (fit(11) - fit(1)) / 10}
