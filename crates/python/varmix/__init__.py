"""Variational Bayesian mixtures, in scikit-learn's style.

`ICAMixture` finds clusters of rows and the independent sources within each. `LDCC` learns themes
from classification tasks, and compares and selects tasks. `varmix.dask` spreads both over machines.
"""

from varmix._figure import Figure
from varmix._ica import ICAMixture
from varmix._ldcc import LDCC
from varmix._native import VERSION
from varmix._tasks import Tasks

__all__ = ["LDCC", "Figure", "ICAMixture", "Tasks"]
__version__ = VERSION
