"""What the two estimators share: threads, options, fitted state and files."""

import os
import threading
import warnings
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future, wait
from contextlib import contextmanager, suppress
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
Result = TypeVar("Result")

MOST_THREADS = 1024
#: Seconds between looks for Ctrl-C, which not every system's waits notice by themselves.
POLL = 0.05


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
        """Write the model as the command line's `model.npz`, whole or not at all.

        >>> model.save("model.npz")
        """
        contents, path = self._saved(), Path(path)
        partial = path.with_name(f".{uuid4().hex}.partial")
        try:
            partial.write_bytes(contents)
            partial.replace(path)
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(path)) from None
        finally:
            with suppress(OSError):
                partial.unlink()

    @classmethod
    def load(cls, path: FilePath) -> Self:
        """Open a `model.npz` written by `save` or by the command line.

        The file holds the model alone: the estimator has default parameters, and the attributes
        that tell how the fit went are empty.

        >>> model.save("model.npz")
        >>> ICAMixture.load("model.npz").n_clusters_
        2
        """
        estimator = cls()
        try:
            estimator._open(Path(path).read_bytes())
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from None
        estimator.converged_ = None
        return estimator

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_core")

    def _fitted(self) -> Core:
        check_is_fitted(self)
        return self._core

    def _saved(self) -> bytes:
        return self._fitted().model_bytes()

    def _open(self, contents: bytes) -> None:
        self._adopt(self._core_type.load(contents))

    def _adopt(self, core: Core) -> None:
        names, before = core.column_names(), getattr(self, "feature_names_in_", [])
        self._core: Core = core
        self.__dict__.update(core.attributes())
        self.__dict__.pop("feature_names_in_", None)
        if names and (names != numbered(len(names)) or names == list(before)):
            self.feature_names_in_ = np.array(names, dtype=object)

    def _names(self) -> list[str]:
        return list(getattr(self, "feature_names_in_", []))

    def _call(self, job: Callable[[Work], Result]) -> Result:
        """Do a long call of the core. Ctrl-C returns at once, and the core then stops by itself."""
        work = self._work()
        future: Future[Result] = Future()

        def run() -> None:
            try:
                future.set_result(job(work))
            except BaseException as error:  # noqa: BLE001 (the caller raises it)
                future.set_exception(error)

        try:
            threading.Thread(target=run, daemon=True).start()
            while not wait([future], POLL).done:
                pass
        finally:
            work.stop()
        return future.result()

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


def numbered(count: int) -> list[str]:
    """What the command calls the columns of a file that does not name them."""
    return [f"column_{n}" for n in range(count)]
