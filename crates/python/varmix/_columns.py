"""Which of a user's columns are modelled, and the way back to all of them."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from varmix._native import read_column, screen
from varmix._rows import Marks, Rows
from varmix._settings import Floats

#: What pandas calls the unnamed first column that it and R write row names in.
ROW_NAMES = "Unnamed: 0"


def without_text(
    X: Any, text: Collection[Any] = (), needed: Collection[Any] = ()
) -> tuple[Any, Marks | None, list[Any]]:
    """A pandas frame's columns of numbers, its censored cells, and the names of its other columns.

    Strings are read as the command reads cells. The columns in `text` are known not to be numbers,
    and those in `needed` have to be. Anything but such a frame is returned as it is.
    """
    if not hasattr(X, "iloc") or X.ndim != 2:
        return X, None, []
    plain = [dtype.kind in "biufc" for dtype in X.dtypes]
    if all(plain) and not any(name in text for name in X.columns):
        return X, None, []
    X, kept, marks = X.copy(deep=False), [], np.zeros(X.shape, dtype=np.int8)
    for n, name in enumerate(X.columns):
        if name in text:
            continue
        if not plain[n]:
            if (found := _numbers(X.iloc[:, n])) is None:
                if name in needed:
                    raise ValueError(f"column `{name}` holds text, but the model needs numbers")
                continue
            X.isetitem(n, found[0])
            marks[:, n] = 0 if found[1] is None else found[1]
        kept.append(n)
    if not kept:
        raise ValueError("X has no column of numbers to model")
    others = [name for n, name in enumerate(X.columns) if n not in kept]
    return X.iloc[:, kept], marks[:, kept] if marks.any() else None, others


def _numbers(column: Any) -> tuple[Floats, Marks | None] | None:
    if column.dtype.kind in "mM":
        return None
    cells = column.astype(object).where(column.notna(), np.nan)
    try:
        return cells.to_numpy(dtype=np.float64), None
    except (TypeError, ValueError):
        return read_column(
            str(column.name), [str(cell) for cell in cells.where(column.notna(), "")]
        )


@dataclass(frozen=True)
class Columns:
    """The columns of numbers. The constant and empty ones keep their places, but are not modelled."""

    count: int
    #: The value of each column that is not modelled: NaN if it is empty.
    idle: dict[int, float] = field(default_factory=dict)
    #: The names of the columns that are not numbers.
    text: list[Any] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, rows: Rows, names: list[str], text: list[Any]) -> "Columns":
        """The columns of a table that is about to be fitted."""
        words = [str(name) for name in text if name != ROW_NAMES]
        constant, empty, notes = screen(rows, names, words)
        if ROW_NAMES in text:
            notes.insert(bool(words), "The row names in `row_name` are set aside, not modelled.")
        if len(constant) + len(empty) == len(names):
            # The fit then says what is wrong with such a table.
            return cls(len(names))
        counts = slice(None) if rows.weights is None else rows.weights > 0
        idle = {n: float(np.nanmax(rows.values[counts, n])) for n in constant}
        return cls(len(names), idle | dict.fromkeys(empty, np.nan), text, notes)

    @property
    def modelled(self) -> list[int]:
        """The places of the columns that the model has."""
        return [n for n in range(self.count) if n not in self.idle]

    def narrowed(self, rows: Rows) -> Rows:
        """The rows with only the modelled columns."""
        if not self.idle:
            return rows
        censored = None if rows.censored is None else rows.censored[:, self.modelled]
        return rows._replace(values=rows.values[:, self.modelled], censored=censored)

    def widened(self, array: NDArray[Any], filler: Any = None) -> Floats:
        """An array whose last axis runs over the modelled columns, with the others put back.

        They take their cells from `filler`, and by default their own values.
        """
        if not self.idle:
            return array
        whole = np.empty((*array.shape[:-1], self.count))
        own = [self.idle.get(n, 0.0) for n in range(self.count)]
        whole[...] = own if filler is None else filler
        whole[..., self.modelled] = array
        return whole

    def filled(self, modelled: Floats, values: Floats) -> Floats:
        """`values` with the `modelled` columns replaced, and a constant in its column's gaps."""
        if not self.idle:
            return modelled
        return self.widened(modelled, np.where(np.isnan(values), self.widened(modelled), values))
