"""The manual's tour runs as written, and prints what the page shows."""

import difflib
import re
import runpy
import sys
from pathlib import Path

import pytest

TOUR = runpy.run_path(str(Path(__file__).parents[3] / "scripts/tour.py"))
NUMBER = re.compile(r"-?\d+(?:\.\d+)?")


def assert_alike(printed: str, shown: str) -> None:
    """Another processor may move a wine or two, and so swap two columns in a description."""
    words = [re.findall(r"[A-Za-z_]+", text) for text in (printed, shown)]
    assert difflib.SequenceMatcher(None, *words, autojunk=False).ratio() > 0.9, printed
    numbers = [NUMBER.findall(re.sub(r"[a-z]+\d+", "", text)) for text in (printed, shown)]
    for found, expected in zip(*numbers, strict=True):
        slack = 0.1 if "." in expected else 3
        assert float(found) == pytest.approx(float(expected), rel=0.02, abs=slack), printed
    assert re.findall(r"\d+ clusters", printed)[:1] == re.findall(r"\d+ clusters", shown)[:1]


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
