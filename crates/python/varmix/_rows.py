"""Rows as the core takes them, with what else is known of each."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from varmix._settings import Floats, Indices, aligned

Marks: TypeAlias = NDArray[np.int8]


class Classes(NamedTuple):
    """What some classes are called, their names, and each row's class, or −1 if it is unknown."""

    title: str
    names: list[str]
    of_row: Indices


class Rows(NamedTuple):
    """A table of numbers. `censored` is −1 or 1 where the true value is below or above the cell's."""

    values: Floats
    weights: Floats | None = None
    labels: Classes | None = None
    compared: Classes | None = None
    stretches: Indices | None = None
    censored: Marks | None = None


class Inference(NamedTuple):
    """What a model says of each row."""

    cluster: Indices
    probabilities: Floats
    class_probabilities: Floats
    log_density: Floats
    sources: Floats
    outlier: Floats


def one_each(name: str, values: NDArray[Any], rows: int) -> NDArray[Any]:
    """`values`, if there is one for each row."""
    if values.shape != (rows,):
        raise ValueError(f"{name} has shape {values.shape}; give one value for each of {rows} rows")
    return values


def as_weights(sample_weight: ArrayLike | None, rows: int) -> Floats | None:
    """One weight for each row, or None."""
    if sample_weight is None:
        return None
    return one_each("sample_weight", aligned(sample_weight), rows)


def as_stretches(stretches: ArrayLike | None, rows: int) -> Indices | None:
    """A number for each row that rises wherever its label changes, or None."""
    if stretches is None:
        return None
    labels = one_each("stretches", np.asarray(stretches), rows)
    if (gaps := np.flatnonzero(is_unknown(stretches))).size:
        raise ValueError(f"stretches has no value for row {gaps[0]}; give every row its stretch")
    return np.concatenate([[0], np.cumsum(labels[1:] != labels[:-1])]).astype(np.intp)


def is_unknown(labels: ArrayLike) -> NDArray[np.bool_]:
    """Which labels are masked, None, NaN or blank."""
    array = np.asarray(labels).ravel()
    unknown = np.ma.getmaskarray(labels).ravel() if np.ma.isMA(labels) else False
    if array.dtype.kind in "OUT":
        # pandas' NA is neither equal nor unequal to itself.
        blank = [x is None or str(x == x) != "True" or not str(x).strip() for x in array]  # noqa: PLR0124
        return np.asarray(unknown | np.array(blank, dtype=bool))
    return np.asarray(unknown | (array != array))  # noqa: PLR0124


def as_classes(title: str, labels: ArrayLike, rows: int) -> Classes:
    """Any labels as classes, named by their text."""
    known = ~is_unknown(labels)
    values = one_each(title, np.asarray(labels), rows)[known]
    if not known.any():
        raise ValueError(f"{title} gives no row a class")
    names, found = np.unique(np.array(values.tolist()), return_inverse=True)
    of_row = np.full(rows, -1, dtype=np.intp)
    of_row[known] = found
    return Classes(str(getattr(labels, "name", None) or title), list(map(str, names)), of_row)


@contextmanager
def renumbered(rows: Any = None, columns: Any = None) -> Iterator[None]:
    """Makes the core's complaint about a cell of some rows and columns name the whole table's."""

    def place(found: re.Match[str]) -> str:
        places = rows if found[1] == "row" else columns
        return found[0] if places is None else f"{found[1]} {places[int(found[2])]}"

    try:
        yield
    except ValueError as error:
        if str(error).startswith(("row ", "column ")):
            error.args = (re.sub(r"(row|column) (\d+)", place, str(error)),)
        raise
