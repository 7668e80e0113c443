//! Filling gaps, and saying how sure that is.

use ndarray::{Array2, ArrayView2, Axis, Zip};
use ndarray_rand::rand::Rng;
use rayon::prelude::*;

use super::apply::{PART, part};
use super::fitted::Model;
use crate::assignment::Lines;
use crate::data::Rows;
use crate::kind::Scoring;
use crate::{Data, Error};

/// A cluster has a say in a row's gaps from this probability on.
const HAS_A_SAY: f64 = 1e-9;
/// The most cells in all the draws together: 8 GB.
const MOST_DRAWN_CELLS: usize = 1 << 30;

/// A table with its gaps filled. Each array is rows × columns.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Imputation {
    /// The table with each gap at its expected value.
    pub mean: Array2<f64>,
    /// The standard deviation of each filled cell, and 0 in the others.
    pub deviation: Array2<f64>,
    /// Copies of the table with the gaps drawn at random, for multiple imputation.
    pub draws: Vec<Array2<f64>>,
}

impl Model {
    /// The rows with each gap replaced by its expected value, averaged over the clusters by
    /// [`Inference::probabilities`](crate::Inference::probabilities).
    pub fn impute(&self, values: ArrayView2<f64>) -> Result<Array2<f64>, Error> {
        let rows = self.rows(Data::new(values))?;
        Ok(self.means(&rows, &self.assign(&rows, Scoring::Shares).probabilities))
    }

    /// The same with each filled cell's deviation, and some draws. Weights and labels play no part.
    pub fn imputation(&self, data: Data, draws: usize, seed: u64) -> Result<Imputation, Error> {
        let (rows, scaling) = (self.rows(data.plain())?, &self.context.scaling);
        if draws.saturating_mul(data.values.len().max(1 << 10)) > MOST_DRAWN_CELLS {
            return Err(Error::Shape(format!(
                "{draws} draws of this table would not fit in memory; ask for fewer"
            )));
        }
        let probabilities = self.assign(&rows, Scoring::Shares).probabilities;
        let mean = self.means(&rows, &probabilities);
        let (mut deviation, mut drawn) = (Array2::zeros(mean.dim()), vec![mean.clone(); draws]);
        let mut parts: Vec<_> = deviation
            .axis_chunks_iter_mut(Axis(0), PART)
            .map(|part| (part, Vec::new()))
            .collect();
        for table in &mut drawn {
            parts
                .iter_mut()
                .zip(table.axis_chunks_iter_mut(Axis(0), PART))
                .for_each(|(part, own)| part.1.push(own));
        }
        parts
            .into_par_iter()
            .enumerate()
            .for_each(|(index, (mut variances, mut drawn))| {
                let mut random = math::random(seed, index as u64);
                // A draw comes from the cluster in which the row's probabilities add up past its number.
                let mut numbers = Array2::from_shape_simple_fn((variances.nrows(), draws), || {
                    random.random::<f64>()
                });
                self.by_cluster(
                    &rows,
                    part(index, &rows),
                    has_a_say(&rows, &probabilities),
                    |c, own, places| {
                        let expected = scaling.recorded(self.kind.expected(&self.context, own, c));
                        for (at, (doubt, &t)) in self
                            .kind
                            .doubts(&self.context, own, c)
                            .iter()
                            .zip(places)
                            .enumerate()
                        {
                            let gaps =
                                || (0..self.columns()).filter(|&n| data.values[(t, n)].is_nan());
                            for n in gaps() {
                                let square = doubt.variances[n] * scaling.scale[n].powi(2)
                                    + (expected[(at, n)] - mean[(t, n)]).powi(2);
                                variances[(t % PART, n)] += probabilities[c][t] * square;
                            }
                            for (table, number) in drawn.iter_mut().zip(numbers.row_mut(t % PART)) {
                                if (0.0..probabilities[c][t]).contains(number) {
                                    let row = (doubt.draw)(&mut random);
                                    gaps().for_each(|n| {
                                        table[(t % PART, n)] = scaling.grains[n]
                                            .clip(scaling.offset[n] + scaling.scale[n] * row[n])
                                    });
                                }
                                *number -= probabilities[c][t];
                            }
                        }
                    },
                );
                variances.mapv_inplace(f64::sqrt);
            });
        Ok(Imputation {
            mean,
            deviation,
            draws: drawn,
        })
    }

    fn means(&self, rows: &Rows, probabilities: &Lines) -> Array2<f64> {
        let (mut filled, scaling) = (rows.recorded(), &self.context.scaling);
        let parts: Vec<_> = filled.axis_chunks_iter_mut(Axis(0), PART).collect();
        parts
            .into_par_iter()
            .enumerate()
            .for_each(|(index, mut out)| {
                let mut sums = Array2::<f64>::zeros(out.dim());
                self.by_cluster(
                    rows,
                    part(index, rows),
                    has_a_say(rows, probabilities),
                    |c, own, places| {
                        let expected = scaling.recorded(self.kind.expected(&self.context, own, c));
                        for (expected, &t) in expected.rows().into_iter().zip(places) {
                            sums.row_mut(t % PART)
                                .scaled_add(probabilities[c][t], &expected);
                        }
                    },
                );
                Zip::from(&mut out)
                    .and(&sums)
                    .for_each(|cell, &guess| *cell = if cell.is_nan() { guess } else { *cell });
            });
        filled
    }
}

/// Whether a cluster has a say in the gaps of a row.
fn has_a_say<'a>(rows: &'a Rows, probabilities: &'a Lines) -> impl Fn(usize, usize) -> bool + 'a {
    move |c, t| {
        probabilities[c][t] > HAS_A_SAY
            && rows.cells(&rows.list[t]).iter().any(|cell| cell.is_nan())
    }
}
