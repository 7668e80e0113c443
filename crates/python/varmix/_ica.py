"""Mixtures of independent component analysers."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import DensityMixin, TransformerMixin
from sklearn.utils import check_array
from sklearn.utils.validation import _check_feature_names_in, validate_data

from varmix._estimator import Estimator
from varmix._figure import Figure
from varmix._native import IcaFit
from varmix._settings import FilePath, Floats, Indices, Seed, aligned, seed_from, whole_number

#: 8 GiB. Running out of memory in the core would end the interpreter.
MOST_SAMPLED_CELLS = 2**30


class ICAMixture(TransformerMixin, DensityMixin, Estimator[IcaFit]):  # type: ignore[misc]
    """Clusters of rows, each a linear mixture of independent sources (VB-ICA).

    The fit chooses the number of clusters and of sources. NaN marks a missing cell, which is
    integrated out. A parameter left at None takes the command line's default.

    Parameters
    ----------
    n_clusters, n_sources : int, optional
        Exact counts of clusters, and of sources in each.
    max_clusters, max_sources : int, optional
        Caps on those counts.
    method : {"default", "paper"}, optional
        The dependable search, or the paper's recipe alone.
    n_init : int, optional
        Restarts, of which the best is kept.
    max_iter : int, optional
        The most steps in a restart.
    tol : float, optional
        A fit has converged when a step gains less than this, in nats a cell.
    options : dict, optional
        Any other key of the command's `[model]` table, such as `{"tails": "gaussian"}`.
    random_state : int, RandomState or Generator, optional
        An integer gives the same numbers as `--seed`.
    n_jobs : int, optional
        Threads; by default one per core. Results do not depend on it.
    verbose : int, default=0
        Whether to show progress on a terminal.

    Attributes
    ----------
    n_clusters_ : int
    n_sources_ : array of shape (n_clusters_,)
        Clusters come largest first, and their sources strongest first.
    weights_ : array of shape (n_clusters_,)
    centres_, noise_ : arrays of shape (n_clusters_, n_features)
        Each cluster's mean, and the standard deviation of its noise.
    mixing_ : list of arrays of shape (n_features, n_sources_[c])
        For sources of unit variance.
    unmixing_ : list of arrays of shape (n_sources_[c], n_features)
    near_gaussian_ : list of boolean arrays
        The sources that are too close to Gaussian to be identified.
    stability_ : array of shape (n_clusters_,)
        How well the other restarts found each cluster, from 0 to 1. Empty without any.
    lower_bound_, lower_bounds_ : float, array
        The bound on the log evidence of all the rows, in nats: at the end, and at each step.
    converged_, n_iter_ : bool, int
    notes_ : list of str
        What to know before trusting the fit, such as a cap that was reached.
    """

    _core_type = IcaFit
    _keys: ClassVar[Mapping[str, str]] = {
        "n_clusters": "clusters",
        "n_sources": "sources",
        "max_clusters": "max_clusters",
        "max_sources": "max_sources",
        "method": "method",
        "n_init": "restarts",
        "max_iter": "max_iterations",
        "tol": "tolerance",
    }

    n_clusters_: int
    n_sources_: Indices
    weights_: Floats
    centres_: Floats
    noise_: Floats
    mixing_: list[Floats]
    unmixing_: list[Floats]
    near_gaussian_: list[NDArray[np.bool_]]
    stability_: Floats

    def __init__(
        self,
        n_clusters: int | None = None,
        n_sources: int | None = None,
        *,
        max_clusters: int | None = None,
        max_sources: int | None = None,
        method: str | None = None,
        n_init: int | None = None,
        max_iter: int | None = None,
        tol: float | None = None,
        options: Mapping[str, Any] | None = None,
        random_state: Seed = None,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.n_clusters = n_clusters
        self.n_sources = n_sources
        self.max_clusters = max_clusters
        self.max_sources = max_sources
        self.method = method
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.options = options
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        """Fit the rows of `X`. Weight 2 is as if a row were repeated, and 0 as if it were dropped."""
        self._search(X, sample_weight)
        self._warn_unless_converged()
        return self

    def refine(self, X: ArrayLike, *, sample_weight: ArrayLike | None = None) -> Self:
        """Continue the fit on the rows of `X`, keeping its counts of clusters and sources."""
        rows, work = self._rows(X), self._work()
        weights = as_weights(sample_weight, len(rows))
        self._refine(lambda model: IcaFit.load(model).statistics(work, rows, weights))
        return self

    def fit_predict(
        self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None
    ) -> Indices:
        """Fit, and return each row's most probable cluster."""
        return self.fit(X, y, sample_weight).predict(X)

    def predict(self, X: ArrayLike) -> Indices:
        """Each row's most probable cluster."""
        return self._apply(X)[0]

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Each row's probability of each cluster."""
        return self._apply(X)[1]

    def score_samples(self, X: ArrayLike) -> Floats:
        """The log density of each row's observed cells."""
        return self._apply(X)[2]

    def score(
        self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None
    ) -> float:
        """The mean log density of the rows."""
        densities = self.score_samples(X)
        return float(np.average(densities, weights=as_weights(sample_weight, len(densities))))

    def transform(self, X: ArrayLike) -> Floats:
        """Each row's sources in its own cluster, and which cluster that is.

        The first `max(n_sources_)` columns hold the sources, with 0 past the cluster's count. One
        column for each cluster follows, holding 1 for the row's own; a model of one cluster with
        sources has none.
        """
        cluster, _, _, sources = self._apply(X)
        return np.hstack(
            [np.nan_to_num(sources), cluster[:, None] == np.arange(self._n_indicators())]
        )

    def inverse_transform(self, X: ArrayLike) -> Floats:
        """Rows without their noise, from what `transform` gave. Set a source to 0 to remove it."""
        width = len(self.get_feature_names_out())
        coded = check_array(X, dtype=np.float64)
        if coded.shape[1] != width:
            raise ValueError(f"X has {coded.shape[1]} columns, but `transform` gives {width}")
        cluster = np.zeros(len(coded), dtype=np.intp)
        if self.n_clusters_ > 1:
            cluster = coded[:, -self.n_clusters_ :].argmax(axis=1)
        rows: Floats = self.centres_[cluster]
        for c, mixing in enumerate(self.mixing_):
            rows[cluster == c] += coded[cluster == c, : mixing.shape[1]] @ mixing.T
        return rows

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> NDArray[np.object_]:
        """The names of the columns of `transform`: `source_0`…, then `cluster_0`…."""
        self._fitted()
        _check_feature_names_in(self, input_features)
        sources = [f"source_{m}" for m in range(self.n_sources_.max())]
        return np.array(
            sources + [f"cluster_{c}" for c in range(self._n_indicators())], dtype=object
        )

    def impute(self, X: ArrayLike) -> Floats:
        """A copy of `X` as an array, with each gap replaced by its expected value."""
        return self._fitted().impute(self._work(), self._rows(X))

    def sample(self, n_samples: int = 1) -> tuple[Floats, Indices]:
        """Rows drawn from the model by `random_state`, and the cluster of each."""
        core = self._fitted()
        count = whole_number("n_samples", n_samples, most=MOST_SAMPLED_CELLS // self.n_features_in_)
        return core.sample(count, seed_from(self.random_state))

    def figures(self, X: ArrayLike) -> dict[str, Figure]:
        """The report's figures for the rows of `X`, by name."""
        drawn = self._fitted().figures(self._work(), self._rows(X))
        return {name: Figure(svg, png) for name, svg, png in drawn}

    def write_report(self, folder: FilePath, X: ArrayLike) -> Path:
        """Write `report.html` and `figures/` for the rows of `X`, and return the page's path."""
        self._fitted().write_report(self._work(), self._rows(X), folder)
        return Path(folder, "report.html")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _search(self, X: ArrayLike, sample_weight: ArrayLike | None) -> None:
        # A blank estimator takes the columns' names, so that a refused fit leaves this one whole.
        blank = ICAMixture()
        rows = blank._rows(X, reset=True)
        weights, seed = as_weights(sample_weight, len(rows)), seed_from(self.random_state)
        if weights is not None and not weights.any():
            raise ValueError("every sample weight is zero, so there are no rows to fit")
        with self._options() as options:
            self._adopt(IcaFit.fit(self._work(), rows, weights, blank._names(), options, seed))
        self.__dict__.update(
            {name: value for name, value in vars(blank).items() if name.endswith("_")}
        )

    def _rows(self, X: ArrayLike, reset: bool = False) -> Floats:
        if not reset:
            self._fitted()
        # The core names the row and column of an infinite cell.
        rows = validate_data(
            self,
            X,
            reset=reset,
            dtype=np.float64,
            ensure_all_finite=False,
            ensure_min_samples=2 if reset else 1,
        )
        return aligned(rows)

    def _apply(self, X: ArrayLike) -> tuple[Indices, Floats, Floats, Floats]:
        return self._fitted().apply(self._work(), self._rows(X))

    def _n_indicators(self) -> int:
        return 0 if self.n_clusters_ == 1 and self.n_sources_[0] > 0 else self.n_clusters_


def as_weights(sample_weight: ArrayLike | None, rows: int) -> Floats | None:
    """One weight for each row, or None."""
    if sample_weight is None:
        return None
    weights = aligned(sample_weight)
    if weights.shape != (rows,):
        raise ValueError(
            f"sample_weight has shape {weights.shape}; give one weight for each of {rows} rows"
        )
    return weights
