"""Python values as the settings of the Rust core."""

import json
import os
from collections.abc import Iterable, Mapping
from numbers import Integral, Real
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.intp]
FilePath: TypeAlias = str | os.PathLike[str]
Seed: TypeAlias = int | np.random.RandomState | np.random.Generator | None


def unmasked(values: Any) -> Any:
    """A masked array with NaN in its masked cells. Anything else is returned as it is."""
    if not isinstance(values, np.ma.MaskedArray):
        return values
    return np.where(values.mask, np.nan, values.data) if np.ma.is_masked(values) else values.data


def aligned(values: ArrayLike) -> Floats:
    """An array that Rust can read in place. Only one of another type, or unaligned, is copied."""
    array = np.asarray(unmasked(values), dtype=np.float64)
    return array if array.flags.aligned else array.copy()


def assignments(settings: Mapping[str, Any]) -> list[str]:
    """`KEY=VALUE` for each setting that is not None, as `--set` takes them."""
    lines = []
    for key, value in settings.items():
        if isinstance(value, Mapping) and not key.startswith("sweep"):
            lines += assignments({f"{key}.{name}": inner for name, inner in value.items()})
        elif value is not None:
            lines.append(f"{key}={_toml(key, value)}")
    return lines


def _toml(key: str, value: object) -> str:
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if isinstance(value, Integral):
        return str(int(value))
    if isinstance(value, Real):
        return repr(float(value))
    if isinstance(value, str | os.PathLike):
        return json.dumps(os.fspath(value), ensure_ascii=False)
    if isinstance(value, Mapping):
        entries = (f"{_toml(key, name)} = {_toml(key, inner)}" for name, inner in value.items())
        return "{" + ", ".join(entries) + "}"
    if isinstance(value, Iterable):
        return "[" + ", ".join(_toml(key, item) for item in value) + "]"
    raise ValueError(f"`{key}` cannot be {value!r}")


def seed_from(random_state: Seed) -> int:
    """An integer is the seed itself, as for `--seed`. Anything else is drawn from."""
    if random_state is None:
        return int(np.random.randint(2**63, dtype=np.uint64))
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(2**63, dtype=np.uint64))
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(2**63))
    return whole_number("random_state", random_state, least=0, most=2**64 - 1)


def whole_number(name: str, value: object, least: int = 1, most: int = 2**62) -> int:
    """`value` as an `int`, if it is a whole number in range."""
    if not isinstance(value, Integral) or not least <= int(value) <= most:
        raise ValueError(f"`{name}` must be a whole number from {least} to {most}, not {value!r}")
    return int(value)
