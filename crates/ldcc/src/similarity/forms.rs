//! Every distance as a dot product of one vector for each task, its *form*.
//!
//! All pairs are then a matrix product, and a mean distance is a product with a mean form.

use math::{Monitor, dirichlet};
use ndarray::{Array1, ArrayView2, aview1};
use rayon::prelude::*;

use crate::error::{Error, Result, proceed};
use crate::inference::{Posterior, infer};
use crate::metric::Metric;
use crate::model::Model;
use crate::summary::Summariser;
use crate::tasks::{Task, Tasks};

/// Tasks whose means are taken in parallel at once.
const WAVE: usize = 512;

/// Which argument of the distance a task is.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Side {
    Query,
    Pool,
}

impl Side {
    pub(super) fn opposite(self) -> Self {
        if self == Self::Query {
            Self::Pool
        } else {
            Self::Query
        }
    }

    /// Appends the form for KL[Dir(q) ‖ Dir(p)] = ln B(p) − p · ⟨ln φ⟩ + (q · ⟨ln φ⟩ − ln B(q)).
    pub(super) fn push_kl(self, lambda: &[f64], form: &mut Vec<f64>) {
        if self == Self::Pool {
            form.extend(lambda);
            return form.extend([dirichlet::ln_beta(lambda), 1.0]);
        }
        let mut own = -dirichlet::ln_beta(lambda);
        for (ln, lambda) in dirichlet::expected_ln(lambda).zip(lambda) {
            own += lambda * ln;
            form.push(-ln);
        }
        form.extend([1.0, own]);
    }

    /// Turns a point into its form for ‖q − p‖² = −2 q · p + ‖p‖² + ‖q‖².
    fn make_euclidean(self, point: &mut Vec<f64>) {
        let square = aview1(point).dot(&aview1(point));
        if self == Self::Pool {
            return point.extend([square, 1.0]);
        }
        point.iter_mut().for_each(|value| *value *= -2.0);
        point.extend([1.0, square]);
    }
}

impl Model {
    /// Gives `take` the forms of one wave of tasks after another, as the rows of a matrix.
    pub(super) fn forms(
        &self,
        tasks: &Tasks,
        metric: Metric,
        side: Side,
        monitor: &dyn Monitor,
        take: &mut dyn FnMut(ArrayView2<f64>),
    ) -> Result<()> {
        let (mut joined, mut done, mut overflowed) = (Vec::new(), 0, None);
        let mut take_wave = |wave: &[Vec<f64>]| {
            joined.clear();
            wave.iter().for_each(|form| joined.extend_from_slice(form));
            // The last two entries hold the sum of the squares of the rest.
            let is_usable = |form: &Vec<f64>| {
                form[form.len() - 2..]
                    .iter()
                    .all(|value| value.abs() < 1e280)
            };
            overflowed = overflowed.or(wave
                .iter()
                .position(|form| !is_usable(form))
                .map(|i| done + i));
            done += wave.len();
            if overflowed.is_none() {
                take(
                    ArrayView2::from_shape((wave.len(), wave[0].len()), &joined)
                        .expect("forms of one length"),
                );
            }
        };
        self.in_modelled_space(tasks, |tasks| match metric {
            Metric::Kl => {
                let describe = |_: &Task, posterior: &Posterior, form: &mut Vec<f64>| {
                    form.clear();
                    side.push_kl(&posterior.lambda, form);
                };
                infer(&self.parameters, tasks, monitor, &describe, &mut take_wave)
            }
            Metric::Moments => {
                let summariser =
                    Summariser::new(&self.parameters, &self.calibration, tasks.features)?;
                let describe = |task: &Task, posterior: &Posterior, form: &mut Vec<f64>| {
                    summariser.summarise(task, posterior, form);
                    summariser.normalise(form);
                    side.make_euclidean(form);
                };
                infer(&self.parameters, tasks, monitor, &describe, &mut take_wave)
            }
            Metric::Mean => self.mean_forms(tasks, side, monitor, &mut take_wave),
        })?;
        overflowed.map_or(Ok(()), |task| {
            Err(Error::TooFar {
                row: tasks.get(task)?.items[0],
            })
        })
    }

    fn mean_forms(
        &self,
        tasks: &Tasks,
        side: Side,
        monitor: &dyn Monitor,
        take: &mut dyn FnMut(&[Vec<f64>]),
    ) -> Result<()> {
        let (centre, unit) = (
            &self.calibration.projection.centre,
            self.calibration.item_variance.sqrt(),
        );
        let form = |index: usize| {
            let task = tasks.get(index)?;
            let mut sum = Array1::zeros(centre.len());
            for &row in &task.items {
                ndarray::azip!((sum in &mut sum, x in tasks.features.row(row), centre in centre) *sum += x - centre);
            }
            let mut form = (sum / (task.items.len() as f64 * unit)).to_vec();
            side.make_euclidean(&mut form);
            Ok(form)
        };
        for first in (0..tasks.count()).step_by(WAVE) {
            proceed(monitor)?;
            let wave: Vec<Result<_>> = (first..tasks.count().min(first + WAVE))
                .into_par_iter()
                .map(form)
                .collect();
            let wave = wave.into_iter().collect::<Result<Vec<_>>>()?;
            take(&wave);
            monitor.advance(wave.len() as u64);
        }
        Ok(())
    }
}
