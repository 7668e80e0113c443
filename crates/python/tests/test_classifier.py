import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from numpy.typing import NDArray
from sklearn.utils.estimator_checks import parametrize_with_checks

from varmix import ICAMixture, ICAMixtureClassifier

Floats = NDArray[np.float64]
TRUTH = np.repeat([5, 2], [240, 160])
FEW = np.arange(400) % 10 == 0


def quick(**parameters: Any) -> ICAMixtureClassifier:
    return ICAMixtureClassifier(n_init=1, random_state=0, **parameters)


@parametrize_with_checks([ICAMixtureClassifier()])  # type: ignore[untyped-decorator]
def test_scikit_learn_conventions(estimator: Any, check: Callable[..., None]) -> None:
    check(estimator)


@pytest.mark.parametrize(
    "y",
    [
        np.where(FEW, TRUTH, -1),
        np.where(FEW, TRUTH, np.nan),
        np.ma.array(TRUTH, mask=~FEW),
        pd.Series(TRUTH, dtype="Int64").where(FEW),
        pd.Series(TRUTH, dtype="category").where(FEW),
        [label if known else None for label, known in zip(TRUTH, FEW, strict=True)],
    ],
)
def test_every_way_to_leave_a_label_out(rows: Floats, y: Any) -> None:
    model = quick(unlabelled=-1).fit(rows, y)
    assert list(model.classes_) == [2, 5] and model.score(rows, y) == 1
    assert_array_equal(model.predict(rows), TRUTH)


def test_python_and_the_command_agree(rows: Floats, command: Callable[..., int]) -> None:
    kind = pd.Series(np.where(TRUTH == 5, "five", "two")).where(FEW)
    kind[1] = "Five"
    frame = pd.DataFrame(rows, columns=list("abcd"))
    frame.assign(kind=kind).to_csv("table.csv", index=False)
    flags = ("--labels", "kind", "--restarts", "1", "--out", "fit")
    assert command("vbica", "fit", "table.csv", *flags) == 0
    found = pd.read_csv("fit/rows.csv", dtype=str)
    model = quick().fit(frame, kind)
    assert model.notes_ == json.loads(Path("fit/summary.json").read_text())["warnings"]
    for own in (model, ICAMixtureClassifier.load("fit/model.npz")):
        assert_array_equal(own.predict(frame), found["predicted"])
        probabilities = found.filter(like="class_probability_").astype(float)
        assert_array_equal(own.predict_proba(frame), probabilities)


def test_rows_of_no_known_class_are_told_apart(rows: Floats, tmp_path: Path) -> None:
    y = np.where(FEW & (TRUTH == 5), TRUTH, -1)
    model = quick(new_classes=True, unlabelled=-1).fit(rows, y)
    assert_array_equal(model.predict(rows), np.where(TRUTH == 5, 5, -1))
    model.save(tmp_path / "model.npz")
    loaded = ICAMixtureClassifier.load(tmp_path / "model.npz")
    assert loaded.predict(rows[[0, -1]]).tolist() == [5, None]


def test_a_class_of_weight_zero_is_never_predicted(rows: Floats) -> None:
    y = np.where(FEW, 3, TRUTH)
    model = quick().fit(rows, y, sample_weight=~FEW)
    assert list(model.classes_) == [2, 3, 5] and not model.predict_proba(rows)[:, 1].any()
    assert_array_equal(model.predict(rows), TRUTH)


def test_a_model_without_classes_is_refused(rows: Floats, tmp_path: Path) -> None:
    ICAMixture(n_init=1, random_state=0).fit(rows).save(tmp_path / "model.npz")
    with pytest.raises(ValueError, match="without labels"):
        ICAMixtureClassifier.load(tmp_path / "model.npz")
