//! The vectors that the `domain` and `contrast` distances compare. Neither uses the themes.
//!
//! `contrast` works on *damped* components. A few leading ones hold much of an embedding's variance
//! and would decide every distance, so each is shrunk towards the variance of the last one kept.
//! None is stretched, which would blow up noise.

use math::{Monitor, Uncounted, linalg};
use ndarray::{Array1, Array2, ArrayView2, Axis, aview1, s};

use super::blocks::{CALIBRATION_TASKS, Normaliser, absorb, faded, push_symmetric, triangle};
use super::root::covariance_root;
use crate::error::Result;
use crate::image_theme::Moments;
use crate::options::Covariance;
use crate::projection::Projection;
use crate::tasks::{Task, Tasks, gather};

/// The principal components that are damped, and on which `contrast` is taken.
pub(crate) const COMPONENTS: usize = 64;
/// The components whose second moments `domain` holds. The root's cost grows with the cube.
const SHAPE_COMPONENTS: usize = 48;
/// What the second moments count for beside the mean. A mean alone suits sentence embeddings
/// nearly as well, but tells little about raw pixels.
const SHAPE_WEIGHT: f64 = 2.0;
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

/// What the two distances keep of the training tasks.
#[derive(Clone, Debug)]
pub(crate) struct Geometry {
    /// From the features to their leading components.
    pub(crate) projection: Projection,
    /// What `contrast` multiplies each of those by.
    pub(crate) damping: Array1<f64>,
    /// The total variance of the items.
    pub(crate) item_variance: f64,
    /// The moments of the training tasks' two blocks of `domain`, and last of the deviation of a
    /// task's damped components.
    pub(crate) summaries: Moments,
}

impl Geometry {
    /// One that has seen `items`, whose leading components `projection` gives, but no task yet.
    pub(crate) fn new(items: ArrayView2<f64>, projection: Projection) -> Result<Self> {
        let item_variance =
            Moments::of_all(items, Covariance::Diagonal).total_scatter() / items.nrows() as f64;
        let variances = projection.apply(items)?.var_axis(Axis(0), 0.0);
        // The last component of narrow data may have no variance at all.
        let level = variances[variances.len() - 1].max(item_variance / items.ncols() as f64);
        Ok(Self {
            projection,
            damping: variances.mapv(|variance| (level / variance).min(1.0).powf(DAMPING / 2.0)),
            item_variance,
            summaries: Moments::empty(0, Covariance::Diagonal),
        })
    }

    /// The lengths of the two blocks of `domain`.
    pub(crate) fn blocks(projection: &Projection) -> [usize; 2] {
        let (features, components) = projection.basis.dim();
        [features, triangle(components.min(SHAPE_COMPONENTS))]
    }

    /// This one without the tasks that it has seen.
    pub(crate) fn forgotten(&self) -> Self {
        Self {
            summaries: Moments::empty(0, Covariance::Diagonal),
            ..self.clone()
        }
    }

    /// This one after also seeing a sample of `tasks`.
    pub(crate) fn extended(&self, tasks: &Tasks, monitor: &dyn Monitor) -> Result<Self> {
        let (view, mut summaries) = (self.view(tasks.features.view())?, faded(&self.summaries));
        let describe = |task: &Task, out: &mut Vec<f64>| {
            view.domain_blocks(task, out);
            out.push(view.damped(&task.items).var_axis(Axis(0), 0.0).sum().sqrt());
        };
        let mut take = |wave: &[Vec<f64>]| absorb(&mut summaries, wave);
        tasks
            .sample(CALIBRATION_TASKS)
            .in_waves(&Uncounted(monitor), &describe, &mut take)?;
        Ok(Self {
            summaries,
            ..self.clone()
        })
    }

    pub(crate) fn view<'a>(&'a self, features: ArrayView2<'a, f64>) -> Result<View<'a>> {
        let blocks = Self::blocks(&self.projection).map(|length| (length, self.item_variance));
        // Tasks of one item have no spread of their own.
        let task_variance = self
            .summaries
            .mean
            .last()
            .map(|deviation| deviation * deviation)
            .filter(|&variance| variance > 1e-12 * self.item_variance);
        Ok(View {
            geometry: self,
            features,
            components: self.projection.apply(features)?,
            normaliser: Normaliser::new(&self.summaries, blocks).led_by_first(),
            task_variance: task_variance.unwrap_or(self.item_variance),
        })
    }
}

/// Describes tasks over one matrix of items.
pub(crate) struct View<'a> {
    geometry: &'a Geometry,
    features: ArrayView2<'a, f64>,
    components: Array2<f64>,
    normaliser: Normaliser<'a>,
    task_variance: f64,
}

impl View<'_> {
    /// Replaces `out` by the task's vector for `domain`.
    pub(crate) fn domain(&self, task: &Task, out: &mut Vec<f64>) {
        self.domain_blocks(task, out);
        self.normaliser.normalise(out);
        // The blocks' two appended entries come last.
        let (features, last, weight) = (self.features.ncols(), out.len() - 1, SHAPE_WEIGHT.sqrt());
        out[features..last - 1]
            .iter_mut()
            .for_each(|entry| *entry *= weight);
        out[last] *= weight;
    }

    /// The mean, and the root of the second moments about the training items' centre.
    ///
    /// The mean keeps every feature, because data of a new kind differs in just those directions
    /// along which the training items do not vary.
    fn domain_blocks(&self, task: &Task, out: &mut Vec<f64>) {
        let components = gather(self.components.view(), &task.items);
        out.clear();
        out.extend(task.mean_about(self.features, self.geometry.projection.centre(), 1.0));
        let leading = components.slice(s![.., ..components.ncols().min(SHAPE_COMPONENTS)]);
        push_symmetric(covariance_root(leading).view(), out);
    }

    /// Replaces `out` by the task's vector for `contrast`: B / tr B − 1.25 W / tr W at unit length,
    /// for the scatters B between its classes and W within them, and then its mean.
    pub(crate) fn contrast(&self, task: &Task, out: &mut Vec<f64>) {
        let mut items = self.damped(&task.items);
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
            if trace > 1e-20 * self.geometry.item_variance {
                linalg::add_product(contrast.view_mut(), weight / trace, rows.t(), rows.view());
            }
        }
        out.clear();
        push_symmetric(contrast.view(), out);
        let norm = aview1(out).dot(&aview1(out)).sqrt().max(f64::MIN_POSITIVE);
        out.iter_mut().for_each(|entry| *entry /= norm);
        out.extend(mean * (PLACE_WEIGHT / self.task_variance).sqrt());
    }

    fn damped(&self, rows: &[usize]) -> Array2<f64> {
        gather(self.components.view(), rows) * &self.geometry.damping
    }
}
