"""Threads, signals, the command and the examples."""

import _thread
import re
import runpy
import threading
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pytest

from varmix import LDCC, ICAMixture


@pytest.mark.parametrize("name", ["ICAMixture", "LDCC"])
def test_ctrl_c_stops_a_long_fit(name: str) -> None:
    """The timer can only fire if the fit has released the interpreter lock. Left alone, either
    fit would take minutes."""
    random = np.random.default_rng(0)
    rows, item = random.laplace(size=(1000, 6)), np.arange(1000)
    mixture = ICAMixture(n_clusters=8, n_init=1000, tol=0)
    themes = LDCC(method="online", options={"passes": 10**6})
    threading.Timer(0.5, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        mixture.fit(rows) if name == "ICAMixture" else themes.fit(rows, item // 5, task=item // 20)
    assert not hasattr(mixture, "n_features_in_") and not hasattr(themes, "n_features_in_")


def test_the_command_keeps_its_exit_status(command: Callable[..., int]) -> None:
    assert (command("--help"), command("absent.toml")) == (0, 2)


@pytest.mark.parametrize(
    ("example", "words"),
    [
        ("table_with_gaps.py", r"2 clusters, with \[2 2\] sources"),
        ("choose_tasks.py", "(7|8|9|10) of 10"),
    ],
)
def test_examples(
    example: str,
    words: str,
    tmp_path: Path,
    monkeypatch: pytest.MonkeyPatch,
    capsys: pytest.CaptureFixture[str],
) -> None:
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(Path(__file__).parents[1] / "examples" / example))
    assert re.search(words, capsys.readouterr().out)
