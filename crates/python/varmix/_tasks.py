"""Classification tasks, in the forms that people have them."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any, Self, TypeAlias, Union

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_array

from varmix._settings import Floats, Indices, aligned

#: `Tasks`; (features, labels) pairs; a data frame with `task` and `class` columns; or a mapping,
#: such as an opened `.npz`, with `features`, `task` and `class`.
TasksLike: TypeAlias = Union["Tasks", Iterable[tuple[ArrayLike, ArrayLike]], Mapping[str, Any]]


#: Features, with a task number and a class number for each item.
Packed: TypeAlias = tuple[Floats, Indices, Indices]


class Tasks:
    """Items' features, with a class label and a task label for each item.

    Labels are only names, and a class belongs to its task. Tasks are numbered in the order in
    which they first appear.

    Attributes
    ----------
    features : array of shape (n_items, n_features)
        Further axes, such as an image's, are flattened.
    names : list
        Each task's label.
    feature_names : list of str
        The columns of a data frame of features; otherwise empty.
    """

    def __init__(self, features: ArrayLike, labels: ArrayLike, *, task: ArrayLike) -> None:
        columns = list(getattr(features, "columns", []))
        self.feature_names = columns if all(isinstance(name, str) for name in columns) else []
        self.features = _matrix(features)
        self._task, self.names = _number("task", task, len(self.features))
        self._class, _ = _number("class", labels, len(self.features))

    def __len__(self) -> int:
        return len(self.names)

    def __repr__(self) -> str:
        items, width = self.features.shape
        return f"<{len(self)} tasks of {items} items in all, with {width} features>"

    @classmethod
    def _from_pairs(cls, pairs: Iterable[Any]) -> Self:
        blocks: list[Floats] = []
        labels: list[Hashable] = []
        for index, pair in enumerate(pairs):
            if not isinstance(pair, tuple | list) or len(pair) != 2:
                raise ValueError(f"task {index} is not a (features, labels) pair")
            if np.size(pair[0]) == 0:
                raise ValueError(f"task {index} has no items; remove it, or give it at least one")
            try:
                blocks.append(_matrix(pair[0]))
                labels += _labels("class", pair[1], len(blocks[-1]))
            except ValueError as error:
                raise ValueError(f"task {index}: {error}") from None
            if (width := blocks[-1].shape[1]) != (first := blocks[0].shape[1]):
                raise ValueError(f"task {index} has {width} features, but task 0 has {first}")
        if not blocks:
            raise ValueError("there are no tasks; give at least one task with one item")
        task = np.repeat(np.arange(len(blocks)), [len(block) for block in blocks])
        return cls(np.concatenate(blocks), np.array(labels, dtype=object), task=task)

    @classmethod
    def _joined(cls, parts: list[Self]) -> Self:
        """The tasks of one part after another. Their labels are not kept."""
        names = parts[0].feature_names
        features, task, labels = zip(*(part._packed(names) for part in parts), strict=True)
        starts = np.cumsum([0, *map(len, parts)])
        numbers = np.concatenate([own + start for own, start in zip(task, starts, strict=False)])
        joined = cls(np.concatenate(features), np.concatenate(labels), task=numbers)
        joined.feature_names = names
        return joined

    def _picked(self, chosen: Indices) -> Self:
        """The tasks at some positions. Their labels are not kept."""
        items = np.isin(self._task, chosen)
        picked = type(self)(self.features[items], self._class[items], task=self._task[items])
        picked.feature_names = self.feature_names
        return picked

    def _packed(self, feature_names: list[str]) -> Packed:
        """The arrays for the Rust core, with named features in the order of a model's."""
        features = self.features
        if feature_names and self.feature_names and feature_names != self.feature_names:
            places = {name: place for place, name in enumerate(self.feature_names)}
            if missing := [name for name in feature_names if name not in places]:
                raise ValueError(f"the tasks lack the model's features {missing}")
            features = features[:, [places[name] for name in feature_names]]
        return features, self._task, self._class


def as_tasks(X: Any, y: ArrayLike | None = None, task: ArrayLike | None = None) -> Tasks:
    """`X` as `Tasks`, whichever form it has."""
    if y is not None and task is not None:
        return Tasks(X, y, task=task)
    if y is not None or task is not None or isinstance(X, np.ndarray):
        raise ValueError(
            "features need both their class labels, `y`, and their task labels, `task`"
        )
    if isinstance(X, Tasks):
        return X
    if isinstance(X, Mapping):
        if missing := [name for name in ("features", "task", "class") if name not in X]:
            raise ValueError(f"the tasks lack {missing}; they have {list(X)}")
        return Tasks(X["features"], X["class"], task=X["task"])
    if hasattr(X, "columns"):
        named = {str(name).lower(): name for name in X.columns}
        if "task" not in named or "class" not in named:
            raise ValueError("a data frame of tasks needs the columns `task` and `class`")
        features = [name for name in X.columns if name not in (named["task"], named["class"])]
        return Tasks(X[features], X[named["class"]], task=X[named["task"]])
    return Tasks._from_pairs(X)


def _matrix(features: ArrayLike) -> Floats:
    # The core names the row and column of a value that is not finite.
    array = check_array(features, dtype=np.float64, ensure_all_finite=False, allow_nd=True)
    return aligned(array.reshape(len(array), -1))


def _labels(what: str, labels: ArrayLike, items: int) -> list[Hashable]:
    array = np.asarray(labels)
    if array.shape not in ((items,), (items, 1)):
        raise ValueError(
            f"the {what} labels have shape {array.shape}; give one for each of {items} items"
        )
    return list(array.ravel().tolist())


def _number(what: str, labels: ArrayLike, items: int) -> tuple[Indices, list[Hashable]]:
    """Each item's label as a number, and the labels in the order in which they first appear."""
    numbers: dict[Hashable, int] = {}
    codes = [numbers.setdefault(label, len(numbers)) for label in _labels(what, labels, items)]
    for label, number in numbers.items():
        # NaN is not equal to itself, and pandas' NA does not know whether it is.
        if label is None or str(label == label) != "True":  # noqa: PLR0124
            raise ValueError(f"row {codes.index(number)} has no {what} label")
    return np.array(codes, dtype=np.intp), list(numbers)
