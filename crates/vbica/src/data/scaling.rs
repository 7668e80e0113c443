//! Standardising the columns, and what the data's precision and rank say about the noise.

use math::{LN_2PI, linalg};
use ndarray::{Array1, Array2, ArrayView1, ArrayView2, s};

use super::moments::{Moments, NOISE_FLOOR};
use super::sample::Sample;
use super::table::Data;
use crate::Error;

/// The variance of rounding to whole numbers.
const ROUNDING_VARIANCE: f64 = 1.0 / 12.0;
/// A cell counts towards its column's spread if it is within `REACH` times the `BULK` quantile of
/// the distances from the median.
const BULK: f64 = 0.9;
const REACH: f64 = 10.0;
/// A column's weight in an exact dependence counts from this size on.
const INVOLVED: f64 = 1e-4;

/// The map from the data's units to those of the priors.
#[derive(Clone, Debug)]
pub(crate) struct Scaling {
    pub(crate) offset: Array1<f64>,
    pub(crate) scale: Array1<f64>,
    /// The largest noise precision of each standardised column.
    pub(crate) ceiling: Array1<f64>,
    /// Orthonormal directions, one per row, in which the standardised data do not vary at all.
    pub(crate) dependences: Array2<f64>,
}

impl Scaling {
    pub(crate) fn new(data: Data, sample: &Sample) -> Result<Self, Error> {
        let columns = data.values.ncols();
        let (mut offset, mut scale, mut whole) = (
            Array1::zeros(columns),
            Array1::zeros(columns),
            vec![false; columns],
        );
        for column in 0..columns {
            let mut cells = cells_of(sample.data(), column);
            if !sample.whole && cells.iter().all(|cell| cell.0 == cells[0].0) {
                cells = cells_of(data, column);
            }
            if cells.is_empty() {
                return Err(Error::EmptyColumn { column });
            }
            whole[column] = cells.iter().all(|cell| cell.0.fract() == 0.0);
            (offset[column], scale[column]) = centre_and_spread(cells);
        }
        // A constant column has no scale of its own; it becomes one of the dependences.
        let varying: Vec<f64> = scale
            .iter()
            .filter(|&&scale| scale > 0.0)
            .map(|scale| scale.ln())
            .collect();
        let typical = (varying.iter().sum::<f64>() / varying.len().max(1) as f64).exp();
        let ceiling = Array1::from_shape_fn(columns, |n| match scale[n] {
            scale if whole[n] && scale > 0.0 => {
                (scale * scale / ROUNDING_VARIANCE).min(1.0 / NOISE_FLOOR)
            }
            _ => 1.0 / NOISE_FLOOR,
        });
        let constant: Vec<usize> = (0..columns).filter(|&n| scale[n] == 0.0).collect();
        scale.mapv_inplace(|scale| if scale > 0.0 { scale } else { typical });
        let mut scaling = Self {
            offset,
            scale,
            ceiling,
            dependences: Array2::zeros((0, columns)),
        };
        scaling.dependences = scaling
            .find_dependences(sample.values.view())
            .unwrap_or_else(|| {
                Array2::from_shape_fn((constant.len(), columns), |(i, n)| {
                    f64::from(constant[i] == n)
                })
            });
        Ok(scaling)
    }

    pub(crate) fn columns(&self) -> usize {
        self.scale.len()
    }

    pub(crate) fn rank(&self) -> usize {
        self.columns() - self.dependences.nrows()
    }

    pub(crate) fn standardise(&self, row: ArrayView1<f64>) -> Array1<f64> {
        (&row - &self.offset) / &self.scale
    }

    /// `None` if there are too few complete rows to tell a dependence from a lack of rows.
    fn find_dependences(&self, values: ArrayView2<f64>) -> Option<Array2<f64>> {
        let columns = self.columns();
        let (mut cells, mut weights) = (Vec::new(), Vec::new());
        for row in values
            .rows()
            .into_iter()
            .filter(|row| !row.iter().any(|value| value.is_nan()))
        {
            let row = self.standardise(row);
            // So that a wild row's rounding error cannot hide a dependence.
            weights.push(1.0 / (1.0 + row.dot(&row) / columns as f64));
            cells.extend(row);
        }
        if weights.len() < columns + 2 {
            return None;
        }
        let complete = Array2::from_shape_vec((weights.len(), columns), cells).ok()?;
        let eigen = linalg::eigen(Moments::of(complete.view(), &weights).covariance.view())?;
        let rank = eigen
            .values
            .iter()
            .filter(|&&value| value > NOISE_FLOOR)
            .count();
        (rank > 0).then(|| {
            eigen
                .vectors
                .slice(s![.., rank..])
                .t()
                .as_standard_layout()
                .into_owned()
        })
    }

    /// Which columns take part in a dependence.
    pub(crate) fn involved(&self) -> Vec<bool> {
        self.dependences
            .columns()
            .into_iter()
            .map(|weights| weights.dot(&weights).sqrt() > INVOLVED)
            .collect()
    }

    /// What conditioning the noise on the dependences adds to a row's log density, and the variance
    /// of each column's noise that it hides. Without this, the absence of noise along a dependence
    /// would be explained by spurious sources.
    pub(crate) fn conditioning(&self, precision: &[f64]) -> Option<(f64, Array1<f64>)> {
        if self.dependences.is_empty() {
            return None;
        }
        let weighted = &self.dependences / &ndarray::aview1(precision);
        let mut covariance = linalg::product(weighted.view(), self.dependences.t());
        covariance
            .diag_mut()
            .mapv_inplace(|variance| variance * (1.0 + 1e-12));
        let lower = linalg::cholesky(covariance.view())?;
        let white = linalg::product(linalg::invert_lower(lower.view()).view(), weighted.view());
        let gain = lower
            .diag()
            .iter()
            .map(|root| root.ln() + 0.5 * LN_2PI)
            .sum();
        Some((
            gain,
            white
                .columns()
                .into_iter()
                .map(|column| column.dot(&column))
                .collect(),
        ))
    }

    /// Each standardised column's precision under noise that is even in the data's units.
    pub(crate) fn even_precisions(&self) -> Array1<f64> {
        let logs = self.scale.mapv(f64::ln);
        let typical = logs.sum() / logs.len() as f64;
        logs.mapv(|ln| (2.0 * (ln - typical)).clamp(-30.0, 30.0).exp())
    }
}

/// A column's values that count, each with its weight.
fn cells_of(data: Data, column: usize) -> Vec<(f64, f64)> {
    let cells = data
        .values
        .column(column)
        .into_iter()
        .enumerate()
        .map(|(row, &value)| (value, data.weight(row)));
    cells
        .filter(|(value, weight)| !value.is_nan() && *weight > 0.0)
        .collect()
}

fn quantile(cells: &mut [(f64, f64)], share: f64) -> f64 {
    cells.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let mut left = share * cells.iter().map(|cell| cell.1).sum::<f64>();
    let reached = |cell: &&(f64, f64)| {
        left -= cell.1;
        left <= 0.0
    };
    cells
        .iter()
        .find(reached)
        .unwrap_or(&cells[cells.len() - 1])
        .0
}

/// The mean and standard deviation of a column without its wild values.
fn centre_and_spread(mut cells: Vec<(f64, f64)>) -> (f64, f64) {
    let median = quantile(&mut cells, 0.5);
    let mut distances: Vec<_> = cells
        .iter()
        .map(|(value, weight)| ((value - median).abs(), *weight))
        .collect();
    distances.retain(|cell| cell.0 > 0.0);
    if distances.is_empty() {
        return (median, 0.0);
    }
    let unit = quantile(&mut distances, BULK);
    let (mut total, mut sum, mut squares) = (0.0, 0.0, 0.0);
    for (value, weight) in cells {
        let deviation = (value - median) / unit;
        if deviation.abs() <= REACH {
            total += weight;
            sum += weight * deviation;
            squares += weight * deviation * deviation;
        }
    }
    let mean = sum / total;
    (
        median + unit * mean,
        unit * (squares / total - mean * mean).max(0.0).sqrt(),
    )
}
