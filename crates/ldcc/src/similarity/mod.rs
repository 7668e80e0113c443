//! Distances between tasks, nearest tasks, and selection.

mod forms;
mod nearest;
mod repeats;
mod select;

use math::{Monitor, linalg};
use ndarray::{Array1, Array2, ArrayView2, Axis, s};

use crate::error::Result;
use crate::metric::Metric;
use crate::model::Model;
use crate::tasks::Tasks;
use forms::Side;
pub use nearest::{MOST_PAIRS, Neighbours, nearest_by_kl};
use nearest::{Search, check_pairs, not_negative};
pub use repeats::ClassMatch;
pub use select::{REPEAT_PENALTY, Selection, select_by_distance};

impl Model {
    /// Every distance, queries × pool. Refused past [`MOST_PAIRS`].
    pub fn distances(
        &self,
        queries: &Tasks,
        pool: &Tasks,
        metric: Metric,
        monitor: &dyn Monitor,
    ) -> Result<Array2<f64>> {
        check_pairs(queries.count(), pool.count())?;
        self.begin_comparing(queries, pool, monitor)?;
        let query_forms = self.all_forms(queries, metric, monitor)?;
        let mut distances = Array2::zeros((queries.count(), pool.count()));
        let mut done = 0;
        self.forms(pool, metric, Side::Pool, monitor, &mut |wave| {
            let columns = distances.slice_mut(s![.., done..done + wave.nrows()]);
            linalg::product_into(columns, query_forms.view(), wave.t());
            done += wave.nrows();
        })?;
        Ok(distances.mapv_into(not_negative))
    }

    /// Each query's mean distance to the whole pool. It takes one pass over each, and no pairs.
    pub fn mean_distances(
        &self,
        queries: &Tasks,
        pool: &Tasks,
        metric: Metric,
        monitor: &dyn Monitor,
    ) -> Result<Vec<f64>> {
        self.begin_comparing(queries, pool, monitor)?;
        self.against_mean(queries, Side::Query, pool, metric, monitor)
    }

    /// The `count` tasks of the pool nearest to each query, or all of them if it has fewer.
    /// Memory does not grow with the pool.
    pub fn nearest(
        &self,
        queries: &Tasks,
        pool: &Tasks,
        count: usize,
        metric: Metric,
        monitor: &dyn Monitor,
    ) -> Result<Neighbours> {
        let count = nearest::check_count(count, queries.count(), pool.count())?;
        self.begin_comparing(queries, pool, monitor)?;
        let mut search = Search::new(self.all_forms(queries, metric, monitor)?.view(), count);
        self.forms(pool, metric, Side::Pool, monitor, &mut |wave| {
            search.offer(wave)
        })?;
        Ok(search.finish())
    }

    /// Chooses `count` tasks of the pool to train on for `targets`.
    ///
    /// The pool is ranked by the targets' mean distance to each of its tasks, and
    /// [`select_by_distance`] picks from it. A `penalty` of 0 gives the paper's rule, closest
    /// first; [`REPEAT_PENALTY`] avoids taking the same classes again and again.
    pub fn select(
        &self,
        targets: &Tasks,
        pool: &Tasks,
        count: usize,
        metric: Metric,
        penalty: f64,
        monitor: &dyn Monitor,
    ) -> Result<Selection> {
        select::check(count, pool.count(), penalty)?;
        self.begin_comparing(targets, pool, monitor)?;
        let distances = self.against_mean(pool, Side::Pool, targets, metric, monitor)?;
        select_by_distance(pool, &distances, count, penalty, monitor)
    }

    fn begin_comparing(&self, queries: &Tasks, pool: &Tasks, monitor: &dyn Monitor) -> Result<()> {
        queries.require_width(self.features())?;
        pool.require_width(self.features())?;
        monitor.begin(
            "comparing tasks",
            queries.count() as u64 + pool.count() as u64,
        );
        Ok(())
    }

    fn all_forms(
        &self,
        queries: &Tasks,
        metric: Metric,
        monitor: &dyn Monitor,
    ) -> Result<Array2<f64>> {
        let mut values = Vec::new();
        self.forms(queries, metric, Side::Query, monitor, &mut |wave| {
            values.extend(wave)
        })?;
        let shape = (queries.count(), values.len() / queries.count());
        Ok(Array2::from_shape_vec(shape, values).expect("one row a query"))
    }

    /// The mean distance between each of `tasks`, standing on `side`, and all of `others`.
    fn against_mean(
        &self,
        tasks: &Tasks,
        side: Side,
        others: &Tasks,
        metric: Metric,
        monitor: &dyn Monitor,
    ) -> Result<Vec<f64>> {
        let mut total = Array1::zeros(1);
        let mut add = |wave: ArrayView2<f64>| total = wave.sum_axis(Axis(0)) + &total;
        self.forms(others, metric, side.opposite(), monitor, &mut add)?;
        let mean = total / others.count() as f64;
        let mut distances = Vec::new();
        self.forms(tasks, metric, side, monitor, &mut |wave| {
            distances.extend(
                wave.rows()
                    .into_iter()
                    .map(|form| not_negative(form.dot(&mean))),
            );
        })?;
        Ok(distances)
    }
}
