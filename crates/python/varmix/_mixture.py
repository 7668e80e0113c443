"""What the two VB-ICA estimators share: the search, filled gaps, reports and files."""

import io
import json
import zipfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, ClassVar, Literal, TypeVar, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils.validation import validate_data

from varmix._columns import ROW_NAMES, Columns, without_text
from varmix._estimator import Estimator, numbered
from varmix._figure import Figure
from varmix._native import IcaFit, Work
from varmix._rows import Inference, Rows, as_classes, as_stretches, as_weights, renumbered
from varmix._settings import FilePath, Floats, Indices, aligned, seed_from, unmasked, whole_number

Result = TypeVar("Result")

#: 8 GiB. Running out of memory in the core would end the interpreter.
MOST_DRAWN_CELLS = 2**30
#: The array of `model.npz` that holds, as JSON, what an estimator knows and its model does not.
EXTRAS = "python_estimator"


class Mixture(Estimator[IcaFit]):
    """A mixture of independent component analysers, with or without classes."""

    _core_type = IcaFit
    _keys: ClassVar[Mapping[str, str]] = {
        "n_sources": "sources",
        "max_clusters": "max_clusters",
        "max_sources": "max_sources",
        "method": "method",
        "n_init": "restarts",
        "max_iter": "max_iterations",
        "tol": "tolerance",
        "sequence": "sequence",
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
    source_stability_: list[Floats]
    alternatives_: list[dict[str, Any]]
    shape_: str
    density_is_exact_: bool
    transitions_: Floats | None

    _columns: Columns

    def score_samples(self, X: ArrayLike, *, stretches: ArrayLike | None = None) -> Floats:
        """The log density of each row's observed cells. It is low for an unusual row.

        >>> model.score_samples(X).shape
        (300,)
        """
        return self._apply(X, stretches).log_density

    def outlier_proba(self, X: ArrayLike, *, stretches: ArrayLike | None = None) -> Floats:
        """The probability that each row belongs to no cluster.

        It is 0 throughout unless the fitted rows had some that no cluster explains.

        >>> model.outlier_proba([[1, 1, 1]]).round().tolist()
        [0.0]
        """
        return self._apply(X, stretches).outlier

    @overload
    def impute(
        self, X: ArrayLike, *, return_std: Literal[False] = ..., stretches: ArrayLike | None = ...
    ) -> Floats: ...
    @overload
    def impute(
        self, X: ArrayLike, *, return_std: Literal[True], stretches: ArrayLike | None = ...
    ) -> tuple[Floats, Floats]: ...
    def impute(
        self, X: ArrayLike, *, return_std: bool = False, stretches: ArrayLike | None = None
    ) -> Floats | tuple[Floats, Floats]:
        """The numbers of `X` as an array, with each gap replaced by its expected value.

        With `return_std`, also each cell's standard deviation, which is 0 where it was observed.

        >>> filled, std = model.impute([[0.5, np.nan, 1.0]], return_std=True)
        >>> (std > 0).tolist()
        [[False, True, False]]
        """
        rows = self._rows(X, stretches)
        mean, deviation, _ = self._on(rows, lambda work, own: self._core.impute(work, own, 0, 0))
        filled = self._columns.filled(mean, rows.values)
        return (filled, self._columns.widened(deviation, filled * 0)) if return_std else filled

    def sample_imputations(
        self, X: ArrayLike, n_draws: int = 5, *, stretches: ArrayLike | None = None
    ) -> Floats:
        """Copies of the numbers of `X` with the gaps drawn by `random_state`.

        For multiple imputation, analyse each copy and pool the results.

        >>> model.sample_imputations([[0.5, np.nan, 1.0]], n_draws=20).shape
        (20, 1, 3)
        """
        rows, seed = self._rows(X, stretches), seed_from(self.random_state)
        count = whole_number("n_draws", n_draws, most=max(1, MOST_DRAWN_CELLS // rows.values.size))
        draws = self._on(rows, lambda work, own: self._core.impute(work, own, count, seed))[2]
        return self._columns.filled(np.stack(draws), rows.values)

    def figures(
        self, X: ArrayLike, *, compare: ArrayLike | None = None, stretches: ArrayLike | None = None
    ) -> dict[str, Figure]:
        """The report's figures for the rows of `X`, by name. `compare` gives classes to show too.

        >>> model.figures(X)["pairs"].save("pairs.png")
        """
        rows = self._shown(X, compare, stretches)
        return {name: Figure(svg, png) for name, svg, png in self._on(rows, self._core.figures)}

    def write_report(
        self,
        folder: FilePath,
        X: ArrayLike,
        *,
        compare: ArrayLike | None = None,
        stretches: ArrayLike | None = None,
    ) -> Path:
        """Write `report.html` and `figures/` for the rows of `X`, and return the page's path.

        `compare` gives each row's class, to show beside the clusters.

        >>> model.write_report("results", X, compare=y).name
        'report.html'
        """
        rows = self._shown(X, compare, stretches)
        self._on(rows, lambda work, own: self._core.write_report(work, own, folder))
        return Path(folder, "report.html")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _search(
        self,
        X: ArrayLike,
        sample_weight: ArrayLike | None,
        stretches: ArrayLike | None = None,
        label: Callable[[Rows], Rows] = lambda rows: rows,
    ) -> None:
        # A blank estimator takes the columns' names, so that a refused fit leaves this one whole.
        blank = type(self)()
        X, censored, text = without_text(unmasked(X), text=[ROW_NAMES])
        values = blank._numbers(X, reset=True)
        weights, seed = as_weights(sample_weight, len(values)), seed_from(self.random_state)
        if weights is not None and not weights.any():
            raise ValueError("every sample weight is zero, so there are no rows to fit")
        runs = as_stretches(stretches, len(values))
        rows = label(Rows(values, weights, stretches=runs, censored=censored))
        all_names = blank._names() or numbered(values.shape[1])
        columns = Columns.of(rows, all_names, text)
        names = [all_names[n] for n in columns.modelled if blank._names() or columns.idle]
        with self._options() as options, renumbered(columns=columns.modelled):
            options += [] if runs is None else ["sequence=true"]
            rows = columns.narrowed(rows)
            core = self._call(lambda work: IcaFit.fit(work, rows, names, options, seed))
        self._take(core, columns, blank._names())

    def _adopt(self, core: IcaFit) -> None:
        self._take(core, self._columns, self._names())

    def _take(self, core: IcaFit, columns: Columns, names: list[str]) -> None:
        """Become a fit, whose arrays get a place for every one of `columns`."""
        super()._adopt(core)
        self._columns, self.n_features_in_ = columns, columns.count
        self.__dict__.pop("feature_names_in_", None)
        if names:
            self.feature_names_in_ = np.array(names, dtype=object)
        self.centres_, self.noise_ = columns.widened(self.centres_), columns.widened(self.noise_, 0)
        self.mixing_ = [columns.widened(mixing.T, 0).T for mixing in self.mixing_]
        self.unmixing_ = [columns.widened(unmixing, 0) for unmixing in self.unmixing_]
        self.notes_ = columns.notes + self.notes_

    def _extras(self) -> dict[str, Any]:
        """What `load` needs beside the model to give back this estimator."""
        columns, names = self._columns, self._names()
        if not columns.idle and not columns.text and names != numbered(columns.count):
            return {}
        text = [name for name in columns.text if isinstance(name, str | int)]
        idle = list(columns.idle.items())
        return {"count": columns.count, "idle": idle, "text": text, "names": names}

    def _saved(self) -> bytes:
        file, extras = io.BytesIO(super()._saved()), self._extras()
        if extras:
            entry = zipfile.ZipInfo(f"{EXTRAS}.npy")
            with zipfile.ZipFile(file, "a") as archive, archive.open(entry, "w") as array:
                np.save(array, json.dumps(extras, default=str))
        return file.getvalue()

    def _open(self, contents: bytes) -> None:
        core = IcaFit.load(contents)
        with np.load(io.BytesIO(contents)) as arrays:
            self._restore(core, json.loads(str(arrays.get(EXTRAS, "{}"))))

    def _restore(self, core: IcaFit, extras: dict[str, Any]) -> None:
        super()._adopt(core)
        count, idle = extras.get("count", self.n_features_in_), dict(extras.get("idle", []))
        columns = Columns(count, idle, extras.get("text", []))
        self._take(core, columns, extras.get("names", self._names()))

    def _numbers(self, X: ArrayLike, reset: bool) -> Floats:
        # The core names the row and column of an infinite cell.
        values = validate_data(
            self,
            X,
            reset=reset,
            dtype=np.float64,
            ensure_all_finite=False,
            ensure_min_samples=2 if reset else 1,
        )
        return aligned(values)

    def _rows(self, X: Any, stretches: ArrayLike | None = None) -> Rows:
        """New rows for the fitted model, with all their columns of numbers."""
        core = self._fitted()
        if stretches is not None and self.transitions_ is None:
            raise ValueError("`stretches` is for rows in time order; fit with `sequence=True`")
        X, censored, _ = without_text(unmasked(X), self._columns.text, self._names())
        # The command numbers unnamed columns, so a data frame with those names has to keep to them.
        own, given = core.column_names(), list(getattr(X, "columns", []))
        if not self._names() and given != own and set(map(str, given)) == set(own):
            raise ValueError("The columns must be in the same order as they were in the fit.")
        values = self._numbers(X, reset=False)
        return Rows(values, stretches=as_stretches(stretches, len(values)), censored=censored)

    def _shown(self, X: ArrayLike, compare: ArrayLike | None, stretches: ArrayLike | None) -> Rows:
        rows = self._rows(X, stretches)
        if compare is None:
            return rows
        return rows._replace(compared=as_classes("compare", compare, len(rows.values)))

    def _on(self, rows: Rows, job: Callable[[Work, Rows], Result]) -> Result:
        """Call the core on the modelled columns of some rows."""
        with renumbered(columns=self._columns.modelled):
            return self._call(lambda work: job(work, self._columns.narrowed(rows)))

    def _apply(self, X: ArrayLike, stretches: ArrayLike | None) -> Inference:
        return Inference(**self._on(self._rows(X, stretches), self._core.apply))
