//! VB-ICA fits.

use std::path::PathBuf;

use experiments::{Error, Subject};
use ndarray::{Array2, ArrayView1, ArrayView2};
use numpy::{IntoPyArray, PyArray1, ToPyArray};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::{PyDict, PyType};
use vbica::{Cluster, Fit, Model, Options, Refinement, Statistics};

use crate::rows::Rows;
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
        rows: Rows,
        names: Vec<String>,
        options: Vec<String>,
        seed: u64,
    ) -> PyResult<Self> {
        let options: Options = experiments::options(&options).map_err(raise)?;
        let (values, known) = rows.parts();
        let data = known.data(values);
        work.run(py, |session| {
            let mut fit = vbica::fit(data, &options, seed, &session.progress("ICAMixture"))
                .map_err(sorted)?;
            if let Some(labels) = &known.labels {
                fit.name_classes(data, labels.names.clone(), options.new_classes)
                    .map_err(sorted)?;
            }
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

    fn classes(&self) -> &[String] {
        self.fit.model.classes().unwrap_or_default()
    }

    /// Each cluster's class, if it has one.
    fn cluster_classes(&self) -> Vec<Option<usize>> {
        let clusters = self.fit.model.clusters();
        clusters.iter().map(|cluster| cluster.class).collect()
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
        let sources = |own: &vbica::Stability| PyArray1::from_slice(py, &own.sources);
        all.set_item(
            "source_stability_",
            Vec::from_iter(fit.stability.iter().map(sources)),
        )?;
        let alternative = |own: &vbica::Alternative| {
            let fields = PyDict::new(py);
            fields.set_item("clusters", own.clusters)?;
            fields.set_item("evidence_bound", own.evidence_bound)?;
            fields.set_item("score", own.score)?;
            fields.set_item("chosen", own.chosen)?;
            Ok(fields)
        };
        let alternatives: PyResult<Vec<_>> = fit.alternatives.iter().map(alternative).collect();
        all.set_item("alternatives_", alternatives?)?;
        all.set_item("shape_", fit.model.shape().name())?;
        all.set_item("density_is_exact_", fit.model.density_is_exact())?;
        let transitions = fit.model.transitions();
        all.set_item(
            "transitions_",
            transitions.map(|chances| chances.into_pyarray(py)),
        )?;
        all.set_item("notes_", fit.warnings())?;
        Ok(all)
    }

    /// The fields of `varmix._rows.Inference`.
    fn apply<'py>(&self, py: Python<'py>, work: &Work, rows: Rows) -> PyResult<Bound<'py, PyDict>> {
        let (values, known) = rows.parts();
        let found = work.run(py, |_| {
            self.fit
                .model
                .infer(known.unlabelled(values))
                .map_err(sorted)
        })?;
        let fields = PyDict::new(py);
        fields.set_item("cluster", indices(py, found.cluster))?;
        fields.set_item("probabilities", found.probabilities.into_pyarray(py))?;
        fields.set_item(
            "class_probabilities",
            found.class_probabilities.into_pyarray(py),
        )?;
        fields.set_item("log_density", found.log_density.into_pyarray(py))?;
        fields.set_item("sources", found.sources.into_pyarray(py))?;
        fields.set_item("outlier", found.outlier.into_pyarray(py))?;
        Ok(fields)
    }

    /// The rows with their gaps filled, each cell's standard deviation, and some draws.
    fn impute<'py>(
        &self,
        py: Python<'py>,
        work: &Work,
        rows: Rows,
        draws: usize,
        seed: u64,
    ) -> PyResult<(Matrix<'py>, Matrix<'py>, Vec<Matrix<'py>>)> {
        let (values, known) = rows.parts();
        let data = known.data(values);
        let found = work.run(py, |_| {
            self.fit.model.imputation(data, draws, seed).map_err(sorted)
        })?;
        let draws = found.draws.into_iter().map(|draw| draw.into_pyarray(py));
        Ok((
            found.mean.into_pyarray(py),
            found.deviation.into_pyarray(py),
            draws.collect(),
        ))
    }

    fn sample<'py>(
        &self,
        py: Python<'py>,
        work: &Work,
        count: usize,
        seed: u64,
    ) -> PyResult<(Matrix<'py>, Bound<'py, PyArray1<isize>>)> {
        let (rows, clusters) = work.run(py, |_| Ok(self.fit.model.sample(count, seed)))?;
        Ok((rows.into_pyarray(py), indices(py, clusters)))
    }

    fn figures<'py>(&self, py: Python<'py>, work: &Work, rows: Rows) -> PyResult<Figures<'py>> {
        let (values, known) = rows.parts();
        let subject = Subject::AnnotatedVbica(&self.fit, values, &known);
        Ok(figures(
            py,
            work.run(py, |session| session.figures(subject))?,
        ))
    }

    fn write_report(&self, py: Python, work: &Work, rows: Rows, folder: PathBuf) -> PyResult<()> {
        let (values, known) = rows.parts();
        let subject = Subject::AnnotatedVbica(&self.fit, values, &known);
        work.run(py, |session| {
            session.write_report(subject, &self.settings, &folder)
        })
    }

    /// The statistics of some rows under this model.
    fn statistics(&self, py: Python, work: &Work, rows: Rows) -> PyResult<Vec<u8>> {
        let (values, known) = rows.parts();
        let data = known.data(values);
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
        let work = Work::new(1, false);
        while !converged && bounds.len() < options.max_iterations {
            let bytes: PyBackedBytes = measure
                .call1((refinement.candidate().to_bytes(),))?
                .extract()?;
            let step = |_: &_| {
                refinement
                    .step(&Statistics::from_bytes(&bytes).map_err(sorted)?)
                    .map_err(sorted)
            };
            converged = work.run(py, step)?;
            bounds.extend(refinement.bound());
        }
        // The bound is that of the model as `measure` read it, to the last bit.
        let model = work.run(py, |_| {
            Model::from_bytes(&refinement.model().to_bytes()).map_err(sorted)
        })?;
        let mut fit = Fit::from(model);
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
