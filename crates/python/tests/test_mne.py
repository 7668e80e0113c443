"""`varmix.mne`, against MNE itself, on a generated recording with blinks."""

import datetime
from pathlib import Path
from typing import Any

import matplotlib
import mne
import numpy as np
import pytest
from numpy.typing import NDArray
from sklearn.metrics import adjusted_rand_score

from varmix.mne import fit_annotations, fit_ica

Floats = NDArray[np.float64]

NAMES = ["Fp1", "Fp2", "F3", "F4", "Cz", "P3", "P4", "Oz"]
RATE, SAMPLES = 100, 6000
matplotlib.use("agg")


def recording(volts: Floats, first_samp: int = 0) -> mne.io.BaseRaw:
    raw = mne.io.RawArray(volts, mne.create_info(NAMES, RATE, "eeg"), first_samp)
    return raw.set_montage("biosemi32").filter(1, None)


@pytest.fixture
def brain() -> Floats:
    """Seven peaked sources of about 10 µV."""
    random = np.random.default_rng(0)
    return 3e-6 * random.normal(size=(8, 7)) @ random.laplace(size=(7, SAMPLES))


@pytest.fixture
def raw(brain: Floats) -> mne.io.BaseRaw:
    """The same with a blink of 200 µV every three seconds, strongest at the front."""
    blinks = 2e-4 * np.exp(-0.5 * ((np.arange(SAMPLES) % 300 - 150) / 6) ** 2)
    return recording(brain + np.outer([1, 0.9, 0.4, 0.4, 0.1, 0, 0, 0], blinks))


def without_blinks(ica: mne.preprocessing.ICA, raw: mne.io.BaseRaw) -> Any:
    ica.exclude, _ = ica.find_bads_eog(raw, ch_name="Fp1", measure="correlation", threshold=0.8)
    assert ica.exclude == [0]
    return ica.apply(raw.copy()).get_data()


def test_blinks_are_found_removed_drawn_and_saved(
    raw: mne.io.BaseRaw, brain: Floats, tmp_path: Path
) -> None:
    before = raw.get_data()
    ica = fit_ica(raw, random_state=0)
    assert type(ica) is mne.preprocessing.ICA and ica.n_components_ == 8
    np.testing.assert_array_equal(raw.get_data(), before)
    np.testing.assert_allclose(ica.apply(raw.copy()).get_data(), before, atol=1e-14)
    np.testing.assert_allclose(ica.get_sources(raw).get_data().std(axis=1), 1, atol=0.02)
    clean, truth = without_blinks(ica, raw), recording(brain).get_data()
    assert (clean - truth)[0].std() < 0.05 * (before - truth)[0].std()
    assert len(ica.plot_components(show=False).axes) == 8

    ica.save(tmp_path / "blinks-ica.fif")
    loaded = mne.preprocessing.read_ica(tmp_path / "blinks-ica.fif")
    assert loaded.method == "varmix"
    np.testing.assert_allclose(loaded.apply(raw.copy()).get_data(), clean, atol=1e-14)


@pytest.mark.parametrize("projection", [False, True])
def test_a_bad_channel_and_an_average_reference_each_take_a_component(
    raw: mne.io.BaseRaw, projection: bool
) -> None:
    raw.info["bads"] = ["Oz"]
    raw.apply_function(lambda values: 1e3 * values**2, picks=["Oz"])
    raw.set_eeg_reference(projection=projection).apply_proj()
    ica = fit_ica(raw, random_state=0)
    assert ica.n_components_ == 6 and "Oz" not in ica.ch_names
    assert without_blinks(ica, raw)[0].std() < 0.6 * raw.get_data()[0].std()


def test_annotated_and_rejected_spans_do_not_reach_the_fit(raw: mne.io.BaseRaw) -> None:
    shaking = 0.1 * np.sin(50 * raw.times) * (raw.times // 2 == 5)
    wild = raw.copy().apply_function(lambda values: values + shaking)
    for each in raw, wild:
        each.set_annotations(mne.Annotations([10], [2], ["BAD_movement"]))
    expected = abs(fit_ica(raw, random_state=0).get_components())
    ways: list[dict[str, Any]] = [{}, {"reject": {"eeg": 0.01}, "reject_by_annotation": False}]
    for options in ways:
        found = fit_ica(wild, random_state=0, **options)
        assert found.n_samples_ == SAMPLES - 200
        np.testing.assert_allclose(abs(found.get_components()), expected, atol=0.03)


def test_epochs_give_the_components_of_their_recording(raw: mne.io.BaseRaw) -> None:
    epochs = mne.make_fixed_length_epochs(raw, 2, preload=True)
    whole, cut = (fit_ica(inst, decim=2, random_state=0) for inst in (raw, epochs))
    assert cut.current_fit == "epochs"
    np.testing.assert_allclose(abs(cut.get_components()), abs(whole.get_components()), atol=0.03)


@pytest.mark.parametrize("date", [None, datetime.datetime(2020, 1, 1, tzinfo=datetime.UTC)])
def test_annotations_follow_the_mixing_and_skip_bad_spans(date: datetime.datetime | None) -> None:
    random, turn = np.random.default_rng(1), np.arange(SAMPLES) // 500 % 3 == 1
    sources, mixing = random.laplace(size=(8, SAMPLES)), random.normal(size=(2, 8, 8))
    raw = recording(1e-5 * np.where(turn, mixing[1] @ sources, mixing[0] @ sources), first_samp=700)
    raw.set_meas_date(date).set_annotations(mne.Annotations([12], [1], ["BAD_movement"]))
    raw.set_annotations(fit_annotations(raw, 2, random_state=0))
    found = np.full(SAMPLES, "", dtype=object)
    for mark in raw.annotations:
        start = round((mark["onset"] - raw.first_time) * RATE)
        found[start : start + round(mark["duration"] * RATE)] = mark["description"]
    assert list(np.flatnonzero(found == "")) == list(range(1200, 1300))
    assert set(found) == {"", "cluster_0", "cluster_1"} and found[0] == "cluster_0"
    assert adjusted_rand_score(turn[found != ""], found[found != ""]) > 0.95
