"""LDCC's data on the workers: partitions of whole tasks."""

from typing import Any

from dask.base import is_dask_collection
from dask.delayed import delayed
from distributed import Client, Future

from varmix._tasks import Tasks, as_tasks


def hold_tasks(data: Any, client: Client) -> list[Future[Any]]:
    """Each partition as `Tasks` on a worker, or as None if it is empty."""
    partitions = data.to_delayed() if hasattr(data, "to_delayed") else list(data)
    if not all(isinstance(part, Future) or is_dask_collection(part) for part in partitions):
        raise ValueError(
            "the data must be a Dask bag of tasks, or a list of futures or delayed values"
        )
    return list(client.compute([delayed(_as_tasks)(part) for part in partitions]))


def _as_tasks(partition: Any) -> Tasks | None:
    if not hasattr(partition, "__len__"):
        partition = list(partition)
    return as_tasks(partition) if len(partition) else None
