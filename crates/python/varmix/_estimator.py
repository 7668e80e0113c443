"""What the two estimators share: threads, options, fitted state and files."""

import os
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from numbers import Integral
from pathlib import Path
from typing import Any, ClassVar, Generic, Self, TypeVar
from uuid import uuid4

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted

from varmix._native import IcaFit, LdccFit, Work
from varmix._settings import FilePath, Floats, Seed, assignments

Core = TypeVar("Core", IcaFit, LdccFit)

MOST_THREADS = 1024


class Estimator(BaseEstimator, Generic[Core]):  # type: ignore[misc]
    """A scikit-learn estimator around a fit of the Rust core."""

    _core_type: type[Core]
    #: The key of the command's `[model]` table for each parameter.
    _keys: ClassVar[Mapping[str, str]]

    options: Mapping[str, Any] | None
    random_state: Seed
    n_jobs: int | None
    verbose: int

    n_features_in_: int
    lower_bound_: float
    lower_bounds_: Floats
    converged_: bool | None
    n_iter_: int
    notes_: list[str]

    def save(self, path: FilePath) -> None:
        """Write the model as the command line's `model.npz`, whole or not at all."""
        contents, path = self._fitted().model_bytes(), Path(path)
        partial = path.with_name(f".{uuid4().hex}.partial")
        try:
            partial.write_bytes(contents)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)

    @classmethod
    def load(cls, path: FilePath) -> Self:
        """Open a `model.npz` written by `save` or by the command line.

        The file holds the model alone: the estimator has default parameters, and the attributes
        that tell how the fit went are empty.
        """
        estimator = cls()
        try:
            estimator._adopt(estimator._core_type.load(Path(path).read_bytes()))
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from None
        estimator.converged_ = None
        return estimator

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_core")

    def _fitted(self) -> Core:
        check_is_fitted(self)
        return self._core

    def _adopt(self, core: Core) -> None:
        self._core: Core = core
        self.__dict__.update(core.attributes())
        self.__dict__.pop("feature_names_in_", None)
        # The command numbers the columns of a file that does not name them.
        names = core.column_names()
        if not all(name.removeprefix("column_").isdigit() and "_" in name for name in names):
            self.feature_names_in_ = np.array(names, dtype=object)

    def _names(self) -> list[str]:
        return list(getattr(self, "feature_names_in_", []))

    def _refine(self, measure: Callable[[bytes], bytes]) -> None:
        """Continue the fit from `measure`, which gives the data's statistics under a model."""
        with self._options() as options:
            core, bounds = self._fitted().refine(options, measure)
        self._adopt(core)
        self.lower_bounds_ = np.array(bounds)
        self.lower_bound_, self.n_iter_ = bounds[-1], len(bounds)
        self._warn_unless_converged()

    def _warn_unless_converged(self) -> None:
        if self.converged_ is False:
            message = "the fit reached its iteration limit; raise `max_iter` or `tol`"
            warnings.warn(message, ConvergenceWarning, stacklevel=3)

    def _work(self) -> Work:
        jobs = -1 if self.n_jobs is None else self.n_jobs
        if not isinstance(jobs, Integral) or jobs == 0 or jobs > MOST_THREADS:
            raise ValueError(
                f"`n_jobs` must be None, negative or 1 to {MOST_THREADS}, not {jobs!r}"
            )
        if jobs < -1:
            jobs = max(1, (os.cpu_count() or 1) + 1 + jobs)
        return Work(max(0, int(jobs)), bool(self.verbose))

    @contextmanager
    def _options(self) -> Iterator[list[str]]:
        """The core's options. Its complaints about them get the parameters' names."""
        if not isinstance(self.options, Mapping | None):
            raise ValueError(f"`options` must be a dict or None, not {self.options!r}")
        given = {key: getattr(self, name) for name, key in self._keys.items()}
        try:
            yield assignments(self.options or {}) + assignments(given)
        except ValueError as error:
            message = str(error)
            if not message.startswith("unknown key"):
                for name, key in self._keys.items():
                    message = message.replace(f"`{key}`", f"`{name}`")
            error.args = (message,)
            raise
