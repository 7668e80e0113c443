//! The vectors that the `domain` and `contrast` distances compare. Neither uses the themes.
//!
//! Both work on *damped* features. A few leading principal components hold much of an embedding's
//! variance and would decide every distance, while whitening would blow up noise. So each
//! component's deviation is replaced by its geometric mean with that of the last one kept.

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
const SHAPE_COMPONENTS: usize = 32;
/// Directions that a task teaches a learner to ignore count for more than those that it teaches
/// it to use: a task has many more items than classes, so they are better known.
const WITHIN_WEIGHT: f64 = 1.5;
/// Scatter says nothing of where a task lies. With this weight, means that are two deviations of
/// a task's items apart cost as much as scatters that have nothing in common.
const PLACE_WEIGHT: f64 = 0.5;

/// What the two distances keep of the training tasks.
#[derive(Clone, Debug)]
pub(crate) struct Geometry {
    /// From the features to their leading components.
    pub(crate) projection: Projection,
    /// What each of those is multiplied by. All other directions stay as they are.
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
            damping: variances.mapv(|variance| (level / variance).min(1.0).sqrt().sqrt()),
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
    }

    /// The damped mean, and the root of the second moments about the training items' centre.
    ///
    /// The mean keeps every feature, because data of a new kind differs in just those directions
    /// along which the training items do not vary.
    fn domain_blocks(&self, task: &Task, out: &mut Vec<f64>) {
        let Geometry {
            projection,
            damping,
            ..
        } = self.geometry;
        let components = gather(self.components.view(), &task.items);
        let change = components.sum_axis(Axis(0)) / task.items.len() as f64 * (damping - 1.0);
        let mean = task.mean_about(self.features, projection.centre(), 1.0);
        out.clear();
        out.extend(mean + projection.basis.dot(&change));
        let leading = components.slice(s![.., ..damping.len().min(SHAPE_COMPONENTS)]);
        push_symmetric(covariance_root(leading).view(), out);
    }

    /// Replaces `out` by the task's vector for `contrast`: B / tr B − 1.5 W / tr W at unit length,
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
