//! The summary of a task that the `moments` distance compares.
//!
//! On at most 32 principal components, a task of N items has three blocks: its mean; the square
//! root of its covariance; and for each image theme Σₙ rₙₖ chol(Σₖ)⁻¹(xₙ − μₖ) / (N √πₖ). Each
//! block is centred and scaled on the training tasks, given a last entry of 1, and brought to
//! unit length, so that no block outweighs another and no task is far from all the rest.

use std::f64::consts::SQRT_2;

use math::{Monitor, Uncounted, linalg};
use ndarray::{Array2, ArrayView2, Axis, aview1, s};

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
/// Training tasks that fix the blocks' centres and scales to about 3% of their spread.
const CALIBRATION_TASKS: usize = 1000;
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
        [
            components,
            components * (components + 1) / 2,
            themes * components,
        ]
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
        let mut summaries = self.summaries.clone();
        summaries.scale((CALIBRATION_TASKS as f64 / summaries.weight).min(1.0));
        let summariser = Summariser::new(parameters, self, tasks.features)?;
        let describe = |task: &Task, posterior: &Posterior, out: &mut Vec<f64>| {
            summariser.summarise(task, posterior, out)
        };
        let mut take = |wave: &[Vec<f64>]| {
            let rows = Array2::from_shape_fn((wave.len(), wave[0].len()), |(task, entry)| {
                wave[task][entry]
            });
            summaries.absorb(Moments::of_all(rows.view(), Covariance::Diagonal));
        };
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
    calibration: &'a Calibration,
    /// The items' components.
    items: Array2<f64>,
    /// The components of each μ.
    means: Array2<f64>,
    /// chol(Σₖ)⁻¹ / √πₖ on the components.
    whiteners: Vec<Array2<f64>>,
    /// The length and the scale of each block.
    blocks: Vec<(usize, f64)>,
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
        let mut entries = calibration.summaries.scatter.iter();
        let natural = [
            calibration.item_variance,
            calibration.item_variance,
            basis.ncols() as f64,
        ];
        let block = |(length, natural): (usize, f64)| {
            let variance =
                entries.by_ref().take(length).sum::<f64>() / calibration.summaries.weight;
            // Training tasks that are all alike give no scale; the items' own stands in.
            (
                length,
                if variance > 1e-12 * natural {
                    variance
                } else {
                    natural
                }
                .sqrt(),
            )
        };
        Ok(Self {
            calibration,
            items: projection.apply(features)?,
            means: projection.apply(means.view())?,
            whiteners: (0..themes.len()).map(whitener).collect::<Result<_>>()?,
            blocks: Calibration::blocks(themes.len(), basis.ncols())
                .into_iter()
                .zip(natural)
                .map(block)
                .collect(),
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

        let root = covariance_root(items.view());
        for (i, row) in root.rows().into_iter().enumerate() {
            out.push(row[i]);
            // With this factor, Euclidean distance is the Frobenius distance of the whole matrices.
            out.extend(row.slice(s![i + 1..]).iter().map(|entry| SQRT_2 * entry));
        }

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

    /// Centres and scales each block and brings it to unit length. The three appended 1s go last.
    pub(crate) fn normalise(&self, summary: &mut Vec<f64>) {
        summary
            .iter_mut()
            .zip(&self.calibration.summaries.mean)
            .for_each(|(entry, mean)| *entry -= mean);
        let mut start = 0;
        for &(length, scale) in &self.blocks {
            let block = &mut summary[start..start + length];
            let norm = aview1(block).dot(&aview1(block)).sqrt().hypot(scale);
            block.iter_mut().for_each(|entry| *entry /= norm);
            summary.push(scale / norm);
            start += length;
        }
    }
}
