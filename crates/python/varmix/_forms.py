"""Tasks in the forms that people have them."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from varmix._arrays import label_list, matrix, plain
from varmix._settings import Floats
from varmix._tasks import Tasks

#: `Tasks`; one task or a list of tasks; a data frame with `task` and `class` columns; or a mapping,
#: such as an opened `.npz`, with `features`, `task` and `class`.
TasksLike: TypeAlias = Tasks | Iterable[Any] | Mapping[str, Any]

#: One task's features, and its labels if it has any.
_Task: TypeAlias = tuple[Floats, list[Hashable] | None]

_NEEDS_LABELS = (
    "features need both their class labels, `y`, and their task labels, `task`; "
    "`varmix.draw_tasks` makes tasks from classes"
)


def as_tasks(X: Any, y: ArrayLike | None = None, task: ArrayLike | None = None) -> Tasks:
    """`X` as labelled `Tasks`. Beside whole tasks, `y` is a pipeline's target, and is ignored."""
    if task is not None and y is not None:
        return Tasks(X, y, task=task)
    if task is not None:
        raise ValueError(_NEEDS_LABELS)
    if y is not None and _is_array(X):
        # Labelled images have the shape of tasks that each have a target.
        whole = ". If `X` holds whole tasks, pass `list(X)`" if len(X.shape) > 3 else ""
        raise ValueError(_NEEDS_LABELS + whole)
    tasks = as_queries(X, need=("task", "class"))
    if not tasks._is_labelled:
        raise ValueError(_NEEDS_LABELS)
    return tasks


def as_queries(X: Any, need: tuple[str, ...] = ()) -> Tasks:
    """`X` as `Tasks`. Without task labels it is one task, and it may lack class labels."""
    if isinstance(X, Tasks):
        return X
    if hasattr(X, "columns"):
        return _from_frame(X, need)
    if isinstance(X, Mapping) and not _is_split(X):
        if missing := [name for name in ("features", *need) if name not in X]:
            raise ValueError(f"the tasks lack {missing}; they have {list(X)}")
        return _from_columns(X["features"], X)
    if isinstance(X, Mapping) or (_is_array(X) and len(X.shape) < 4):
        return _from_list([X])
    parts = list(X)
    if _has_label_grid(parts):
        return _from_list([parts] if _is_by_class(parts[1]) else list(zip(*parts, strict=True)))
    # Only within one task do labels stand alone.
    is_one_task = len(parts) in (2, 4) and _is_labels(parts[1])
    return _from_list([parts] if is_one_task or _is_block_pair(X) else parts)


def _from_frame(frame: Any, need: tuple[str, ...]) -> Tasks:
    named = {str(name).lower(): name for name in frame.columns}
    if any(name not in named for name in need):
        raise ValueError(
            "a data frame of tasks needs the columns `task` and `class`; for other names, "
            "pass `varmix.Tasks(features, labels, task=...)`"
        )
    roles = {role: named[role] for role in ("task", "class", "group") if role in named}
    features = frame[[name for name in frame.columns if name not in roles.values()]]
    return _from_columns(features, {role: frame[name] for role, name in roles.items()})


def _from_columns(features: Any, labels: Mapping[str, Any]) -> Tasks:
    task = labels["task"] if "task" in labels else np.zeros(len(features), dtype=int)
    return Tasks(features, labels.get("class"), task=task, groups=labels.get("group"))


def _from_list(parts: list[Any]) -> Tasks:
    tasks: list[_Task] = []
    names: list[str] = []
    for index, part in enumerate(parts):
        try:
            tasks.append(_task(part, names))
        except ValueError as error:
            joint = " " if str(error).startswith(("has ", "is ")) else ": "
            raise ValueError(f"task {index}{joint}{error}") from None
        if (width := tasks[-1][0].shape[1]) != (first := tasks[0][0].shape[1]):
            raise ValueError(f"task {index} has {width} features, but task 0 has {first}")
    if not tasks:
        raise ValueError("there are no tasks; give at least one task with one item")
    features, labels = _join(tasks)
    task = np.repeat(np.arange(len(tasks)), [len(block) for block, _ in tasks])
    joined = Tasks(features, None if labels is None else np.array(labels, dtype=object), task=task)
    joined.feature_names = names
    return joined


def _task(task: Any, names: list[str]) -> _Task:
    """One task, from an array, a (features, labels) pair, or a support and a query of either."""
    if _is_array(task) or hasattr(task, "columns"):
        features = plain(task)
        if len(features.shape) < 3:
            return _items(features, names), None
        ways, shots = features.shape[:2]
        return _items(features.reshape(ways * shots, -1), names), [
            row // shots for row in range(ways * shots)
        ]
    parts = list(task.values()) if _is_split(task) else task
    if not isinstance(parts, tuple | list) or len(parts) not in (2, 4):
        raise ValueError("is not a (features, labels) pair")
    if len(parts) == 4:
        return _join([_task(parts[:2], names), _task(parts[2:], names)])
    if _has_label_grid(parts) and _is_by_class(parts[1]):
        block, labels = map(plain, parts)
        parts = [block.reshape(labels.size, -1), labels.ravel()]
    if not _is_labels(parts[1]) and not (_is_array(parts[1]) and len(parts[1].shape) == 2):
        return _join([_task(part, names) for part in parts])
    features = _items(parts[0], names)
    return features, None if parts[1] is None else label_list("class", parts[1], len(features))


def _items(features: Any, names: list[str]) -> Floats:
    """The first data frame fills `names`, and later ones are put in its order."""
    features, columns = plain(features), list(getattr(features, "columns", []))
    if columns and all(isinstance(name, str) for name in columns):
        names[:] = names or columns
        if sorted(columns) != sorted(names):
            raise ValueError(f"has the columns {columns}, but an earlier one has {names}")
        features = features if columns == names else features[names]
    if np.size(features) == 0:
        raise ValueError("has no items; remove it, or give it at least one")
    return matrix(features)


def _join(parts: list[_Task]) -> _Task:
    features = np.concatenate([block for block, _ in parts])
    known = [labels for _, labels in parts if labels is not None]
    if known and len(known) < len(parts):
        raise ValueError("some items have class labels and some have none; give all or none")
    return features, [label for labels in known for label in labels] if known else None


def _is_array(value: Any) -> bool:
    return (
        hasattr(value, "shape") and not hasattr(value, "columns") and not isinstance(value, Tasks)
    )


def _is_labels(value: Any) -> bool:
    """Whether it has no more than one value for each item."""
    if value is None:
        return True
    if hasattr(value, "shape"):
        return tuple(value.shape[1:]) in ((), (1,))
    return not isinstance(value, Mapping) and all(
        isinstance(label, str | bytes) or not np.iterable(label) or _is_single(label)
        for label in (value if np.iterable(value) else [])
    )


def _has_label_grid(parts: Any) -> bool:
    """Whether they are features and labels of (ways, shots), or of (tasks, items)."""
    shapes = [tuple(part.shape) for part in parts[:3] if _is_array(part)]
    return len(parts) == len(shapes) == 2 and len(shapes[0]) > 2 and shapes[0][:2] == shapes[1]


def _is_by_class(grid: Any) -> bool:
    """Whether each row of labels is one class, and so not a task."""
    labels = plain(grid)
    return bool((labels == labels[:, :1]).all())


def _is_block_pair(value: Any) -> bool:
    """Whether it is a tuple of a support and a query, each of (ways, shots, features)."""
    if not (isinstance(value, tuple) and len(value) == 2 and all(map(_is_array, value))):
        return False
    support, query = (part.shape for part in value)
    return min(len(support), len(query)) > 2 and bool(support[0] == query[0])


def _is_single(label: Any) -> bool:
    return isinstance(label, list) and len(label) == 1 and not np.iterable(label[0])


def _is_split(value: Any) -> bool:
    """Whether it is a task's two halves by name, as few-shot libraries give them."""
    return isinstance(value, Mapping) and set(value) in ({"support", "query"}, {"train", "test"})
