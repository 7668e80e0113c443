//! Filling missing cells with their expected values, and saying how sure that is.

use std::ops::Range;
use std::sync::Mutex;

use ndarray::{Array2, ArrayView2, Axis, s};
use rayon::prelude::*;

use super::experts::{Expert, with_experts};
use super::fitted::Model;
use crate::blocks::Scoring;
use crate::engine::CHUNK;
use crate::gating::most_likely;
use crate::prediction::{Guesses, Support};
use crate::{ColumnType, Data, Error};

/// A component has a say in a row's missing cells from this probability on.
const HAS_A_SAY: f64 = 1e-9;
/// The same for a component of the committee, which is one of many and need not be so exact.
const MEMBER_HAS_A_SAY: f64 = 1e-3;
/// The clusters' say in a prediction, where the committee and the regression each have 1. They know
/// only the columns that shape them.
const SAY_OF_CLUSTERS: f64 = 0.5;
/// The most cells in all the draws together: 8 GB.
const MOST_DRAWN_CELLS: usize = 1 << 30;
/// The most cells that one thread guesses at a time.
const CELLS_AT_ONCE: usize = 1 << 19;

/// A table with its missing cells filled. Each array is rows × columns.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Imputation {
    /// The table with each missing cell at its expected value, or for a category its likeliest level.
    pub mean: Array2<f64>,
    /// The standard deviation of each filled cell, and 0 in the others. For a category it is the
    /// chance that the level is wrong.
    pub deviation: Array2<f64>,
    /// Copies of the table with the missing cells drawn at random, for multiple imputation. Each
    /// copy also draws the model's parameters.
    pub draws: Vec<Array2<f64>>,
}

/// What filling gives beside the [`Imputation`].
pub(super) struct Filled {
    pub(super) mean: Array2<f64>,
    pub(super) deviation: Array2<f64>,
    /// The cells that the clusters predict so much better than the regression that they alone draw them.
    pub(super) by_clusters: Array2<bool>,
}

/// One filled cell: its row and column, and its entries in [`Filled`].
struct Guessed {
    at: (usize, usize),
    mean: f64,
    deviation: f64,
    by_clusters: bool,
}

impl Model {
    /// The rows with each missing cell replaced by its expected value, or for a category its likeliest level.
    pub fn impute(&self, values: ArrayView2<f64>) -> Result<Array2<f64>, Error> {
        self.filled_in(Data::new(values))
    }

    pub(super) fn filled_in(&self, data: Data) -> Result<Array2<f64>, Error> {
        Ok(self.filled(data)?.mean)
    }

    /// The same with each filled cell's deviation, and some draws. Weights and labels play no part.
    pub fn imputation(&self, data: Data, draws: usize, seed: u64) -> Result<Imputation, Error> {
        if draws.saturating_mul(data.values.len().max(1 << 10)) > MOST_DRAWN_CELLS {
            return Err(Error::Shape(format!(
                "{draws} draws of this table would not fit in memory; ask for fewer"
            )));
        }
        let filled = self.filled(data.plain())?;
        let draws = (0..draws)
            .into_par_iter()
            .map(|number| self.drawn(data.plain(), &filled.by_clusters, seed, number));
        Ok(Imputation {
            draws: draws.collect::<Result<_, _>>()?,
            mean: filled.mean,
            deviation: filled.deviation,
        })
    }

    pub(super) fn support(&self, n: usize) -> &Support {
        self.predictor.supports.get(n).unwrap_or(&Support::ANY)
    }

    fn filled(&self, data: Data) -> Result<Filled, Error> {
        self.check(data)?;
        let all = Mutex::new(Filled {
            mean: data.values.as_standard_layout().into_owned(),
            deviation: Array2::zeros(data.values.dim()),
            by_clusters: Array2::from_elem(data.values.dim(), false),
        });
        let (rows, size) = (
            data.values.nrows(),
            (CELLS_AT_ONCE / self.columns()).clamp(1, CHUNK),
        );
        let fill = |experts: &[&Expert]| {
            (0..rows).into_par_iter().step_by(size).for_each(|first| {
                let cells = self.guessed(experts, data, first..rows.min(first + size));
                let mut all = all.lock().expect("no holder panics");
                for Guessed {
                    at,
                    mean,
                    deviation,
                    by_clusters,
                } in cells
                {
                    (all.mean[at], all.deviation[at], all.by_clusters[at]) =
                        (mean, deviation, by_clusters);
                }
            });
        };
        if data.values.iter().any(|cell| cell.is_nan()) {
            let mixtures = std::iter::once(&self.mixture).chain(&self.predictor.committee);
            with_experts(&Vec::from_iter(mixtures), data, &[], &fill)?;
        }
        Ok(all.into_inner().expect("no holder panics"))
    }

    /// The missing cells of the rows at `places`, pooled from the clusters (the first expert), the
    /// committee (the others) and the regression.
    fn guessed(&self, experts: &[&Expert], data: Data, places: Range<usize>) -> Vec<Guessed> {
        let cells = data.values.slice(s![places.clone(), ..]);
        let missing = Vec::from_iter(
            cells
                .indexed_iter()
                .filter(|own| own.1.is_nan())
                .map(|own| own.0),
        );
        let origins = self.clusters[0].centre.view();
        let [mut own, mut of_committee, mut of_regression, mut pooled] =
            [(); 4].map(|_| Guesses::new(places.len(), &self.column_types, origins));
        experts[0].guess(data, places.clone(), HAS_A_SAY, &mut own);
        for member in &experts[1..] {
            member.guess(data, places.clone(), MEMBER_HAS_A_SAY, &mut of_committee);
        }
        if let Some(regression) = &self.predictor.regression {
            let rows = missing.chunk_by(|a, b| a.0 == b.0).map(|own| own[0].0);
            rows.for_each(|t| regression.guess(cells.row(t), t, &mut of_regression));
        }
        let pool = |(t, n): (usize, usize)| {
            pooled.pool(&own, (t, n), SAY_OF_CLUSTERS);
            pooled.pool(&of_committee, (t, n), 1.0);
            pooled.pool(&of_regression, (t, n), 1.0);
            let (row, kind) = (places.start + t, &self.column_types[n].kind);
            // A column that nothing models has its centre in the row's likeliest cluster.
            let (value, deviation) = pooled.get(t, n).unwrap_or_else(|| {
                let cluster = self.membership[most_likely(experts[0].probabilities, row)];
                (
                    self.clusters[cluster].centre[n],
                    self.clusters[cluster].noise[n],
                )
            });
            let is_surer = |(own, other): ((f64, f64), (f64, f64))| 2.0 * own.1 < other.1;
            let both = own.get(t, n).zip(of_regression.get(t, n));
            Guessed {
                at: (row, n),
                mean: self.support(n).expected(value, deviation, kind),
                deviation,
                by_clusters: *kind == ColumnType::Number && both.is_some_and(is_surer),
            }
        };
        missing.into_iter().map(pool).collect()
    }

    /// Mixes the committee's and the regression's probabilities of each class into the clusters' own.
    /// What those leave to classes that are new stays as it is.
    pub(super) fn pool_classes(&self, data: Data, classes: &mut Array2<f64>) -> Result<(), Error> {
        let Some(regression) = self
            .predictor
            .regression
            .as_ref()
            .filter(|_| !classes.is_empty() && self.transitions().is_none())
        else {
            return Ok(());
        };
        let (known, mut sums) = (classes.sum_axis(Axis(1)), &*classes * SAY_OF_CLUSTERS);
        let say = 1.0 / self.predictor.committee.len().max(1) as f64;
        for member in &self.predictor.committee {
            let probabilities = member.with_table(data, |table| {
                member.assign(&table, Scoring::Shares).probabilities
            })?;
            for (line, class) in probabilities.iter().zip(&member.assignment.classes) {
                class
                    .filter(|&class| class < sums.ncols())
                    .inspect(|&class| {
                        sums.column_mut(class)
                            .scaled_add(say, &ndarray::aview1(line))
                    });
            }
        }
        let rows: Vec<_> = sums.outer_iter_mut().collect();
        rows.into_par_iter()
            .enumerate()
            .for_each(|(t, own)| regression.classify(data.values.row(t), own));
        *classes = &sums * &(known / sums.sum_axis(Axis(1))).insert_axis(Axis(1));
        Ok(())
    }
}
