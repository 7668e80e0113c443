"""From labelled items to tasks, and from chosen tasks to a training loop."""

import warnings
from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from varmix import _native
from varmix._arrays import plain, renumbered
from varmix._forms import TasksLike, as_queries
from varmix._settings import Indices, Seed, aligned, assignments, seed_from, whole_number
from varmix._tasks import Tasks
from varmix._vectors import TaskVectors


def draw_tasks(
    X: ArrayLike,
    y: ArrayLike,
    count: int = 1000,
    *,
    ways: int | tuple[int, int] | None = None,
    shots: int = 16,
    groups: ArrayLike | None = None,
    random_state: Seed = None,
) -> Tasks:
    """Draw few-shot tasks from labelled items. The tasks share `X`, and do not copy it.

    Parameters
    ----------
    X, y : the items' features and class labels
    count : int
    ways : int, or the fewest and the most, optional
        Classes in a task. By default 5 to 10, or all those of a smaller group; classes that are
        alone in their groups are then drawn together.
    shots : int
        Items of each class. A smaller class gives all that it has.
    groups : array of shape (n_items,), optional
        What each item's class belongs to. Each task then stays within one group. A warning names
        any group that has too few classes for a task.
    random_state : int, RandomState or Generator, optional
        An integer draws the tasks of `ldcc draw --seed`.

    Returns
    -------
    Tasks
        Its `rows` say which items were drawn, task after task and class after class.

    Examples
    --------
    >>> y = np.repeat(np.arange(10), 20)
    >>> tasks = draw_tasks(y[:, None] + 0.5, y, 30, ways=3, shots=4, random_state=0)
    >>> len(tasks), y[tasks[[0]].rows].reshape(3, 4).std(axis=1).tolist()
    (30, [0.0, 0.0, 0.0])
    """
    items = Tasks(X, y, task=np.zeros(np.shape(plain(y))[:1], dtype=int), groups=groups)
    group = items._task if items._groups is None else items._groups[0]
    # Classes of one name in different groups are different classes.
    codes, first = renumbered(group * len(items._class_names) + items._class)
    items._class_names = [items._class_names[code] for code in items._class[first]]
    items._class = codes
    sizes, fewest = assignments({"count": count, "shots": shots}), 2
    if ways is not None:
        fewest, most = ways if isinstance(ways, tuple | list) else (ways, ways)
        sizes += assignments({"min_ways": fewest, "max_ways": most})
    labels = list(zip(group.tolist(), codes.tolist(), strict=True))
    try:
        rows, task = _native.draw_tasks(labels, sizes, seed_from(random_state))
    except ValueError as error:
        message = str(error).replace("set `within_groups` to false", "leave out `groups`")
        raise ValueError(message.replace("min_ways", "ways")) from None
    if items._groups is not None:
        names = items._groups[1]
        small = np.flatnonzero(np.isin(np.bincount(group[first]), range(1, fewest)))
        if len(small) == 1 or (len(small) and ways is not None):
            warnings.warn(
                f"These groups have fewer than {fewest} classes, so no task is drawn from them: "
                f"{', '.join(str(names[code]) for code in small)}. "
                "Lower `ways`, or leave out `groups`.",
                stacklevel=2,
            )
    return items._of_items(rows, task, list(range(count)))


def select_by_distance(
    pool: TasksLike | TaskVectors, distances: ArrayLike, count: int, *, penalty: float | None = None
) -> Indices:
    """`LDCC.select` by your own distances: one for each task of the pool, or targets × pool.

    Examples
    --------
    >>> pool = [([[0.0], [1.0]], labels) for labels in (["a", "b"], ["a", "b"], ["c", "d"])]
    >>> select_by_distance(pool, [0.1, 0.2, 0.3], 2).tolist()
    [0, 2]
    """
    side = pool._core if isinstance(pool, TaskVectors) else as_queries(pool)._packed([])
    each = np.atleast_2d(aligned(plain(distances)))
    if each.ndim > 2:
        raise ValueError(f"`distances` must have one or two axes, not {each.ndim}")
    work, count = _native.Work(0, False), whole_number("count", count)
    return _native.select_by_distance(work, side, each.mean(axis=0).tolist(), count, penalty)


class TaskSampler:
    """A `batch_sampler` for PyTorch's `DataLoader`, whose batches are tasks.

    Each batch lists one task's `rows`, class after class if the tasks were drawn. So the data set
    must hold the items in the order of the features that the tasks were made from.

    Parameters
    ----------
    tasks : Tasks, or any form that `LDCC` takes
    chosen : array of int, optional
        Positions among the tasks, as `LDCC.select` gives them. By default, all.
    shuffle : bool
        Whether each epoch takes the tasks in a new order.
    random_state : int, RandomState or Generator, optional

    Examples
    --------
    >>> tasks = Tasks(np.eye(4), [0, 1, 0, 1], task=[0, 0, 1, 1])
    >>> list(TaskSampler(tasks, [1, 0]))
    [[2, 3], [0, 1]]
    """

    def __init__(
        self,
        tasks: TasksLike,
        chosen: ArrayLike | None = None,
        *,
        shuffle: bool = False,
        random_state: Seed = None,
    ) -> None:
        pool = as_queries(tasks)
        pool = pool if chosen is None else pool[np.asarray(plain(chosen))]
        self._batches = [pool._rows_of(items) for items in pool._items()]
        self._random = np.random.default_rng(seed_from(random_state)) if shuffle else None

    def __len__(self) -> int:
        return len(self._batches)

    def __iter__(self) -> Iterator[list[int]]:
        order = (
            np.arange(len(self)) if self._random is None else self._random.permutation(len(self))
        )
        return (self._batches[task].tolist() for task in order)
