//! The vector that `contrast` compares. It does not use the themes, and sees the features in the
//! units that were tuned for `domain`.
//!
//! `contrast` works on *damped* components. A few leading ones hold much of an embedding's variance
//! and would decide every distance, so each is shrunk towards the variance of the last one kept.
//! None is stretched, which would blow up noise.

use math::{Monitor, Uncounted, linalg};
use ndarray::{Array1, Array2, ArrayView2, Axis, aview1, s};

use super::blocks::{CALIBRATION_TASKS, push_symmetric};
use super::{Describe, Scaling};
use crate::error::Result;
use crate::image_theme::Moments;
use crate::options::Covariance;
use crate::projection::Projection;
use crate::tasks::{Task, Tasks, gather};

/// The principal components that are damped, and on which `contrast` is taken.
pub(crate) const COMPONENTS: usize = 64;
/// How far the damping goes, from 0 for none to 1 for whitening. Whitening would also hide that
/// the leading components matter more to a learner.
const DAMPING: f64 = 0.75;
/// Directions that a task teaches a learner to ignore count for more than those that it teaches
/// it to use: a task has many more items than classes, so they are better known.
const WITHIN_WEIGHT: f64 = 1.25;
/// Scatter says nothing of where a task lies. Within one kind of data that hardly matters to a
/// learner, so the weight is slight: means must be over four deviations of a task's items apart
/// to cost as much as scatters that have nothing in common.
const PLACE_WEIGHT: f64 = 0.1;

/// What `contrast` keeps of the training tasks.
#[derive(Clone, Debug)]
pub(crate) struct Contrast {
    /// What each centred feature is multiplied by. Stored models may have none.
    pub(crate) factors: Option<Array1<f64>>,
    /// The centre of the features as given, and the leading components of the scaled ones.
    pub(crate) projection: Projection,
    /// What each of those is multiplied by.
    pub(crate) damping: Array1<f64>,
    /// The total variance of the scaled items.
    pub(crate) item_variance: f64,
    /// The deviation of a typical task's damped components.
    pub(crate) task_deviation: f64,
}

impl Contrast {
    /// `items` are a sample of those of `tasks`. It sees them in the units of `scaling`.
    pub(crate) fn learn(
        items: ArrayView2<f64>,
        scaling: &Scaling,
        tasks: &Tasks,
        monitor: &dyn Monitor,
    ) -> Result<Self> {
        let scaled = (&items - &scaling.centre) * &scaling.factors;
        let mut contrast = Self::of_items(scaled.view())?;
        contrast.projection.centre =
            &contrast.projection.centre / &scaling.factors + &scaling.centre;
        contrast.factors = Some(scaling.factors.clone());
        contrast.calibrated(tasks, monitor)
    }

    /// The same on the features as given, as the vectors of models of format 1 were made.
    pub(crate) fn learn_unscaled(
        items: ArrayView2<f64>,
        tasks: &Tasks,
        monitor: &dyn Monitor,
    ) -> Result<Self> {
        Self::of_items(items)?.calibrated(tasks, monitor)
    }

    /// One that has seen items, but no task yet.
    fn of_items(items: ArrayView2<f64>) -> Result<Self> {
        let projection = Projection::fit(items, COMPONENTS)?;
        let item_variance =
            Moments::of_all(items, Covariance::Diagonal).total_scatter() / items.nrows() as f64;
        let variances = projection.apply(items)?.var_axis(Axis(0), 0.0);
        // The last component of narrow data may have no variance at all.
        let level = variances[variances.len() - 1].max(item_variance / items.ncols() as f64);
        let damping = variances.mapv(|variance| (level / variance).min(1.0).powf(DAMPING / 2.0));
        Ok(Self {
            factors: None,
            projection,
            damping,
            item_variance,
            task_deviation: 0.0,
        })
    }

    fn calibrated(self, tasks: &Tasks, monitor: &dyn Monitor) -> Result<Self> {
        let (damped, sample) = (
            self.components().apply(tasks.features)? * &self.damping,
            tasks.sample(CALIBRATION_TASKS),
        );
        let describe = |task: &Task, out: &mut Vec<f64>| {
            *out = vec![
                gather(damped.view(), &task.items)
                    .var_axis(Axis(0), 0.0)
                    .sum()
                    .sqrt(),
            ];
        };
        let mut sum = 0.0;
        sample.in_waves(&Uncounted(monitor), &describe, &mut |wave| {
            sum += wave.iter().flatten().sum::<f64>()
        })?;
        Ok(Self {
            task_deviation: sum / sample.count() as f64,
            ..self
        })
    }

    /// From the features as given to the leading components. Its basis is not orthonormal.
    pub(crate) fn components(&self) -> Projection {
        let mut components = self.projection.clone();
        if let Some(factors) = &self.factors {
            components.basis *= &factors.view().insert_axis(Axis(1));
        }
        components
    }

    /// All the features of `items`, centred and scaled.
    pub(crate) fn scaled(&self, items: ArrayView2<f64>) -> Array2<f64> {
        let mut scaled = &items - &self.projection.centre;
        if let Some(factors) = &self.factors {
            scaled *= factors;
        }
        scaled
    }

    pub(crate) fn describer(&self, features: ArrayView2<f64>) -> Result<Describe<'_>> {
        let damped = self.components().apply(features)? * &self.damping;
        Ok(Box::new(move |task, out| {
            self.describe(gather(damped.view(), &task.items), task, out)
        }))
    }

    /// Replaces `out` by the task's vector: B / tr B − 1.25 W / tr W at unit length,
    /// for the scatters B between its classes and W within them, and then its mean.
    fn describe(&self, mut items: Array2<f64>, task: &Task, out: &mut Vec<f64>) {
        let mean = items.sum_axis(Axis(0)) / items.nrows() as f64;
        let mut classes = Array2::zeros((task.labels.len(), mean.len()));
        for (class, mut centre) in classes.rows_mut().into_iter().enumerate() {
            let mut own = items.slice_mut(s![task.span(class), ..]);
            centre.assign(&(own.sum_axis(Axis(0)) / own.nrows() as f64));
            own -= &centre;
        }
        classes -= &(classes.sum_axis(Axis(0)) / classes.nrows() as f64);

        let mut contrast = Array2::zeros((mean.len(), mean.len()));
        for (rows, weight) in [(&classes, 1.0), (&items, -WITHIN_WEIGHT)] {
            let trace = rows.pow2().sum();
            // One class, or one shot, leaves nothing but rounding.
            if trace > 1e-20 * self.item_variance {
                linalg::add_product(contrast.view_mut(), weight / trace, rows.t(), rows.view());
            }
        }
        out.clear();
        push_symmetric(contrast.view(), out);
        let norm = aview1(out).dot(&aview1(out)).sqrt().max(f64::MIN_POSITIVE);
        out.iter_mut().for_each(|entry| *entry /= norm);
        // Tasks of one item have no spread of their own.
        let own = Some(self.task_deviation.powi(2)).filter(|&own| own > 1e-12 * self.item_variance);
        out.extend(mean * (PLACE_WEIGHT / own.unwrap_or(self.item_variance)).sqrt());
    }
}
