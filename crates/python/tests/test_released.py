"""A program against the Python API of release 0.1.0. It runs on `ec092e3` too; never adapt it."""

from pathlib import Path

import numpy as np
import pandas as pd
from numpy.testing import assert_allclose, assert_array_equal

import varmix

FIXTURES = Path(__file__).parents[2] / "experiments/tests/cli/released/fixtures"


def test_a_released_mixture_says_the_same_of_its_rows() -> None:
    table = pd.read_csv(FIXTURES / "table.csv").drop(columns="id")
    expected = pd.read_csv(FIXTURES / "expected/rows.csv")
    model = varmix.ICAMixture.load(FIXTURES / "vbica/model.npz")
    assert list(model.feature_names_in_) == list(table)
    assert_array_equal(model.predict(table), expected["cluster"])
    assert_allclose(model.score_samples(table), expected["log_density"], atol=1e-4)
    filled = pd.read_csv(FIXTURES / "expected/imputed.csv").drop(columns="id")
    assert_allclose(model.impute(table), filled, atol=1e-4)


def test_rows_are_fitted_and_used(tmp_path: Path) -> None:
    rows = pd.read_csv(FIXTURES / "table.csv").drop(columns="id").to_numpy()
    model = varmix.ICAMixture(max_clusters=3, n_init=1, random_state=0, n_jobs=1)
    model.fit(rows, sample_weight=np.ones(100)).refine(rows)
    assert model.n_clusters_ == len(model.mixing_) == len(model.n_sources_) == 2
    assert np.isfinite(model.lower_bound_)
    assert all(isinstance(note, str) for note in model.notes_)
    assert_allclose(model.predict_proba(rows).mean(axis=0), [0.6, 0.4], atol=0.02)
    assert model.inverse_transform(model.transform(rows)).shape == rows.shape
    assert model.sample(5)[0].shape == (5, 3)
    model.save(tmp_path / "model.npz")
    assert varmix.ICAMixture.load(tmp_path / "model.npz").score(rows) == model.score(rows)
    model.write_report(tmp_path / "report", rows)
    assert (tmp_path / "report/report.html").exists()


def test_tasks_are_fitted_compared_and_selected() -> None:
    frame = pd.read_csv(FIXTURES / "tasks.csv")
    released = varmix.LDCC.load(FIXTURES / "ldcc/model.npz")
    expected = pd.read_csv(FIXTURES / "expected/tasks.csv").filter(like="lambda")
    assert_allclose(released.transform(frame), expected, atol=1e-4)

    features = frame[["x", "y"]].to_numpy()
    tasks = varmix.Tasks(features, frame["class"], task=frame["task"])
    model = varmix.LDCC(n_image_themes=2, n_task_themes=2, random_state=0).fit(tasks)
    # Even tasks lie near one point, and odd ones near another.
    distances = model.distances(tasks, tasks, metric="kl")
    assert distances[0, 2] < distances[0, 1]
    odd = [(features[8:16], frame["class"][8:16].to_numpy())]
    assert all(task % 2 == 1 for task in model.select(odd, tasks, count=2, penalty=0))
    assert model.nearest(odd, tasks, 2)[1].shape == (1, 2)
    assert np.isfinite(model.partial_fit(tasks).score(tasks))
