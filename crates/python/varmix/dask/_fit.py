"""Fits of data that stays on the workers, which return only statistics that add."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import dask.array
import numpy as np
from dask.delayed import delayed
from distributed import Client, Future, get_client
from sklearn.base import clone

from varmix import LDCC, ICAMixture, Tasks
from varmix._ica import as_weights
from varmix._native import IcaFit, LdccFit, Work
from varmix._settings import Floats, Indices, aligned, seed_from, whole_number
from varmix.dask._tasks import hold_tasks

Model = TypeVar("Model", ICAMixture, LDCC)
Rows = tuple[Floats, Floats | None]

#: The default sizes of the sample on which the structure is searched for.
SAMPLE_ROWS = 20_000
SAMPLE_TASKS = 1_000
#: Statistics added in one task. The tree of sums is fixed, so results do not depend on timing.
FAN_IN = 8


def fit(
    estimator: Model,
    data: Any,
    *,
    sample_weight: Any = None,
    sample_size: int | None = None,
    client: Client | None = None,
) -> Model:
    """Search for the structure on a gathered sample, then refine the fit on all the data.

    Parameters
    ----------
    estimator : ICAMixture or LDCC
        It is fitted in place and returned.
    data
        For `ICAMixture`, a Dask array of rows. For `LDCC`, a Dask bag of (features, labels) pairs,
        a Dask data frame, whose tasks may span partitions,
        or a list of futures or delayed values that each hold whole tasks in any form that it takes.
    sample_weight : array, optional
        One weight for each row, for `ICAMixture`.
    sample_size : int, optional
        Rows or tasks to gather; by default 20,000 rows or 1,000 tasks.
    client : Client, optional
        By default, the current one.
    """
    parts = _Parts(estimator, data, sample_weight, client or get_client())
    default = SAMPLE_ROWS if isinstance(estimator, ICAMixture) else SAMPLE_TASKS
    size = whole_number("sample_size", default if sample_size is None else sample_size)
    sample = parts.sample(size, seed_from(estimator.random_state))
    # Working on a copy leaves the estimator as it was if the refinement is refused or interrupted.
    fitted: Model = clone(estimator)
    if isinstance(fitted, ICAMixture):
        fitted._search(*sample)
    else:
        fitted._search(sample)
    notes = fitted.notes_
    _refine(fitted, parts, lambda: sample)
    fitted.notes_ = notes
    estimator.__dict__.pop("feature_names_in_", None)
    estimator.__dict__.update(
        {
            name: value
            for name, value in vars(fitted).items()
            if name.endswith("_") or name == "_core"
        }
    )
    return estimator


def refine(
    estimator: Model, data: Any, *, sample_weight: Any = None, client: Client | None = None
) -> Model:
    """Continue a fitted estimator on data as `fit` takes it: `estimator.refine`, on the workers."""
    estimator._fitted()
    parts = _Parts(estimator, data, sample_weight, client or get_client())
    _refine(estimator, parts, lambda: parts.sample(SAMPLE_TASKS, 0))
    return estimator


def _refine(estimator: Model, parts: "_Parts", sample: Callable[[], Any]) -> None:
    names = estimator._names()
    estimator._refine(lambda model: parts.statistics(model, names))
    if isinstance(estimator, LDCC):
        estimator._calibrate(sample()._packed(names))


class _Parts:
    """The partitions of the data, held by the workers as `Rows` or `Tasks`."""

    def __init__(self, estimator: object, data: Any, weights: Any, client: Client) -> None:
        self.client = client
        self.of_rows = isinstance(estimator, ICAMixture)
        if self.of_rows:
            held = _hold_rows(data, weights, client)
        elif not isinstance(estimator, LDCC):
            raise TypeError(f"expected an ICAMixture or an LDCC, not {estimator!r}")
        elif weights is not None:
            raise ValueError("LDCC takes no sample_weight")
        else:
            held = hold_tasks(data, client)
        sizes = client.gather(client.map(_size, held))
        self.futures = [future for future, size in zip(held, sizes, strict=True) if size]
        self.numbers = [number for number, size in enumerate(sizes) if size]
        self.sizes = [size for size in sizes if size]
        if not self.futures:
            raise ValueError("the data is empty")

    def sample(self, size: int, seed: int) -> Any:
        """A uniform sample, in order. The same rows or tasks are drawn however they are split."""
        starts = np.cumsum([0, *self.sizes])
        drawn = np.random.default_rng(seed).choice(starts[-1], min(size, starts[-1]), replace=False)
        drawn.sort()
        shares = zip(
            self.futures, np.split(drawn, drawn.searchsorted(starts[1:-1])), starts, strict=False
        )
        picks = [
            self.client.submit(_pick, part, share - start)
            for part, share, start in shares
            if len(share)
        ]
        pieces = self.client.gather(picks)
        if not self.of_rows:
            return Tasks._joined(pieces)
        rows, weights = zip(*pieces, strict=True)
        return np.concatenate(rows), None if weights[0] is None else np.concatenate(weights)

    def statistics(self, model: bytes, names: list[str]) -> bytes:
        """The statistics of all the data under a model. Only the model and sums travel."""
        shared = self.client.submit(bytes, model, pure=False)
        sums = [
            self.client.submit(_measure, number, part, shared, names, pure=False)
            for number, part in zip(self.numbers, self.futures, strict=True)
        ]
        while len(sums) > 1:
            groups = (sums[start : start + FAN_IN] for start in range(0, len(sums), FAN_IN))
            sums = [self.client.submit(_add, self.of_rows, *group, pure=False) for group in groups]
        total: bytes = sums[0].result()
        return total


def _hold_rows(data: Any, weights: Any, client: Client) -> list[Future[Any]]:
    if not isinstance(data, dask.array.Array) or data.ndim != 2:
        raise ValueError("the data must be a Dask array of rows × columns")
    if data.dtype.kind not in "biuf":
        raise ValueError(f"the data must hold real numbers, not {data.dtype}")
    rows = data.rechunk({1: -1})
    blocks = rows.to_delayed().ravel()
    weight_blocks: Sequence[Any] = [None] * len(blocks)
    if weights is not None:
        weights = dask.array.asarray(weights)
        if weights.shape != rows.shape[:1]:
            raise ValueError(f"sample_weight has shape {weights.shape}, and the data {rows.shape}")
        weight_blocks = weights.rechunk(rows.chunks[:1]).to_delayed()
    pairs = zip(blocks, weight_blocks, strict=True)
    return list(client.compute([delayed(_as_rows)(block, weight) for block, weight in pairs]))


# What follows runs on the workers, each task on one thread.


def _as_rows(block: Any, weights: Any) -> Rows:
    rows = aligned(np.ma.filled(block.astype(np.float64, copy=False), np.nan))
    return rows, as_weights(weights, len(rows))


def _size(part: Rows | Tasks | None) -> int:
    return 0 if part is None else len(part if isinstance(part, Tasks) else part[0])


def _pick(part: Rows | Tasks, chosen: Indices) -> Rows | Tasks:
    if isinstance(part, Tasks):
        return part._picked(chosen)
    rows, weights = part
    return rows[chosen], None if weights is None else weights[chosen]


def _measure(number: int, part: Rows | Tasks, model: bytes, names: list[str]) -> bytes:
    try:
        if isinstance(part, Tasks):
            return LdccFit.load(model).statistics(Work(1, False), part._packed(names))
        return IcaFit.load(model).statistics(Work(1, False), *part)
    except ValueError as error:
        raise ValueError(f"partition {number}: {error}") from None


def _add(of_rows: bool, *parts: bytes) -> bytes:
    return (IcaFit if of_rows else LdccFit).add_statistics(list(parts))
