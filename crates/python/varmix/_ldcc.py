"""Latent Dirichlet co-clustering of classification tasks."""

import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar, Self

from numpy.typing import ArrayLike

from varmix._estimator import Estimator
from varmix._figure import Figure
from varmix._native import LdccFit
from varmix._settings import FilePath, Floats, Indices, Seed, seed_from, whole_number
from varmix._tasks import Packed, TasksLike, as_tasks


class LDCC(Estimator[LdccFit]):
    """Themes of classification tasks, and distances between tasks.

    Every method takes tasks as a list of (features, labels) pairs, as `Tasks`, as a data frame
    with `task` and `class` columns, or as a mapping with `features`, `task` and `class`. Those
    with the arguments `X, y, task` also take features, class labels and task labels. Tasks are
    numbered in the order in which they first appear.

    A parameter left at None takes the command line's default.

    Parameters
    ----------
    n_image_themes, n_task_themes : int, optional
        The paper's K and L.
    method : {"auto", "batch", "online", "paper"}, optional
    covariance_type : {"full", "diagonal"}, optional
    n_components : int, optional
        Model only this many principal components of the features.
    n_init : int, optional
        Starts to compare.
    max_iter, tol : int, float, optional
        The batch method's most iterations, and the gain in nats an item at which it stops.
    options : dict, optional
        Any other key of the command's `[model]` table, such as `{"tau0": 100}`.
    random_state : int, RandomState or Generator, optional
        An integer gives the same numbers as `--seed`.
    n_jobs : int, optional
        Threads; by default one per core. Results do not depend on it.
    verbose : int, default=0
        Whether to show progress on a terminal, and how `select` compared classes.

    Attributes
    ----------
    means_ : array of shape (K, D)
        D counts the principal components if there are any, and otherwise the features.
    covariances_ : array of shape (K, D, D), or (K, D) if diagonal
    alpha_ : array of shape (L, K)
    components_ : array of shape (D, n_features), or None
    floor_ : float
        The variance that was added to each covariance's diagonal.
    lower_bound_, lower_bounds_ : float, array
        The training bound of all the tasks, in nats: at the end, and as the fit went on.
    converged_, n_iter_ : bool or None, int
        Online methods make a fixed number of passes, and leave `converged_` None.
    notes_ : list of str
        What to know before trusting the fit.
    """

    _core_type = LdccFit
    _keys: ClassVar[Mapping[str, str]] = {
        "n_image_themes": "image_themes",
        "n_task_themes": "task_themes",
        "method": "method",
        "covariance_type": "covariance",
        "n_components": "components",
        "n_init": "restarts",
        "max_iter": "max_iterations",
        "tol": "tolerance",
    }

    means_: Floats
    covariances_: Floats
    alpha_: Floats
    components_: Floats | None
    floor_: float

    def __init__(
        self,
        n_image_themes: int | None = None,
        n_task_themes: int | None = None,
        *,
        method: str | None = None,
        covariance_type: str | None = None,
        n_components: int | None = None,
        n_init: int | None = None,
        max_iter: int | None = None,
        tol: float | None = None,
        options: Mapping[str, Any] | None = None,
        random_state: Seed = None,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.n_image_themes = n_image_themes
        self.n_task_themes = n_task_themes
        self.method = method
        self.covariance_type = covariance_type
        self.n_components = n_components
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.options = options
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(
        self, X: TasksLike | ArrayLike, y: ArrayLike | None = None, *, task: ArrayLike | None = None
    ) -> Self:
        """Learn the themes of some tasks."""
        self._search(as_tasks(X, y, task))
        self._warn_unless_converged()
        return self

    def partial_fit(
        self, X: TasksLike | ArrayLike, y: ArrayLike | None = None, *, task: ArrayLike | None = None
    ) -> Self:
        """Make one online pass over more tasks.

        The first call is a `fit`, which sets the floor and the principal components for good, so
        give it a fair sample.
        """
        if not self.__sklearn_is_fitted__():
            return self.fit(X, y, task=task)
        tasks = self._tasks(X, y, task)
        with self._options() as options:
            self._adopt(self._fitted().partial_fit(self._work(), tasks, options))
        return self

    def refine(
        self, X: TasksLike | ArrayLike, y: ArrayLike | None = None, *, task: ArrayLike | None = None
    ) -> Self:
        """Continue the fit by batch iterations on these tasks."""
        tasks, work = self._tasks(X, y, task), self._work()
        self._refine(lambda model: LdccFit.load(model).statistics(work, tasks))
        self._calibrate(tasks)
        return self

    def transform(
        self, X: TasksLike | ArrayLike, y: ArrayLike | None = None, *, task: ArrayLike | None = None
    ) -> Floats:
        """Each task's λ: the Dirichlet over its shares of the task themes, as tasks × L."""
        return self._fitted().embed(self._work(), self._tasks(X, y, task))

    def fit_transform(
        self, X: TasksLike | ArrayLike, y: ArrayLike | None = None, *, task: ArrayLike | None = None
    ) -> Floats:
        """Fit, and return each task's λ."""
        tasks = as_tasks(X, y, task)
        return self.fit(tasks).transform(tasks)

    def score(
        self, X: TasksLike | ArrayLike, y: ArrayLike | None = None, *, task: ArrayLike | None = None
    ) -> float:
        """The evidence bound of the tasks, in nats an item."""
        return self._fitted().score(self._work(), self._tasks(X, y, task))

    def distances(
        self, queries: TasksLike, pool: TasksLike, *, metric: str | None = None
    ) -> Floats:
        """Every distance, as queries × pool. `metric` is "moments", "kl" (the paper's) or "mean"."""
        return self._fitted().distances(self._work(), self._compare(queries, pool, metric))

    def nearest(
        self, queries: TasksLike, pool: TasksLike, count: int = 1, *, metric: str | None = None
    ) -> tuple[Floats, Indices]:
        """The distances to each query's `count` nearest tasks, and their positions in the pool."""
        sets = self._compare(queries, pool, metric)
        return self._fitted().nearest(self._work(), sets, whole_number("count", count))

    def select(
        self,
        targets: TasksLike,
        pool: TasksLike,
        count: int,
        *,
        metric: str | None = None,
        penalty: float | None = None,
    ) -> Indices:
        """The positions in the pool of `count` tasks to train on for `targets`, best first.

        Taking a class again is penalised; `penalty=0` gives the paper's rule, closest first. Classes
        are compared by label, or by their features where every task numbers its classes alike.
        """
        sets, count = self._compare(targets, pool, metric), whole_number("count", count)
        chosen, by_label = self._fitted().select(self._work(), sets, count, penalty)
        if self.verbose:
            print(
                "Classes were compared by",
                "label." if by_label else "their features.",
                file=sys.stderr,
            )
        return chosen

    def figures(self, tasks: TasksLike | None = None) -> dict[str, Figure]:
        """The report's figures by name, with those of `tasks` if any are given."""
        drawn = self._fitted().figures(self._work(), None if tasks is None else self._tasks(tasks))
        return {name: Figure(svg, png) for name, svg, png in drawn}

    def write_report(self, folder: FilePath, tasks: TasksLike | None = None) -> Path:
        """Write `report.html` and `figures/`, and return the page's path."""
        packed = None if tasks is None else self._tasks(tasks)
        self._fitted().write_report(self._work(), packed, folder)
        return Path(folder, "report.html")

    def _search(self, X: TasksLike) -> None:
        tasks, seed = as_tasks(X), seed_from(self.random_state)
        with self._options() as options:
            self._adopt(
                LdccFit.fit(self._work(), tasks._packed([]), tasks.feature_names, options, seed)
            )

    def _calibrate(self, tasks: Packed) -> None:
        self._core = self._fitted().calibrated(self._work(), tasks)

    def _tasks(
        self, X: TasksLike | ArrayLike, y: ArrayLike | None = None, task: ArrayLike | None = None
    ) -> Packed:
        return as_tasks(X, y, task)._packed(self._names())

    def _compare(
        self, first: TasksLike, second: TasksLike, metric: str | None
    ) -> tuple[Packed, Packed, str | None]:
        return self._tasks(first), self._tasks(second), metric
