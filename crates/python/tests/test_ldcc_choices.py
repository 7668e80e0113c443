"""What an LDCC fit chooses and checks by itself, in Python and on Dask as in the command."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import dask.bag
import numpy as np
import pandas as pd
import pytest
from distributed import Client
from numpy.testing import assert_allclose, assert_array_equal

import varmix.dask
from varmix import LDCC, draw_tasks

SHOTS, GROUPS = 10, 4
Task = tuple[Any, Any]


@pytest.fixture(scope="module")
def classes() -> Any:
    """Classes × items × features. Class c belongs to group c mod 4, and the groups lie apart."""
    random = np.random.default_rng(0)
    centres = 3 * random.normal(size=(GROUPS, 16))[np.arange(64) % GROUPS]
    return (centres + random.normal(size=(64, 16)))[:, None] + random.normal(size=(64, SHOTS, 16))


def task_of(classes: Any, labels: Any) -> Task:
    return classes[labels].reshape(-1, classes.shape[2]), np.repeat(labels, SHOTS)


@pytest.fixture(scope="module")
def pool(classes: Any) -> list[Task]:
    """Tasks of the first 48 classes, without those of the last group."""
    seen, random = [c for c in range(48) if c % GROUPS < 3], np.random.default_rng(1)
    return [task_of(classes, random.choice(seen, 3, replace=False)) for _ in range(60)]


@pytest.fixture(scope="module")
def model(pool: list[Task]) -> LDCC:
    return LDCC(random_state=0).fit(pool)


def save(name: str, tasks: list[Task]) -> None:
    features, labels = map(np.concatenate, zip(*tasks, strict=True))
    task = np.repeat(range(len(tasks)), [len(own) for own, _ in tasks])
    arrays: dict[str, Any] = {"features": features, "task": task, "class": labels}
    np.savez(name, **arrays)


def test_a_default_fit_is_that_of_the_command(
    model: LDCC, classes: Any, pool: list[Task], command: Callable[..., int]
) -> None:
    unseen = task_of(classes, np.arange(48, 64))
    save("pool.npz", pool)
    save("unseen.npz", [unseen])
    assert command("ldcc", "fit", "pool.npz", "--seed=0", "--out=fit") == 0
    summary = json.loads(Path("fit/summary.json").read_text())
    assert model.tuning_ == summary["distance"] and "cosine_auc" in summary["distance"]
    assert model.n_task_themes_ == summary["task_themes"] == 3

    assert command("ldcc", "embed", "fit/model.npz", "unseen.npz", "--out=embed") == 0
    found, written = model.class_themes(unseen), pd.read_csv("embed/classes.csv")
    assert_array_equal(found["new"], np.arange(16) % GROUPS == 3)
    for column in "theme", "probability", "new", "new_probability":
        assert_allclose(found[column].astype(float), written[column].astype(float), atol=1e-9)


def test_a_choice_that_harms_is_warned_of_as_by_the_command(command: Callable[..., int]) -> None:
    def task(telling: int, seed: int) -> Task:
        """One of two features tells the classes apart, and the other is noise."""
        features = np.random.default_rng(seed).normal(size=(3 * SHOTS, 2))
        labels = np.repeat(range(3), SHOTS)
        features[:, telling] = 0.05 * features[:, telling] + 2 * labels
        return features, labels + 3 * seed

    pool, target = [task(0, seed) for seed in range(12)], task(1, 12)
    model = LDCC(themes=False, random_state=0).fit(pool)
    with pytest.warns(UserWarning, match="likely worse than no training"):
        _, trial = model.select(target, pool, 3, return_trial=True)
    assert trial is not None

    model.save("model.npz")
    save("pool.npz", pool)
    save("target.npz", [target])
    files = "model.npz", "target.npz", "pool.npz"
    assert command("ldcc", "select", *files, "--count=3", "--seed=0", "--out=chosen") == 0
    written = pd.read_csv("chosen/trial.csv")[["gain", "low", "high"]]
    assert_allclose(pd.DataFrame([trial["over_random"], trial["over_untrained"]]), written)


def test_a_group_that_is_too_small_for_a_task_is_named(classes: Any) -> None:
    features, labels = task_of(classes, np.arange(8))
    with pytest.warns(UserWarning, match="no task is drawn from them: tiny"):
        draw_tasks(features, labels, 5, ways=3, groups=np.where(labels < 2, "tiny", "large"))


def test_the_default_draw_uses_small_groups(classes: Any) -> None:
    features, labels = task_of(classes, np.arange(9))
    groups = np.array(["pair", "pair", "one", "other", *["large"] * 5])[labels]
    tasks = draw_tasks(features, labels, 50, groups=groups, random_state=0)
    drawn = {frozenset(labels[tasks[[task]].rows].tolist()) for task in range(50)}
    assert drawn == {frozenset(own) for own in ([0, 1], [2, 3], range(4, 9))}


def test_dask_makes_the_same_choices(model: LDCC, classes: Any, pool: list[Task]) -> None:
    with Client(processes=False, n_workers=1, dashboard_address=None):
        bag = dask.bag.from_sequence(pool, npartitions=4)
        remote = varmix.dask.fit(LDCC(random_state=0), bag)
        quick = varmix.dask.fit(LDCC(themes=False, random_state=0), bag)
    assert remote.tuning_ == quick.tuning_ == model.tuning_
    assert (remote.n_task_themes_, quick.n_task_themes_) == (3, 1)
    assert_allclose(quick.distances(pool, pool), model.distances(pool, pool), atol=1e-9)
    unseen = task_of(classes, np.arange(48, 64))
    assert_array_equal(remote.class_themes(unseen)["new"], model.class_themes(unseen)["new"])
