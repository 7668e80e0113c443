//! Distances between tasks, nearest tasks, and selection.

mod comparison;
mod describe;
mod forms;
mod nearest;
mod repeats;
mod select;
mod set;
mod vectors;

use math::Monitor;
use ndarray::Array2;

use crate::error::Result;
use crate::metric::{Metric, Question};
use crate::model::Model;
use crate::tasks::Tasks;
pub use comparison::Comparison;
pub use nearest::{MOST_PAIRS, Neighbours, nearest_by_kl};
pub use repeats::ClassMatch;
pub use select::{REPEAT_PENALTY, Selection, select_by_distance};
pub use set::TaskSet;
pub use vectors::Vectors;

/// Short forms of [`Model::compare`], for tasks and a named metric.
impl Model {
    /// [`Comparison::distances`].
    pub fn distances(
        &self,
        queries: &Tasks,
        pool: &Tasks,
        metric: Metric,
        monitor: &dyn Monitor,
    ) -> Result<Array2<f64>> {
        self.compare(queries, pool, Question::SameKind, Some(metric), monitor)?
            .distances(monitor)
    }

    /// [`Comparison::mean_distances`].
    pub fn mean_distances(
        &self,
        queries: &Tasks,
        pool: &Tasks,
        metric: Metric,
        monitor: &dyn Monitor,
    ) -> Result<Vec<f64>> {
        self.compare(queries, pool, Question::SameKind, Some(metric), monitor)?
            .mean_distances(monitor)
    }

    /// [`Comparison::nearest`].
    pub fn nearest(
        &self,
        queries: &Tasks,
        pool: &Tasks,
        count: usize,
        metric: Metric,
        monitor: &dyn Monitor,
    ) -> Result<Neighbours> {
        self.compare(queries, pool, Question::SameKind, Some(metric), monitor)?
            .nearest(count, monitor)
    }

    /// [`Comparison::select`].
    pub fn select(
        &self,
        targets: &Tasks,
        pool: &Tasks,
        count: usize,
        metric: Metric,
        penalty: f64,
        monitor: &dyn Monitor,
    ) -> Result<Selection> {
        self.compare(targets, pool, Question::Helps, Some(metric), monitor)?
            .select(count, penalty, monitor)
    }
}
