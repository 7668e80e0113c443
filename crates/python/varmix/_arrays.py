"""The features and labels of tasks as plain arrays, from whatever library they come."""

from collections.abc import Hashable
from typing import Any

import numpy as np
from sklearn.utils import check_array

from varmix._settings import Floats, Indices, aligned, unmasked


def plain(values: Any) -> Any:
    """A tensor as an array, even one that needs gradients or is of a type that NumPy lacks."""
    if hasattr(values, "detach"):
        values = values.detach().cpu()
        return (values.double() if values.is_floating_point() else values).numpy()
    if "bfloat16" in str(getattr(values, "dtype", "")):
        return np.asanyarray(values).astype(np.float64)
    if isinstance(values, list | tuple) and values and hasattr(values[0], "detach"):
        return [plain(value) for value in values]
    return values


def matrix(features: Any) -> Floats:
    """Items × features, with further axes flattened and NaN in masked cells."""
    if hasattr(features, "select_dtypes"):
        features = features.infer_objects()
        others = features.select_dtypes(exclude=["number", "bool"])
        if text := [name for name, column in others.items() if not _holds_numbers(column)]:
            raise ValueError(f"the columns {text} do not hold numbers; drop them")
    # The core names the row and column of a value that is not finite.
    array = check_array(
        unmasked(plain(features)), dtype=np.float64, ensure_all_finite=False, allow_nd=True
    )
    return aligned(array.reshape(len(array), -1))


def _holds_numbers(column: Any) -> bool:
    try:
        column.astype(float)
    except (TypeError, ValueError):
        return False
    return True


def label_list(what: str, labels: Any, items: int) -> list[Hashable]:
    """One label for each item, with None for a masked one."""
    array = np.asanyarray(plain(labels))
    if array.shape not in ((items,), (items, 1)):
        raise ValueError(
            f"the {what} labels have shape {array.shape}; give one for each of {items} items"
        )
    return list(array.ravel().tolist())


def numbered(what: str, labels: Any, items: int) -> tuple[Indices, list[Hashable]]:
    """Each item's label as a number, and the labels in the order in which they first appear."""
    numbers: dict[Hashable, int] = {}
    codes = [numbers.setdefault(label, len(numbers)) for label in label_list(what, labels, items)]
    for label, number in numbers.items():
        # NaN is not equal to itself, and pandas' NA does not know whether it is.
        if label is None or str(label == label) != "True":  # noqa: PLR0124
            raise ValueError(f"row {codes.index(number)} has no {what} label")
    return np.array(codes, dtype=np.intp), list(numbers)


def renumbered(codes: Indices) -> tuple[Indices, Indices]:
    """`codes` counted in the order in which they first appear, and each one's first position."""
    _, first, inverse = np.unique(codes, return_index=True, return_inverse=True)
    return first.argsort().argsort()[inverse], np.sort(first)
