//! The summary of a task that the `moments` distance compares.
//!
//! On at most 32 principal components, a task of N items has three blocks: its mean; the square
//! root of its covariance; and for each image theme Σₙ rₙₖ chol(Σₖ)⁻¹(xₙ − μₖ) / (N √πₖ).

use math::{Monitor, Uncounted, linalg};
use ndarray::{Array2, ArrayView2, Axis};

use super::blocks::{CALIBRATION_TASKS, Normaliser, absorb, faded, push_symmetric, triangle};
use super::root::covariance_root;
use crate::error::{Error, Result};
use crate::image_theme::Moments;
use crate::inference::{Posterior, infer};
use crate::options::Covariance;
use crate::parameters::Parameters;
use crate::projection::Projection;
use crate::tasks::{Task, Tasks, gather};

/// The covariance block grows with the square of this.
const MOST_COMPONENTS: usize = 32;
/// Keeps 1/√π finite for unused themes.
const LEAST_SHARE: f64 = 1e-4;

/// What the distances keep of the training tasks.
#[derive(Clone, Debug)]
pub(crate) struct Calibration {
    /// From the modelled space to the components that are summarised.
    pub(crate) projection: Projection,
    /// The total variance of the items in the modelled space.
    pub(crate) item_variance: f64,
    /// The mean and scatter of each entry of the training tasks' summaries.
    pub(crate) summaries: Moments,
}

impl Calibration {
    /// One that has seen items, but no task yet.
    pub(crate) fn new(items: ArrayView2<f64>) -> Result<Self> {
        let projection = Projection::fit(items, MOST_COMPONENTS)?;
        let item_variance =
            Moments::of_all(items, Covariance::Diagonal).total_scatter() / items.nrows() as f64;
        Ok(Self {
            projection,
            item_variance,
            summaries: Moments::empty(0, Covariance::Diagonal),
        })
    }

    /// The lengths of the three blocks.
    pub(crate) fn blocks(themes: usize, components: usize) -> [usize; 3] {
        [components, triangle(components), themes * components]
    }

    /// This one without the tasks that it has seen.
    pub(crate) fn forgotten(&self) -> Self {
        Self {
            summaries: Moments::empty(0, Covariance::Diagonal),
            ..self.clone()
        }
    }

    /// This one after also seeing a sample of `tasks`. Earlier tasks fade as later ones come.
    pub(crate) fn extended(
        &self,
        parameters: &Parameters,
        tasks: &Tasks,
        monitor: &dyn Monitor,
    ) -> Result<Self> {
        let mut summaries = faded(&self.summaries);
        let summariser = Summariser::new(parameters, self, tasks.features)?;
        let describe = |task: &Task, posterior: &Posterior, out: &mut Vec<f64>| {
            summariser.summarise(task, posterior, out)
        };
        let mut take = |wave: &[Vec<f64>]| absorb(&mut summaries, wave);
        infer(
            parameters,
            &tasks.sample(CALIBRATION_TASKS),
            &Uncounted(monitor),
            &describe,
            &mut take,
        )?;
        Ok(Self {
            summaries,
            ..self.clone()
        })
    }
}

/// Summarises tasks over one matrix of items.
pub(crate) struct Summariser<'a> {
    /// The items' components.
    items: Array2<f64>,
    /// The components of each μ.
    means: Array2<f64>,
    /// chol(Σₖ)⁻¹ / √πₖ on the components.
    whiteners: Vec<Array2<f64>>,
    normaliser: Normaliser<'a>,
}

impl<'a> Summariser<'a> {
    pub(crate) fn new(
        parameters: &Parameters,
        calibration: &'a Calibration,
        features: ArrayView2<f64>,
    ) -> Result<Self> {
        let (projection, themes) = (&calibration.projection, &parameters.image_themes);
        let basis = projection.basis();
        let means =
            Array2::from_shape_fn((themes.len(), basis.nrows()), |(k, d)| themes[k].mean[d]);
        let whitener = |k: usize| {
            let covariance = linalg::product(basis.t(), themes[k].spread_times(basis).view());
            let lower = linalg::cholesky(covariance.view()).ok_or(Error::Singular {
                floor: parameters.floor,
            })?;
            Ok(linalg::invert_lower(lower.view())
                / parameters.image_shares[k].max(LEAST_SHARE).sqrt())
        };
        let natural = [
            calibration.item_variance,
            calibration.item_variance,
            basis.ncols() as f64,
        ];
        let blocks = Calibration::blocks(themes.len(), basis.ncols());
        Ok(Self {
            items: projection.apply(features)?,
            means: projection.apply(means.view())?,
            whiteners: (0..themes.len()).map(whitener).collect::<Result<_>>()?,
            normaliser: Normaliser::new(&calibration.summaries, blocks.into_iter().zip(natural)),
        })
    }

    /// Replaces `out` by the task's three blocks.
    pub(crate) fn summarise(&self, task: &Task, posterior: &Posterior, out: &mut Vec<f64>) {
        let mut items = gather(self.items.view(), &task.items);
        let count = items.nrows() as f64;
        let mean = items.sum_axis(Axis(0)) / count;
        items -= &mean;
        out.clear();
        out.extend(&mean);

        push_symmetric(covariance_root(items.view()).view(), out);

        let shape = (task.items.len(), self.whiteners.len());
        let responsibilities =
            ArrayView2::from_shape(shape, &posterior.responsibilities).expect("one row an item");
        let weights = responsibilities.sum_axis(Axis(0)).insert_axis(Axis(1));
        let offsets = (linalg::product(responsibilities.t(), items.view())
            + (&mean - &self.means) * weights)
            / count;
        for (whitener, offset) in self.whiteners.iter().zip(offsets.rows()) {
            out.extend(whitener.rows().into_iter().map(|row| row.dot(&offset)));
        }
    }

    /// Makes a summary ready to be compared.
    pub(crate) fn normalise(&self, summary: &mut Vec<f64>) {
        self.normaliser.normalise(summary);
    }
}
