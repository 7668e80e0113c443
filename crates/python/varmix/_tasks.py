"""Classification tasks over one matrix of items."""

import copy
from collections.abc import Hashable, Iterator
from numbers import Integral
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from varmix._arrays import matrix, numbered, renumbered
from varmix._settings import Floats, Indices

#: Features; a task number and a class number for each item; the items' rows, unless they are all
#: the rows in order; and whether the classes are known.
Packed: TypeAlias = tuple[Floats, Indices, Indices, NDArray[np.uintp] | None, bool]


class Tasks:
    """Items' features, with a class label and a task label for each item.

    Labels are only names, and a class belongs to its task. Tasks are numbered in the order in
    which they first appear. `tasks[i]` is one task's features and labels; a slice, a mask or a
    list of positions gives `Tasks`, so cross-validation holds out whole tasks.

    Parameters
    ----------
    features : array, tensor or data frame of shape (n_items, n_features)
        Further axes, such as an image's, are flattened.
    labels : array of shape (n_items,), or None if the classes are not known
    task : array of shape (n_items,)
    groups : array of shape (n_items,), optional
        What each item's class belongs to, such as its alphabet. Reports show it beside the themes.

    Attributes
    ----------
    features : array of shape (n_items, n_features)
    rows : array of shape (n_items,)
        Each item's row in the features that were given, also after indexing or drawing.
    names : list
        Each task's label.
    feature_names : list of str
        The columns of a data frame of features; otherwise empty.

    Examples
    --------
    >>> tasks = Tasks([[0.1], [0.2], [5.0], [5.5]], ["a", "b", "a", "c"], task=[7, 7, 8, 8])
    >>> tasks.names, tasks[1][1].tolist(), tasks[[1]].rows.tolist()
    ([7, 8], ['a', 'c'], [2, 3])
    """

    def __init__(
        self,
        features: ArrayLike,
        labels: ArrayLike | None,
        *,
        task: ArrayLike,
        groups: ArrayLike | None = None,
    ) -> None:
        columns = list(getattr(features, "columns", []))
        self.feature_names = columns if all(isinstance(name, str) for name in columns) else []
        self._matrix, self._rows = matrix(features), None
        items = len(self._matrix)
        self._task, self.names = numbered("task", task, items)
        self._is_labelled = labels is not None
        known = np.zeros(items, dtype=int) if labels is None else labels
        self._class, self._class_names = numbered("class", known, items)
        #: For each row of the matrix.
        self._groups = None if groups is None else numbered("group", groups, items)
        self._sorted: list[Indices] | None = None

    _rows: Indices | None

    @property
    def features(self) -> Floats:
        """The items' features."""
        return self._matrix if self._rows is None else self._matrix[self._rows]

    @features.setter
    def features(self, features: ArrayLike) -> None:
        if self._groups is not None:
            self._groups = self._groups[0][self.rows], self._groups[1]
        self._matrix, self._rows = matrix(features), None

    @property
    def rows(self) -> Indices:
        """Each item's row in the features that were given."""
        return np.arange(len(self._matrix)) if self._rows is None else self._rows

    @property
    def shape(self) -> tuple[int]:
        """The number of tasks, as scikit-learn asks for it."""
        return (len(self),)

    def __len__(self) -> int:
        return len(self.names)

    def __repr__(self) -> str:
        items, width = len(self._task), self._matrix.shape[1]
        return f"<{len(self)} tasks of {items} items in all, with {width} features>"

    def __iter__(self) -> Iterator[Any]:
        return (self[task] for task in range(len(self)))

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, Integral):
            items = self._items()[int(key)]
            labels = np.array([self._class_names[code] for code in self._class[items]])
            return self._matrix[self._rows_of(items)], labels if self._is_labelled else None
        chosen = np.arange(len(self))[key]
        if not len(chosen):
            raise ValueError("there are no tasks; give at least one task with one item")
        parts = [self._items()[task] for task in chosen]
        task = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
        return self._of_items(np.concatenate(parts), task, [self.names[task] for task in chosen])

    def _items(self) -> list[Indices]:
        """The positions of each task's items."""
        if self._sorted is None:
            ends = np.bincount(self._task).cumsum()
            self._sorted = np.split(self._task.argsort(kind="stable"), ends[:-1])
        return self._sorted

    def _rows_of(self, items: Indices) -> Indices:
        return items if self._rows is None else self._rows[items]

    def _of_items(self, items: Indices, task: Indices, names: list[Hashable]) -> Self:
        """Other tasks of some of these items, over the same matrix."""
        made = copy.copy(self)
        made._rows, made._task, made.names, made._sorted = self._rows_of(items), task, names, None
        made._class, first = renumbered(self._class[items])
        made._class_names = [self._class_names[code] for code in self._class[items[first]]]
        return made

    def _compact(self) -> Self:
        """These tasks without the rows of the matrix that they do not use."""
        made = copy.copy(self)
        used, made._rows = np.unique(self.rows, return_inverse=True)
        made._matrix = self._matrix[used]
        if self._groups is not None:
            made._groups = self._groups[0][used], self._groups[1]
        return made

    @classmethod
    def _joined(cls, parts: list[Self]) -> Self:
        """The tasks of one part after another. The tasks' labels are not kept."""
        names = parts[0].feature_names
        features = [part._columns(names)[part.rows] for part in parts]
        labels = [np.array(part._class_names, dtype=object)[part._class] for part in parts]
        starts = np.cumsum([0, *map(len, parts)])
        task = [part._task + start for part, start in zip(parts, starts, strict=False)]
        joined = cls(np.concatenate(features), np.concatenate(labels), task=np.concatenate(task))
        joined.feature_names = names
        return joined

    def _picked(self, chosen: Indices) -> Self:
        """The tasks at some positions, small enough to send."""
        picked: Self = self[chosen]
        return picked._compact()

    def _columns(self, feature_names: list[str]) -> Floats:
        """The matrix, with named features in the order of a model's."""
        if not (feature_names and self.feature_names) or feature_names == self.feature_names:
            return self._matrix
        places = {name: place for place, name in enumerate(self.feature_names)}
        if missing := [name for name in feature_names if name not in places]:
            raise ValueError(f"the tasks lack the model's features {missing}")
        return self._matrix[:, [places[name] for name in feature_names]]

    def _packed(self, feature_names: list[str]) -> Packed:
        """The arrays for the Rust core."""
        rows = None if self._rows is None else self._rows.astype(np.uintp)
        return self._columns(feature_names), self._task, self._class, rows, self._is_labelled
