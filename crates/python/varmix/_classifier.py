"""Mixtures whose clusters belong to classes."""

from collections.abc import Mapping
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import assert_all_finite, column_or_1d

from varmix._mixture import Mixture
from varmix._native import IcaFit
from varmix._rows import Classes, Rows, as_weights, is_unknown, one_each
from varmix._settings import Floats, Indices, Seed


class ICAMixtureClassifier(ClassifierMixin, Mixture):  # type: ignore[misc]
    """A classifier in which each class is one or more clusters of an `ICAMixture`.

    Rows may have gaps, both to fit and to predict. A label that is None, NaN, blank or masked is
    unknown, and its row still helps the fit.

    Parameters
    ----------
    new_classes : bool, optional
        Whether unlabelled rows may form clusters of no known class.
    unlabelled : optional
        Another label that means unknown, such as -1. With `new_classes`, `predict` gives it to the
        rows that are of no known class.

    The other parameters are those of `ICAMixture`, but for `n_clusters`: each class gets as many
    clusters as it needs. `options={"clusters": 5}` fixes their total.

    Attributes
    ----------
    classes_ : array of shape (n_classes,)
    cluster_classes_ : array of shape (n_clusters_,)
        Each cluster's place in `classes_`, or -1 for a cluster of no known class.

    The other attributes are those of `ICAMixture`.

    Examples
    --------
    >>> import numpy as np
    >>> from varmix import ICAMixtureClassifier
    >>> X = np.random.default_rng(0).exponential(size=(300, 3))
    >>> X[200:] += 10
    >>> y = np.full(300, None)
    >>> y[:5], y[-5:] = "low", "high"
    >>> classifier = ICAMixtureClassifier(random_state=0).fit(X, y)
    >>> classifier.predict([[1, 1, 1], [11, np.nan, 11]]).tolist()
    ['low', 'high']
    """

    _keys: ClassVar[Mapping[str, str]] = {**Mixture._keys, "new_classes": "new_classes"}

    classes_: NDArray[Any]
    cluster_classes_: Indices

    def __init__(
        self,
        *,
        n_sources: int | None = None,
        new_classes: bool | None = None,
        unlabelled: object = None,
        max_clusters: int | None = None,
        max_sources: int | None = None,
        method: str | None = None,
        n_init: int | None = None,
        max_iter: int | None = None,
        tol: float | None = None,
        sequence: bool | None = None,
        options: Mapping[str, Any] | None = None,
        random_state: Seed = None,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.n_sources = n_sources
        self.new_classes = new_classes
        self.unlabelled = unlabelled
        self.max_clusters = max_clusters
        self.max_sources = max_sources
        self.method = method
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.sequence = sequence
        self.options = options
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        stretches: ArrayLike | None = None,
    ) -> Self:
        """Fit the rows of `X`, of which `y` gives some or all classes.

        >>> ICAMixtureClassifier(random_state=0).fit(X, y).classes_.tolist()
        ['high', 'low']
        """
        known, labels = self._known(y)
        if not known.any():
            raise ValueError("Input y contains NaN, None or blanks alone; label at least one row")
        if labels.dtype.kind == "f":
            assert_all_finite(labels, input_name="y")
        check_classification_targets(labels)
        classes, found = np.unique(labels, return_inverse=True)
        of_row = np.full(len(known), -1, dtype=np.intp)
        of_row[known] = found

        def label(rows: Rows) -> Rows:
            one_each("y", of_row, len(rows.values))
            # A row of weight 0 is as if dropped, and the model has no class with only such rows.
            own = of_row if rows.weights is None else np.where(rows.weights > 0, of_row, -1)
            used = np.unique(own[own >= 0])
            own = np.where(own >= 0, np.searchsorted(used, own), -1)
            return rows._replace(labels=Classes("y", [str(name) for name in classes[used]], own))

        self._search(X, sample_weight, stretches, label)
        self._take_classes(classes)
        self._warn_unless_converged()
        return self

    def predict_proba(self, X: ArrayLike, *, stretches: ArrayLike | None = None) -> Floats:
        """Each row's probability of each of `classes_`.

        With `new_classes`, what is left of 1 is the probability of none of them.

        >>> classifier.predict_proba([[1, 1, 1]]).round(2).tolist()
        [[0.0, 1.0]]
        """
        found = self._apply(X, stretches).class_probabilities
        probabilities = np.zeros((len(found), len(self.classes_)))
        probabilities[:, self._places] = found
        return probabilities

    def predict(self, X: ArrayLike, *, stretches: ArrayLike | None = None) -> NDArray[Any]:
        """Each row's most probable class, or `unlabelled` if that is none of the known ones.

        >>> classifier.predict([[11, 11, 11]]).tolist()
        ['high']
        """
        probabilities = self.predict_proba(X, stretches=stretches)
        predicted: NDArray[Any] = self.classes_[probabilities.argmax(axis=1)]
        if (self.cluster_classes_ >= 0).all():
            return predicted
        marker: NDArray[Any] = np.asarray(self.unlabelled)
        if marker.dtype.kind != predicted.dtype.kind:
            marker, predicted = marker.astype(object), predicted.astype(object)
        is_new = probabilities.max(axis=1) < 1 - probabilities.sum(axis=1)
        return np.where(is_new, marker, predicted)

    def score(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        stretches: ArrayLike | None = None,
    ) -> float:
        """The share of the labelled rows that are given their own class.

        >>> classifier.score(X, y)
        1.0
        """
        predicted, (known, labels) = self.predict(X, stretches=stretches), self._known(y)
        if not one_each("y", known, len(predicted)).any():
            raise ValueError("y gives no row a class, so there is nothing to score")
        weights = as_weights(sample_weight, len(predicted))
        right = predicted[known] == labels
        return float(np.average(right, weights=None if weights is None else weights[known]))

    def _known(self, y: ArrayLike | None) -> tuple[NDArray[np.bool_], NDArray[Any]]:
        """Which rows have a label, and those labels."""
        if y is None:
            name = type(self).__name__
            raise ValueError(f"{name} requires y to be passed, but the target y is None")
        # Without this, NumPy would turn a NaN in a list of words into the word "nan".
        given = np.array(y, dtype=object) if isinstance(y, list | tuple) else y
        labels = column_or_1d(np.asarray(given), warn=True)
        known = ~is_unknown(given)
        if self.unlabelled is not None:
            known[known] = labels[known] != self.unlabelled
        labels = labels[known]
        if labels.dtype == object and not all(isinstance(label, str) for label in labels):
            labels = np.array(labels.tolist())
        return known, labels

    def _take_classes(self, classes: NDArray[Any]) -> None:
        names = [str(name) for name in classes]
        self.classes_ = classes
        self._places = [names.index(name) for name in self._core.classes()]
        places = [-1 if k is None else self._places[k] for k in self._core.cluster_classes()]
        self.cluster_classes_ = np.array(places, dtype=np.intp)

    def _extras(self) -> dict[str, Any]:
        extras, kind = super()._extras(), self.classes_.dtype
        if kind.kind in "biuf":
            return extras | {"classes": self.classes_.tolist(), "dtype": kind.name}
        return extras | {"classes": [str(name) for name in self.classes_]}

    def _restore(self, core: IcaFit, extras: dict[str, Any]) -> None:
        if not core.classes():
            raise ValueError("the model was fitted without labels; open it with `ICAMixture.load`")
        super()._restore(core, extras)
        self._take_classes(np.array(extras.get("classes", core.classes()), extras.get("dtype")))
