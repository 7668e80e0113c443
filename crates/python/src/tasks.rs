//! Tasks as Python hands them over.

use experiments::Error;
use ldcc::{Grouping, Metric, Monitor, Tasks};
use ndarray::ArrayView2;
use numpy::{PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::work::{Work, refuse};

/// Features, with a task number and a class number for each row.
#[derive(FromPyObject)]
pub(crate) struct Packed<'py>(
    PyReadonlyArray2<'py, f64>,
    PyReadonlyArray1<'py, isize>,
    PyReadonlyArray1<'py, isize>,
);

/// [`Packed`] as other threads may see it.
#[derive(Clone, Copy)]
struct Labelled<'a>(ArrayView2<'a, f64>, &'a [isize], &'a [isize]);

impl Packed<'_> {
    fn view(&self) -> PyResult<Labelled<'_>> {
        Ok(Labelled(
            self.0.as_array(),
            self.1.as_slice()?,
            self.2.as_slice()?,
        ))
    }
}

impl Labelled<'_> {
    fn with<T>(self, job: impl FnOnce(&Tasks) -> ldcc::Result<T>) -> ldcc::Result<T> {
        let grouping = Grouping::new(self.0, self.1, self.2)?;
        job(&Tasks::grouped(self.0.view(), &grouping)?)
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

/// Two sets of tasks, and the metric to compare them by if it is not the default.
#[derive(FromPyObject)]
pub(crate) struct Comparison<'py>(Packed<'py>, Packed<'py>, Option<String>);

impl Comparison<'_> {
    pub(crate) fn run<T: Send>(
        &self,
        py: Python,
        work: &Work,
        job: impl FnOnce(&Tasks, &Tasks, Metric, &dyn Monitor) -> ldcc::Result<T> + Send,
    ) -> PyResult<T> {
        let metric = self
            .2
            .as_deref()
            .map(str::parse)
            .transpose()
            .map_err(refuse)?
            .unwrap_or_default();
        let pool = self.1.view()?;
        on_tasks(py, work, &self.0, |queries, monitor| {
            pool.with(|pool| job(queries, pool, metric, monitor))
        })
    }
}
