"""Tasks' vectors, kept so that a pool is described only once."""

from pathlib import Path
from typing import Self

from varmix._native import StoredVectors
from varmix._settings import FilePath, Floats


class TaskVectors:
    """One vector for each of some tasks, as `LDCC.vectors` makes them.

    `distances`, `nearest` and `select` take them in place of the tasks.

    Examples
    --------
    >>> model.vectors(tasks, metric="contrast").save("vectors.npz")
    >>> TaskVectors.load("vectors.npz")
    <vectors of 40 tasks, for contrast>
    """

    def __init__(self, core: StoredVectors) -> None:
        self._core = core

    @property
    def values(self) -> Floats:
        """One row for each task. Distances are squared Euclidean ones; for "kl", each row is λ."""
        return self._core.values()

    @property
    def names(self) -> list[str]:
        """The tasks' labels, as text."""
        return self._core.names()

    @property
    def metric(self) -> str:
        """The metric that they serve."""
        return self._core.metric()

    def __len__(self) -> int:
        return len(self.names)

    def __repr__(self) -> str:
        return f"<vectors of {len(self)} tasks, for {self.metric}>"

    def save(self, path: FilePath) -> None:
        """Write them as the command line's `vectors.npz`."""
        Path(path).write_bytes(self._core.to_bytes())

    @classmethod
    def load(cls, path: FilePath) -> Self:
        """Open a file written by `save` or by `ldcc embed --vectors`."""
        try:
            return cls(StoredVectors(Path(path).read_bytes()))
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from None
