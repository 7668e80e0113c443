import pickle
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.model_selection import GridSearchCV

from varmix import LDCC, Tasks

Pairs = list[tuple[Any, Any]]


@pytest.fixture(scope="module")
def model(pairs: Pairs) -> LDCC:
    return LDCC(2, 2, random_state=3).fit(pairs)


def flat(pairs: Pairs) -> dict[str, Any]:
    features, labels = map(np.concatenate, zip(*pairs, strict=True))
    return {"features": features, "class": labels, "task": np.arange(len(labels)) // 18}


def test_a_fit_finds_the_themes(model: LDCC, pairs: Pairs) -> None:
    assert_allclose(np.sort(model.means_, axis=0), [[0] * 3, [8] * 3], atol=0.2)
    theme = model.transform(pairs).argmax(axis=1)
    assert_array_equal(theme != theme[0], np.arange(40) % 2)


def test_every_form_of_tasks_gives_the_same_fit(model: LDCC, pairs: Pairs) -> None:
    table = flat(pairs)
    features, labels, task = table["features"], table["class"], table["task"]
    frame = pd.DataFrame(features, columns=list("abc")).assign(Task=task, Class=labels)
    images = ((items.reshape(18, 3, 1), names.astype(str)) for items, names in pairs)
    for form in (table, frame, images, Tasks(features, labels, task=-task)):
        assert_array_equal(LDCC(2, 2, random_state=3).fit(form).alpha_, model.alpha_)
    assert model.score(features, labels, task=task) == model.score(pairs)
    named = LDCC(2, 2, random_state=3).fit(frame)
    assert named.score(frame[frame.columns[::-1]]) == pytest.approx(model.score(pairs))


def test_nearest_and_selected_tasks_are_of_the_querys_kind(model: LDCC, pairs: Pairs) -> None:
    queries, pool = pairs[:2], pairs[2:]
    distances, positions = model.nearest(queries, pool, 5)
    assert_allclose(distances, np.sort(model.distances(queries, pool))[:, :5], atol=1e-9)
    assert_array_equal(positions % 2, [[0] * 5, [1] * 5])
    assert_array_equal(model.select(pairs[1:2], pool, 4, metric="kl") % 2, 1)
    assert_array_equal(model.select(pairs[:1], pool, 5, metric="domain", penalty=0), positions[0])


def test_partial_fit_learns_and_survives_pickling(pairs: Pairs) -> None:
    moved = [(features + 1, labels) for features, labels in pairs]
    model = LDCC(2, 2, random_state=0).partial_fit(pairs)
    before = model.score(moved)
    copy = pickle.loads(pickle.dumps(model.partial_fit(moved)))
    assert model.score(moved) > before
    assert_array_equal(model.partial_fit(moved).means_, copy.partial_fit(moved).means_)


def test_a_grid_search_holds_out_whole_tasks(pairs: Pairs) -> None:
    search = GridSearchCV(LDCC(n_task_themes=2, random_state=0), {"n_image_themes": [1, 2]}, cv=2)
    assert search.fit(pairs).best_params_ == {"n_image_themes": 2}


def test_python_and_the_command_agree(
    model: LDCC, pairs: Pairs, command: Callable[..., int]
) -> None:
    np.savez("tasks.npz", **flat(pairs))
    model.save("python.npz")
    sizes = ("--image-themes", "2", "--task-themes", "2")
    assert command("ldcc", "fit", "tasks.npz", *sizes, "--seed", "3", "--out", "fit") == 0
    assert command("ldcc", "embed", "python.npz", "tasks.npz", "--out", "embed") == 0
    for folder in ("fit", "embed"):
        table = pd.read_csv(f"{folder}/tasks.csv", dtype=str).astype(float)
        assert_array_equal(table[["lambda_0", "lambda_1"]], model.transform(pairs))
    assert LDCC.load("fit/model.npz").score(np.load("tasks.npz")) == model.score(pairs)


def test_reports_and_figures(model: LDCC, pairs: Pairs, tmp_path: Path) -> None:
    report = pickle.loads(pickle.dumps(model)).write_report(tmp_path, pairs).read_text()
    figures = model.figures(pairs)
    assert "evidence" in figures
    assert all(figure._repr_svg_() in report for figure in figures.values())
    figures["evidence"].save(tmp_path / "copy.png")
    assert (tmp_path / "copy.png").read_bytes() == (tmp_path / "figures/evidence.png").read_bytes()


@pytest.mark.parametrize(
    ("tasks", "message"),
    [
        ([], "no tasks"),
        ([(np.ones((2, 3)), [0, 1]), (np.ones((0, 3)), [])], "task 1 has no items"),
        ([(np.ones((2, 3)), [0, 1]), (np.ones((2, 4)), [0, 1])], "task 1 has 4 features"),
        ([(np.ones((2, 4)), [0, 1])], "4 features, but the model was fitted to 3"),
        ([(np.ones((2, 3)), [0])], "task 0: the class labels"),
        ([(np.ones((2, 3)), [0, np.nan])], "row 1 has no class label"),
        ([([[1, 2, np.nan]], [0])], "feature 2 of row 0"),
        (np.ones((2, 3)), "task labels"),
    ],
)
def test_bad_tasks_are_named(model: LDCC, tasks: Any, message: str) -> None:
    with pytest.raises(ValueError, match=message):
        model.transform(tasks)


def test_an_edited_model_is_used_as_it_reads_or_refused(
    model: LDCC, pairs: Pairs, tmp_path: Path
) -> None:
    model.save(path := tmp_path / "model.npz")
    arrays = dict(np.load(path))

    def edited(**changes: Any) -> LDCC:
        np.savez(path, **(arrays | changes))
        return LDCC.load(path)

    moved = [(features + 5, labels) for features, labels in pairs]
    assert edited(means=arrays["means"] + 5).score(moved) == pytest.approx(model.score(pairs))
    with pytest.raises(ValueError, match=r"covariances.*not symmetric"):
        edited(covariances=arrays["covariances"] + np.triu(np.ones(3), 1))
    for name in (name for name, array in arrays.items() if array.dtype == float):
        for factor in (0, -1, 1e-300, 1e100, 1e300, np.nan):
            with suppress(ValueError):
                absurd = edited(**{name: arrays[name] * factor})
                found = [absurd.score(pairs[:2]), *absurd.transform(pairs[:2]).ravel()]
                for metric in ("domain", "contrast", "moments", "kl", "mean"):
                    found.append(absurd.distances(pairs[:1], pairs[1:2], metric=metric).item())
                assert np.isfinite(found).all(), (name, factor)
