//! VB-ICA fits.

use std::path::PathBuf;

use experiments::{Error, Subject};
use ndarray::{Array2, ArrayView1, ArrayView2, Axis, concatenate};
use numpy::{IntoPyArray, PyArray1, PyArray2, PyReadonlyArray1, PyReadonlyArray2, ToPyArray};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::{PyDict, PyType};
use vbica::{Cluster, Data, Fit, Model, Options, Refinement, Statistics};

use crate::work::{Figures, LOADED, Matrix, Work, figures, indices, raise, total};

/// A model's error, sorted by whose fault it is.
fn sorted(error: vbica::Error) -> Error {
    match error {
        vbica::Error::Cancelled | vbica::Error::Breakdown => Error::Failed(error.to_string()),
        _ => Error::Input(error.to_string()),
    }
}

fn refused(error: vbica::Error) -> PyErr {
    raise(sorted(error))
}

fn data<'a>(
    rows: &'a PyReadonlyArray2<f64>,
    weights: &'a Option<PyReadonlyArray1<f64>>,
) -> Data<'a> {
    let data = Data::new(rows.as_array());
    weights
        .as_ref()
        .map_or(data, |weights| data.with_weights(weights.as_array()))
}

/// A fitted model with its history and settings. It never changes.
#[pyclass(frozen, module = "varmix._native")]
pub(crate) struct IcaFit {
    fit: Fit,
    settings: String,
}

#[pymethods]
impl IcaFit {
    #[new]
    fn unpickle(state: &str, bound: f64, settings: String) -> PyResult<Self> {
        let mut fit: Fit =
            serde_json::from_str(state).map_err(|error| raise(Error::Input(error.to_string())))?;
        fit.evidence_bound = bound;
        Ok(Self { fit, settings })
    }

    /// The bound travels apart: a loaded model's is NaN, which JSON cannot hold.
    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyType>, Pickled<'_>)> {
        let mut fit = self.fit.clone();
        let bound = std::mem::take(&mut fit.evidence_bound);
        let state =
            serde_json::to_string(&fit).map_err(|error| raise(Error::Failed(error.to_string())))?;
        Ok((py.get_type::<Self>(), (state, bound, &self.settings)))
    }

    #[staticmethod]
    fn fit(
        py: Python,
        work: &Work,
        rows: PyReadonlyArray2<f64>,
        weights: Option<PyReadonlyArray1<f64>>,
        names: Vec<String>,
        options: Vec<String>,
        seed: u64,
    ) -> PyResult<Self> {
        let options: Options = experiments::options(&options).map_err(raise)?;
        let data = data(&rows, &weights);
        work.run(py, |session| {
            let mut fit = vbica::fit(data, &options, seed, &session.progress("ICAMixture"))
                .map_err(sorted)?;
            if !names.is_empty() {
                fit.name_columns(data, names).map_err(sorted)?;
            }
            Ok(Self {
                fit,
                settings: experiments::settings(seed, &options)?,
            })
        })
    }

    #[staticmethod]
    fn load(model: &[u8]) -> PyResult<Self> {
        Ok(Self {
            fit: Model::from_bytes(model).map_err(refused)?.into(),
            settings: LOADED.to_owned(),
        })
    }

    fn model_bytes(&self) -> Vec<u8> {
        self.fit.model.to_bytes()
    }

    fn column_names(&self) -> &[String] {
        self.fit.model.column_names().unwrap_or_default()
    }

    /// The estimator's fitted attributes, by name.
    fn attributes<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let (fit, clusters, all) = (&self.fit, self.fit.model.clusters(), PyDict::new(py));
        let stack = |row: fn(&Cluster) -> ArrayView1<f64>| {
            Array2::from_shape_fn((clusters.len(), fit.model.columns()), |(c, n)| {
                row(&clusters[c])[n]
            })
            .into_pyarray(py)
        };
        let each = |matrix: fn(&Cluster) -> ArrayView2<f64>| {
            Vec::from_iter(clusters.iter().map(|c| matrix(c).to_pyarray(py)))
        };
        let near_gaussian = |cluster: &Cluster| {
            PyArray1::from_iter(
                py,
                cluster.sources.iter().map(|source| source.near_gaussian),
            )
        };
        all.set_item("n_features_in_", fit.model.columns())?;
        all.set_item("n_clusters_", clusters.len())?;
        all.set_item(
            "n_sources_",
            indices(py, clusters.iter().map(|cluster| cluster.sources.len())),
        )?;
        all.set_item(
            "weights_",
            PyArray1::from_iter(py, clusters.iter().map(|cluster| cluster.weight)),
        )?;
        all.set_item("centres_", stack(|cluster| cluster.centre.view()))?;
        all.set_item("noise_", stack(|cluster| cluster.noise.view()))?;
        all.set_item("mixing_", each(|cluster| cluster.mixing.view()))?;
        all.set_item("unmixing_", each(|cluster| cluster.unmixing.view()))?;
        all.set_item(
            "near_gaussian_",
            Vec::from_iter(clusters.iter().map(near_gaussian)),
        )?;
        all.set_item("lower_bound_", fit.evidence_bound)?;
        all.set_item(
            "lower_bounds_",
            PyArray1::from_iter(py, fit.trace.iter().map(|step| step.bound)),
        )?;
        all.set_item("converged_", fit.converged)?;
        all.set_item("n_iter_", fit.iterations)?;
        all.set_item(
            "stability_",
            PyArray1::from_iter(py, fit.stability.iter().map(|stability| stability.cluster)),
        )?;
        all.set_item("notes_", fit.warnings())?;
        Ok(all)
    }

    /// Each row's cluster, probabilities, log density and sources.
    fn apply<'py>(
        &self,
        py: Python<'py>,
        work: &Work,
        rows: PyReadonlyArray2<f64>,
    ) -> PyResult<Applied<'py>> {
        let rows = rows.as_array();
        let parts = work.run(py, |session| {
            by_block(rows, session, |block| self.fit.model.apply(block))
        })?;
        let log_density = parts
            .iter()
            .flat_map(|part| part.log_density.iter().copied());
        Ok((
            indices(
                py,
                parts.iter().flat_map(|part| part.cluster.iter().copied()),
            ),
            joined(py, parts.iter().map(|part| part.probabilities.view())),
            PyArray1::from_iter(py, log_density),
            joined(py, parts.iter().map(|part| part.sources.view())),
        ))
    }

    fn impute<'py>(
        &self,
        py: Python<'py>,
        work: &Work,
        rows: PyReadonlyArray2<f64>,
    ) -> PyResult<Matrix<'py>> {
        let rows = rows.as_array();
        let parts = work.run(py, |session| {
            by_block(rows, session, |block| self.fit.model.impute(block))
        })?;
        Ok(joined(py, parts.iter().map(|part| part.view())))
    }

    fn sample<'py>(
        &self,
        py: Python<'py>,
        count: usize,
        seed: u64,
    ) -> (Matrix<'py>, Bound<'py, PyArray1<isize>>) {
        let (rows, clusters) = py.detach(|| self.fit.model.sample(count, seed));
        (rows.into_pyarray(py), indices(py, clusters))
    }

    fn figures<'py>(
        &self,
        py: Python<'py>,
        work: &Work,
        rows: PyReadonlyArray2<f64>,
    ) -> PyResult<Figures<'py>> {
        let subject = Subject::Vbica(&self.fit, rows.as_array());
        Ok(figures(
            py,
            work.run(py, |session| session.figures(subject))?,
        ))
    }

    fn write_report(
        &self,
        py: Python,
        work: &Work,
        rows: PyReadonlyArray2<f64>,
        folder: PathBuf,
    ) -> PyResult<()> {
        let subject = Subject::Vbica(&self.fit, rows.as_array());
        work.run(py, |session| {
            session.write_report(subject, &self.settings, &folder)
        })
    }

    /// The statistics of some rows under this model.
    fn statistics(
        &self,
        py: Python,
        work: &Work,
        rows: PyReadonlyArray2<f64>,
        weights: Option<PyReadonlyArray1<f64>>,
    ) -> PyResult<Vec<u8>> {
        let data = data(&rows, &weights);
        work.run(py, |_| {
            Ok(self.fit.model.statistics(data).map_err(sorted)?.to_bytes())
        })
    }

    #[staticmethod]
    fn add_statistics(parts: Vec<PyBackedBytes>) -> PyResult<Vec<u8>> {
        Ok(total(&parts, Statistics::from_bytes, Statistics::add)?.to_bytes())
    }

    /// Raises the bound with the counts fixed. `measure` turns a model's bytes into the statistics
    /// of all the rows. Also returns the bound after each iteration.
    fn refine(
        &self,
        py: Python,
        options: Vec<String>,
        measure: Bound<PyAny>,
    ) -> PyResult<(Self, Vec<f64>)> {
        let options: Options = experiments::options(&options).map_err(raise)?;
        options.check().map_err(refused)?;
        let mut refinement = Refinement::new(self.fit.model.clone(), &options);
        let (mut bounds, mut converged) = (Vec::new(), false);
        while !converged && bounds.len() < options.max_iterations {
            let bytes: PyBackedBytes = measure
                .call1((refinement.candidate().to_bytes(),))?
                .extract()?;
            converged = py
                .detach(|| refinement.step(&Statistics::from_bytes(&bytes)?))
                .map_err(refused)?;
            bounds.extend(refinement.bound());
        }
        let mut fit = Fit::from(refinement.model());
        (fit.evidence_bound, fit.converged, fit.iterations) = (
            refinement.bound().unwrap_or(f64::NAN),
            converged,
            bounds.len(),
        );
        Ok((
            Self {
                fit,
                settings: self.settings.clone(),
            },
            bounds,
        ))
    }
}

type Pickled<'a> = (String, f64, &'a str);
type Applied<'py> = (
    Bound<'py, PyArray1<isize>>,
    Matrix<'py>,
    Bound<'py, PyArray1<f64>>,
    Matrix<'py>,
);

/// Works through the rows a block at a time, so that Ctrl-C need not wait for all of them.
fn by_block<T>(
    rows: ArrayView2<f64>,
    session: &experiments::Session,
    step: impl Fn(ArrayView2<f64>) -> Result<T, vbica::Error>,
) -> experiments::Result<Vec<T>> {
    const BLOCK_ROWS: usize = 1 << 16;
    let progress = session.progress("ICAMixture");
    let blocks = rows.axis_chunks_iter(Axis(0), BLOCK_ROWS).enumerate();
    blocks
        .map(|(index, block)| match math::Monitor::cancelled(&progress) {
            true => Err(vbica::Error::Cancelled),
            false => step(block).map_err(|error| match error {
                vbica::Error::Cell { row, column, value } => vbica::Error::Cell {
                    row: index * BLOCK_ROWS + row,
                    column,
                    value,
                },
                other => other,
            }),
        })
        .collect::<Result<_, _>>()
        .map_err(sorted)
}

fn joined<'py, 'a>(
    py: Python<'py>,
    blocks: impl Iterator<Item = ArrayView2<'a, f64>>,
) -> Bound<'py, PyArray2<f64>> {
    let blocks: Vec<_> = blocks.collect();
    concatenate(Axis(0), &blocks)
        .expect("checked arrays have rows, and blocks one width")
        .into_pyarray(py)
}
