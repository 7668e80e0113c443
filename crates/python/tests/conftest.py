"""Small data sets with known structure, and the installed command."""

import doctest
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
import pytest
from numpy.typing import NDArray

from varmix import ICAMixture, ICAMixtureClassifier

Floats = NDArray[np.float64]


@pytest.fixture(scope="session")
def rows() -> Floats:
    """240 rows of one cluster, then 160 of another: two sources each, in four columns."""
    random = np.random.default_rng(0)
    clusters = [
        (random.exponential(size=(count, 2)) - 1) @ random.normal(size=(2, 4)) + centre
        for count, centre in [(240, 0), (160, 25)]
    ]
    return np.vstack(clusters) + 0.02 * random.normal(size=(400, 4))


@pytest.fixture(scope="session")
def pairs() -> list[tuple[Floats, NDArray[np.int64]]]:
    """40 tasks of 3 classes of 6 items. Even tasks lie near one point and odd ones near another."""
    random = np.random.default_rng(0)
    labels = np.repeat(np.arange(3), 6)
    return [(random.normal(size=(18, 3)) + 8 * (task % 2), labels) for task in range(40)]


@pytest.fixture
def command(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Callable[..., int]:
    """Runs the `varmix` command in the test's own working folder, and returns its exit status."""
    monkeypatch.chdir(tmp_path)
    program = Path(sys.executable).with_name("varmix")
    return lambda *arguments: subprocess.run([program, *arguments], check=False).returncode


@pytest.fixture(scope="session")
def example_names() -> dict[str, Any]:
    """What the examples of the VB-ICA methods take for granted, as `docs/python.md` sets it up."""
    X = np.random.default_rng(0).exponential(size=(300, 3))
    X[200:] += 10
    y = np.repeat(["low", "high"], [200, 100])
    return {
        "np": np,
        "ICAMixture": ICAMixture,
        "ICAMixtureClassifier": ICAMixtureClassifier,
        "X": X,
        "y": y,
        "model": ICAMixture(random_state=0).fit(X),
        "classifier": ICAMixtureClassifier(random_state=0).fit(X, y),
    }


@pytest.fixture
def examples(
    example_names: dict[str, Any], tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> Callable[..., None]:
    """Runs the examples in a module's docstrings, with any more names that they need."""
    monkeypatch.chdir(tmp_path)

    def run(module: ModuleType, **more: Any) -> None:
        failed, tried = doctest.testmod(module, globs=example_names | more)
        assert tried and not failed

    return run
