"""The manual's tour runs as written, and prints what the page shows."""

import difflib
import re
import runpy
import sys
from pathlib import Path

import pytest

TOUR = runpy.run_path(str(Path(__file__).parents[3] / "scripts/tour.py"))
#: What the page's conclusions rest on, and how far each may move on another processor.
FINDINGS = {r"form (\d+) cluster": 0, r"Rand index is ([\d.]+)": 0.08, r"(\d+)% of": 4}


def assert_alike(printed: str, shown: str) -> None:
    """A wine or two may change clusters, and with them some counts and descriptions."""
    own, page = (re.findall(r"[A-Za-z_]+", text) for text in (printed, shown))
    assert difflib.SequenceMatcher(None, own, page, autojunk=False).ratio() > 0.75, printed
    for pattern, slack in FINDINGS.items():
        found, expected = (list(map(float, re.findall(pattern, text))) for text in (printed, shown))
        assert found == pytest.approx(expected, abs=slack), printed


def test_the_tour(tmp_path: Path) -> None:
    page, program = TOUR["PAGE"].read_text("utf-8"), Path(sys.executable).with_name("varmix")
    steps = list(TOUR["STEP"].finditer(page))
    assert sum(step["output"] is not None for step in steps) >= 4
    for step in steps:
        printed = TOUR["run"](step["commands"], program, tmp_path)
        if step["output"] is not None:
            assert_alike(printed, step["output"])
    for run, name in TOUR["PICTURE"].findall(page):
        assert TOUR["figure"](run, name, tmp_path).exists()
        assert TOUR["PAGE"].with_name("tour").joinpath(f"{run}_{name}.png").exists()
    for file in re.findall(r"`(results/[^`]+)`", page):
        assert (tmp_path / file).exists(), file
