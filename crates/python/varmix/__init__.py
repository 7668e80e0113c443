"""Variational Bayesian mixtures, in scikit-learn's style.

`ICAMixture` finds clusters of rows and the independent sources within each, and
`ICAMixtureClassifier` does so with some or all classes known. `LDCC` learns themes from
classification tasks, and compares and selects tasks. `varmix.dask` spreads fits over machines.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from varmix._native import VERSION

__all__ = [
    "LDCC",
    "Figure",
    "ICAMixture",
    "ICAMixtureClassifier",
    "TaskSampler",
    "TaskVectors",
    "Tasks",
    "draw_tasks",
    "select_by_distance",
]
__version__ = VERSION

if TYPE_CHECKING:
    from varmix._classifier import ICAMixtureClassifier
    from varmix._episodes import TaskSampler, draw_tasks, select_by_distance
    from varmix._figure import Figure
    from varmix._ica import ICAMixture
    from varmix._ldcc import LDCC
    from varmix._tasks import Tasks
    from varmix._vectors import TaskVectors
else:
    # Importing scikit-learn takes longer than a small fit, and the command does not need it.
    _HOMES = {
        "Figure": "_figure",
        "ICAMixture": "_ica",
        "ICAMixtureClassifier": "_classifier",
        "LDCC": "_ldcc",
        "Tasks": "_tasks",
        "TaskSampler": "_episodes",
        "TaskVectors": "_vectors",
        "draw_tasks": "_episodes",
        "select_by_distance": "_episodes",
    }

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'varmix' has no attribute {name!r}")
        return getattr(import_module(f"varmix.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return [*globals(), *_HOMES]
