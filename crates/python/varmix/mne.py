"""EEG and MEG recordings, through MNE-Python. This needs the extra `varmix[mne]`."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from varmix._ica import ICAMixture
from varmix._settings import Floats, Indices, Seed

try:
    import mne
    from mne.preprocessing import ICA
except ImportError as error:
    raise ImportError("varmix.mne needs MNE-Python: pip install 'varmix[mne]'") from error

__all__ = ["fit_annotations", "fit_ica"]

_MOST_COMPONENTS = 256


def fit_ica(
    inst: mne.io.BaseRaw | mne.BaseEpochs,
    n_components: float | None = None,
    *,
    picks: Any = None,
    decim: int | None = None,
    reject: Mapping[str, float] | None = None,
    reject_by_annotation: bool = True,
    random_state: Seed = None,
    n_jobs: int | None = None,
) -> ICA:
    """Decompose a recording into independent components, each with a learned density.

    Parameters
    ----------
    inst : mne.io.Raw or mne.Epochs
        A recording, high-passed at about 1 Hz. It is not changed.
    n_components : int or float, optional
        How many principal components to decompose, or their share of the variance. By default,
        as many as the data has dimensions: an average reference takes one away.
    picks, decim, reject, reject_by_annotation
        As for `mne.preprocessing.ICA.fit`. By default every good data channel is used, and spans
        annotated as bad are left out.
    random_state, n_jobs
        As for `ICAMixture`.

    Returns
    -------
    mne.preprocessing.ICA
        Fitted, with the components that explain most variance first.

    Examples
    --------
    >>> ica = fit_ica(raw, random_state=0)  # doctest: +SKIP
    >>> ica.exclude, _ = ica.find_bads_eog(raw, ch_name="Fp1")  # doctest: +SKIP
    >>> clean = ica.apply(raw.copy())  # doctest: +SKIP
    """
    ica = _whitening(
        inst,
        n_components,
        picks=picks,
        decim=decim,
        reject=reject,
        reject_by_annotation=reject_by_annotation,
    )
    if ica.n_components_ > _MOST_COMPONENTS:
        raise ValueError(
            f"the recording has {ica.n_components_} dimensions, but a fit takes up to "
            f"{_MOST_COMPONENTS}; set n_components, or pick fewer channels"
        )
    if isinstance(inst, mne.BaseEpochs):
        samples = np.hstack(inst.get_data(ica.ch_names)[:, :, ::decim])
    else:
        spans = "omit" if reject_by_annotation else None
        samples = inst.get_data(ica.ch_names, reject_by_annotation=spans)[:, ::decim]
        rejected = [t for span in getattr(ica, "drop_inds_", []) for t in range(*span)]
        samples = np.delete(samples, rejected, axis=1)[:, : ica.n_samples_]
    model = ICAMixture(
        1, ica.n_components_, options={"shape": "square"}, random_state=random_state, n_jobs=n_jobs
    ).fit(_white(ica, samples))

    mixing = ica.mixing_matrix_ @ model.mixing_[0]
    order = np.argsort(-np.linalg.norm(mixing, axis=0), kind="stable")
    maps = ica.pca_components_[: ica.n_components_].T @ mixing[:, order]
    signs = np.sign(maps[np.abs(maps).argmax(axis=0), np.arange(len(order))])
    ica.mixing_matrix_ = mixing[:, order] * signs
    ica.unmixing_matrix_ = np.linalg.inv(ica.mixing_matrix_)
    ica.method, ica.fit_params, ica.n_iter_ = "varmix", {}, model.n_iter_
    return ica


def fit_annotations(
    raw: mne.io.BaseRaw,
    n_clusters: int | None = None,
    *,
    n_components: float | None = None,
    picks: Any = None,
    random_state: Seed = None,
    n_jobs: int | None = None,
) -> mne.Annotations:
    """Find the clusters that a recording passes through, each with a decomposition of its own.

    Parameters
    ----------
    raw : mne.io.Raw
        A recording, high-passed at about 1 Hz. It is not changed. Spans annotated as bad are left
        out, and no cluster is assumed to last across one, or across a join of two recordings.
    n_clusters : int, optional
        How many clusters there are. By default the fit chooses.
    n_components, picks, random_state, n_jobs
        As for `fit_ica`.

    Returns
    -------
    mne.Annotations
        One for each stay in a cluster, named `cluster_0` for the largest, then `cluster_1`….

    Examples
    --------
    >>> raw.set_annotations(fit_annotations(raw, random_state=0))  # doctest: +SKIP
    """
    if not isinstance(raw, mne.io.BaseRaw):
        raise TypeError(f"fit_annotations takes an mne.io.Raw, not {type(raw).__name__}")
    ica = _whitening(raw, n_components, picks=picks)
    samples = raw.get_data(ica.ch_names, reject_by_annotation="NaN")
    kept = np.flatnonzero(~np.isnan(samples[0]))
    rows, stretches = _white(ica, samples[:, kept]), _stretches(raw, kept)
    model = ICAMixture(n_clusters, sequence=True, random_state=random_state, n_jobs=n_jobs)
    cluster = model.fit(rows, stretches=stretches).predict(rows, stretches=stretches)

    first = np.flatnonzero(np.diff(cluster, prepend=-1) | np.diff(stretches, prepend=-1))
    rate, date = raw.info["sfreq"], raw.info["meas_date"]
    # With a date, MNE counts from the start of the acquisition; without, from the first sample.
    return mne.Annotations(
        onset=kept[first] / rate + (raw.first_time if date else 0),
        duration=np.diff(first, append=len(kept)) / rate,
        description=[f"cluster_{c}" for c in cluster[first]],
        orig_time=date,
    )


def _whitening(inst: Any, n_components: float | None, **selection: Any) -> ICA:
    """An ICA that only whitens: MNE picks and scales the channels, then takes no step."""
    ica = ICA(n_components, method="infomax", max_iter=0, verbose="warning")
    return ica.fit(inst, verbose="warning", **selection)


def _white(ica: ICA, samples: Floats) -> Floats:
    """Samples × whitened components, from channels × samples."""
    with mne.use_log_level("warning"):
        return np.asarray(ica.get_sources(mne.io.RawArray(samples, ica.info)).get_data().T)


def _stretches(raw: mne.io.BaseRaw, kept: Indices) -> Indices:
    """For each kept sample, a number that rises at each gap and at each join of two recordings."""
    marks = raw.annotations
    is_join = [text.lower().startswith(("bad boundary", "edge")) for text in marks.description]
    joins = np.round((marks.onset[is_join] - raw.first_time) * raw.info["sfreq"])
    gaps = np.cumsum(np.diff(kept, prepend=kept[0]) > 1)
    return gaps + np.searchsorted(joins, kept, side="right")
