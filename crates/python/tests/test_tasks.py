"""Tasks in the forms that people have them, and on their way into a training loop."""

import doctest
import multiprocessing
import os
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

from varmix import LDCC, Tasks, TaskSampler, TaskVectors, draw_tasks, select_by_distance

Pairs = list[tuple[Any, Any]]


class Tensor:
    """Refuses conversion as a PyTorch tensor does that needs gradients or is of bfloat16."""

    def __init__(self, values: Any, faults: tuple[str, ...] = ("grad", "bfloat16")) -> None:
        self.values, self.faults, self.shape = values, faults, values.shape

    def without(self, fault: str) -> "Tensor":
        return Tensor(self.values, tuple(own for own in self.faults if own != fault))

    def detach(self) -> "Tensor":
        return self.without("grad")

    def double(self) -> "Tensor":
        return self.without("bfloat16")

    def cpu(self) -> "Tensor":
        return self

    def is_floating_point(self) -> bool:
        return True

    def numpy(self) -> Any:
        assert not self.faults
        return self.values


@pytest.fixture(scope="module")
def model(pairs: Pairs) -> LDCC:
    return LDCC(2, 2, random_state=3).fit(pairs)


@pytest.fixture(scope="module")
def items() -> tuple[Any, Any, Any]:
    """Features, labels and groups of 12 classes of 10 items, in two groups that lie apart."""
    random, labels = np.random.default_rng(0), np.arange(120) % 12
    centres = random.normal(size=(12, 3)) + 8 * (np.arange(12) % 2)[:, None]
    return centres[labels] + 0.3 * random.normal(size=(120, 3)), labels, labels % 2


def test_every_form_of_a_query_gives_its_distances(model: LDCC, pairs: Pairs) -> None:
    X, y = pairs[0]
    block, support, query = X.reshape(3, 6, 3), (X[::2], y[::2]), (X[1::2], y[1::2])
    forms: list[Any] = [
        (X, y),
        block,
        block[None],
        Tensor(block),
        (Tensor(X), y),
        [(support, query)],
        [(block[:, :2], block[:, 2:])],
        (block[:, :2], block[:, 2:]),
        (block, y.reshape(3, 6)),
        (X[None], y[None]),
        (*support, *query),
        {"support": support, "query": query},
    ]
    expected = model.distances(pairs[:1], pairs, metric="contrast")
    for form in forms:
        assert_allclose(model.distances(form, pairs, metric="contrast"), expected, atol=1e-9)
    batch = tuple(map(np.stack, zip(*pairs[:3], strict=True)))
    assert_array_equal(model.transform(batch), model.transform(pairs[:3]))
    assert_array_equal(model.distances(X, pairs), model.distances((X, y), pairs))
    with pytest.raises(ValueError, match="class labels"):
        model.distances(X, pairs, metric="contrast")
    with pytest.warns(UserWarning, match="compared by `domain`"):
        assert_array_equal(model.select(X, pairs, 3) % 2, 0)


def test_masked_cells_are_refused_and_not_modelled(model: LDCC, pairs: Pairs) -> None:
    X, y = pairs[0]
    masked = np.ma.masked_equal(np.where(np.arange(54).reshape(18, 3) == 5, -999, X), -999)
    for form in ([(masked, y)], masked.reshape(1, 3, 6, 3), Tasks(masked, y, task=0 * y)):
        with pytest.raises(ValueError, match="feature 2 of row 1"):
            model.transform(form)
    with pytest.raises(ValueError, match="row 6 has no class label"):
        model.transform([(X, np.ma.masked_equal(y, 1))])


def test_it_is_a_transformer_of_tasks(pairs: Pairs) -> None:
    features, labels = map(np.concatenate, zip(*pairs, strict=True))
    task, kind = 100 + np.arange(720) // 18, np.arange(40) % 2
    pipeline = make_pipeline(LDCC(2, 2, random_state=0), LogisticRegression())
    blocks = features.reshape(40, 3, 6, 3)
    for form in (pairs, Tasks(features, labels, task=task), list(blocks)):
        assert_array_equal(cross_val_score(pipeline, form, kind, cv=2), 1)
    with pytest.raises(ValueError, match=r"list\(X\)"):
        pipeline.fit(blocks, kind)
    frame = pd.DataFrame(features, columns=list("abc")).assign(task=task, **{"class": labels})
    table = LDCC(2, 2, random_state=0).set_output(transform="pandas").fit_transform(frame)
    assert list(table) == ["lambda_0", "lambda_1"] and list(table.index) == list(range(100, 140))


def test_numbered_feature_names_survive_refining(pairs: Pairs) -> None:
    named = [(pd.DataFrame(X * [1, 2, 3]).add_prefix("column_"), y) for X, y in pairs]
    model = LDCC(2, 2, random_state=0).fit(named).refine(named)
    turned = [(X[X.columns[::-1]], y) for X, y in named]
    assert model.score(turned) == pytest.approx(model.score(named))


def test_selected_tasks_become_batches_of_rows(items: tuple[Any, Any, Any]) -> None:
    X, y, groups = items
    pool = draw_tasks(X, y, 40, ways=3, shots=4, groups=groups, random_state=0)
    model = LDCC(2, 2, random_state=0).fit(pool)
    target = X[groups == 1], y[groups == 1]
    # A group has only six classes, so the usual penalty would soon turn to the other group.
    chosen = model.select(target, pool, 5, penalty=0.1)
    batches = TaskSampler(pool, chosen, shuffle=True, random_state=0)
    assert len(batches) == 5 and list(batches) != list(batches)
    assert sorted(batches) == sorted(pool[[task]].rows.tolist() for task in chosen)
    assert all(
        groups[batch].all() and np.ptp(y[batch].reshape(3, 4), 1).max() == 0 for batch in batches
    )
    own = model.distances(target, pool, metric="contrast")
    assert_array_equal(select_by_distance(pool, own, 5, penalty=0.1), chosen)
    with pytest.raises(ValueError, match="draw_tasks"):
        model.select(target, (X, y), 5)

    themes = model.class_themes(pool)
    assert pd.crosstab(themes["theme"], themes["class"] % 2).min(axis=1).max() == 0
    typical = np.array(model.typical_classes(pool, 4)) % 2
    assert sorted(typical.tolist()) == [[0] * 4, [1] * 4]


def test_python_and_the_command_draw_and_store_alike(
    items: tuple[Any, Any, Any], command: Callable[..., int]
) -> None:
    X, y, groups = items
    np.savez("items.npz", X=X, y=y, g=groups)
    names = ("--features", "X", "--class", "y", "--group", "g")
    sizes = ("--count", "20", "--ways", "3", "--shots", "4", "--seed", "7")
    assert command("ldcc", "draw", "items.npz", *names, *sizes, "--out", "drawn") == 0
    pool = draw_tasks(X, y, 20, ways=3, shots=4, groups=groups, random_state=7)
    assert_array_equal(pd.read_csv("drawn/items.csv")["row"], pool.rows)
    assert_array_equal(np.load("drawn/tasks.npz")["features"], pool.features)

    model = LDCC(2, 2, random_state=0).fit(pool)
    model.save("model.npz")
    flags = ("--vectors", "contrast", "--out", "stored")
    assert command("ldcc", "embed", "model.npz", "drawn/tasks.npz", *flags) == 0
    stored = TaskVectors.load("stored/vectors.npz")
    assert_allclose(stored.values, model.vectors(pool, metric="contrast").values, atol=1e-12)
    assert_array_equal(model.select(pool[3], stored, 4), model.select(pool[3], pool, 4))


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_every_entry_point_works_after_a_fork(items: tuple[Any, Any, Any], tmp_path: Path) -> None:
    def use_all() -> None:
        pool = draw_tasks(*items[:2], 12, ways=3, shots=4, random_state=0)
        model = LDCC(2, 2, random_state=0).fit(pool).partial_fit(pool).refine(pool)
        model.save(tmp_path / "model.npz")
        model.vectors(pool).save(tmp_path / "vectors.npz")
        model, stored = (
            LDCC.load(tmp_path / "model.npz"),
            TaskVectors.load(tmp_path / "vectors.npz"),
        )
        for method in (model.transform, model.score, model.class_themes, model.typical_classes):
            method(pool)
        model.nearest(pool, stored)
        model.select(pool, pool, 2)
        select_by_distance(pool, model.distances(pool, pool), 2)
        model.write_report(tmp_path / "report", pool)

    use_all()
    child = multiprocessing.get_context("fork").Process(target=use_all, daemon=True)
    child.start()
    child.join(120)
    child.kill()
    assert child.exitcode == 0


@pytest.mark.parametrize("name", ["_ldcc", "_tasks", "_episodes", "_vectors"])
def test_the_docstrings_examples(
    name: str, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.chdir(tmp_path)
    # The class's own example makes the `tasks` and the `model` of the others.
    shared: dict[str, Any] = {"LDCC": LDCC}
    for example in doctest.DocTestParser().get_examples(LDCC.__doc__ or ""):
        exec(example.source, shared)  # noqa: S102
    failed, tried = doctest.testmod(import_module(f"varmix.{name}"), extraglobs=shared)
    assert tried and not failed
