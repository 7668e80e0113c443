//! Tasks as Python hands them over, drawing them, and their stored vectors.

use datasets::tasks::{Pool, Sampler, Sampling};
use experiments::Error;
use ldcc::{Comparison, Grouping, Model, Monitor, Question, TaskSet, Tasks, Vectors};
use ndarray::ArrayView2;
use numpy::{PyArray1, PyReadonlyArray1, PyReadonlyArray2, ToPyArray};
use pyo3::prelude::*;
use pyo3::types::PyType;

use crate::work::{Matrix, Work, indices, raise, refuse};

/// Features; a task number and a class number for each item; the items' rows, unless they are all
/// the rows in order; and whether the classes are known.
#[derive(FromPyObject)]
pub(crate) struct Packed<'py>(
    PyReadonlyArray2<'py, f64>,
    PyReadonlyArray1<'py, isize>,
    PyReadonlyArray1<'py, isize>,
    Option<PyReadonlyArray1<'py, usize>>,
    bool,
);

/// [`Packed`] as other threads may see it.
#[derive(Clone, Copy)]
struct Labelled<'a> {
    features: ArrayView2<'a, f64>,
    task: &'a [isize],
    class: &'a [isize],
    rows: Option<&'a [usize]>,
    is_labelled: bool,
}

impl Packed<'_> {
    fn view(&self) -> PyResult<Labelled<'_>> {
        Ok(Labelled {
            features: self.0.as_array(),
            task: self.1.as_slice()?,
            class: self.2.as_slice()?,
            rows: self.3.as_ref().map(|rows| rows.as_slice()).transpose()?,
            is_labelled: self.4,
        })
    }
}

impl Labelled<'_> {
    fn with<T>(self, job: impl FnOnce(&Tasks) -> ldcc::Result<T>) -> ldcc::Result<T> {
        let grouping = match self.rows {
            Some(rows) => Grouping::of_rows(rows, self.task, self.class)?,
            None => Grouping::new(self.features, self.task, self.class)?,
        };
        let tasks = Tasks::grouped(self.features.view(), &grouping)?;
        job(&if self.is_labelled {
            tasks
        } else {
            tasks.unlabelled()
        })
    }
}

pub(crate) fn on_tasks<T: Send>(
    py: Python,
    work: &Work,
    tasks: &Packed,
    job: impl FnOnce(&Tasks, &dyn Monitor) -> ldcc::Result<T> + Send,
) -> PyResult<T> {
    let tasks = tasks.view()?;
    work.run(py, |session| {
        tasks
            .with(|tasks| job(tasks, &session.progress("LDCC")))
            .map_err(Error::from)
    })
}

/// The vectors of some tasks. They never change.
#[pyclass(frozen, module = "varmix._native")]
pub(crate) struct StoredVectors(pub(crate) Vectors);

#[pymethods]
impl StoredVectors {
    #[new]
    fn load(bytes: &[u8]) -> PyResult<Self> {
        Vectors::from_bytes(bytes).map(Self).map_err(refuse)
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> (Bound<'py, PyType>, (Vec<u8>,)) {
        (py.get_type::<Self>(), (self.to_bytes(),))
    }

    fn to_bytes(&self) -> Vec<u8> {
        self.0.to_bytes()
    }

    fn values<'py>(&self, py: Python<'py>) -> Matrix<'py> {
        self.0.values().to_pyarray(py)
    }

    fn names(&self) -> &[String] {
        self.0.names()
    }

    fn metric(&self) -> String {
        self.0.metric().to_string()
    }
}

/// One side of a comparison.
#[derive(FromPyObject)]
pub(crate) enum Side<'py> {
    Vectors(Bound<'py, StoredVectors>),
    Tasks(Packed<'py>),
}

/// [`Side`] as other threads may see it.
enum Seen<'a> {
    Vectors(&'a Vectors),
    Tasks(Labelled<'a>),
}

impl Side<'_> {
    fn view(&self) -> PyResult<Seen<'_>> {
        Ok(match self {
            Self::Vectors(stored) => Seen::Vectors(&stored.get().0),
            Self::Tasks(packed) => Seen::Tasks(packed.view()?),
        })
    }
}

impl Seen<'_> {
    fn with<T>(self, job: impl FnOnce(&TaskSet) -> ldcc::Result<T>) -> ldcc::Result<T> {
        match self {
            Self::Vectors(vectors) => job(&vectors.into()),
            Self::Tasks(labelled) => labelled.with(|tasks| job(&tasks.into())),
        }
    }
}

/// Queries, a pool, and the metric to compare them by if it is not the default.
#[derive(FromPyObject)]
pub(crate) struct Sides<'py>(Side<'py>, Side<'py>, Option<String>);

impl Sides<'_> {
    /// The job's result, and the comparison's notes.
    pub(crate) fn run<T: Send>(
        &self,
        py: Python,
        work: &Work,
        (model, question): (&Model, Question),
        job: impl FnOnce(&Comparison, &dyn Monitor) -> ldcc::Result<T> + Send,
    ) -> PyResult<(T, Vec<String>)> {
        let metric = self
            .2
            .as_deref()
            .map(str::parse)
            .transpose()
            .map_err(refuse)?;
        let (queries, pool) = (self.0.view()?, self.1.view()?);
        work.run(py, |session| {
            let monitor = &session.progress("LDCC");
            let compare = |queries: &TaskSet, pool: &TaskSet| {
                let comparison = model.compare(queries, pool, question, metric, monitor)?;
                Ok((
                    job(&comparison, monitor)?,
                    comparison.notes().iter().map(ToString::to_string).collect(),
                ))
            };
            Ok(queries.with(|queries| pool.with(|pool| compare(queries, pool)))?)
        })
    }
}

pub(crate) type Positions<'py> = Bound<'py, PyArray1<isize>>;

#[pyfunction]
pub(crate) fn select_by_distance<'py>(
    py: Python<'py>,
    work: &Work,
    pool: Side,
    distances: Vec<f64>,
    count: usize,
    penalty: Option<f64>,
) -> PyResult<Positions<'py>> {
    let (pool, penalty) = (pool.view()?, penalty.unwrap_or(ldcc::REPEAT_PENALTY));
    let chosen = work.run(py, |session| {
        Ok(pool.with(|pool| {
            pool.select_by_distance(&distances, count, penalty, &session.progress("LDCC"))
        })?)
    })?;
    Ok(indices(py, chosen.tasks))
}

/// The row and the task of each drawn item, given each row's group and class as numbers.
#[pyfunction]
pub(crate) fn draw_tasks<'py>(
    py: Python<'py>,
    labels: Vec<(usize, usize)>,
    sampling: Vec<String>,
    seed: u64,
) -> PyResult<(Positions<'py>, Positions<'py>)> {
    /// 4 GB of rows and tasks.
    const MOST_ITEMS: usize = 1 << 28;
    let sampling: Sampling = experiments::options(&sampling).map_err(raise)?;
    let names: Vec<_> = labels
        .iter()
        .map(|(group, class)| (group.to_string(), class.to_string()))
        .collect();
    let pool = Pool::from_labels(
        names
            .iter()
            .map(|(group, class)| (group.as_str(), class.as_str())),
    );
    let sampler = Sampler::new(pool, sampling, seed, 0).map_err(refuse)?;
    let most = sampling
        .max_ways
        .saturating_mul(sampling.shots)
        .min(labels.len());
    if most.saturating_mul(sampling.count) > MOST_ITEMS {
        return Err(refuse(format!(
            "the tasks would pass the limit of {MOST_ITEMS} items; lower `count`"
        )));
    }
    let (mut rows, mut tasks) = (Vec::new(), Vec::new());
    for task in 0..sampler.count() {
        sampler.draw(task, |_, drawn| rows.extend(drawn));
        tasks.resize(rows.len(), task);
    }
    Ok((indices(py, rows), indices(py, tasks)))
}
