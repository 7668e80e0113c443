//! Standardising the columns, and what the data's precision says about the noise.

use ndarray::{Array1, Array2, ArrayView1, ArrayView2};

use super::extra::is_extra;
use super::input::Data;
use super::moments::NOISE_FLOOR;
use super::ranks::quantile;
use super::resolution::{Cell, Resolution};
use crate::Error;

/// The variance of rounding to a step of 1.
const ROUNDING_VARIANCE: f64 = 1.0 / 12.0;
/// A cell counts towards its column's spread if it is within `REACH` times the `BULK` quantile of
/// the distances from the median.
const BULK: f64 = 0.9;
const REACH: f64 = 10.0;
/// A column is coarse if its step is this many deviations.
const COARSE: f64 = 0.5;
/// Nearly all of a column lies in a range of this many deviations.
const RANGE: f64 = 4.0;

/// The map from the data's units to those of the priors.
#[derive(Clone, Debug)]
pub(crate) struct Scaling {
    pub(crate) offset: Array1<f64>,
    pub(crate) scale: Array1<f64>,
    /// The largest noise precision of each standardised column.
    pub(crate) ceiling: Array1<f64>,
    /// Orthonormal directions, one per row, in which the standardised data vary by no more than
    /// their rounding.
    pub(crate) dependences: Array2<f64>,
    /// Whether any of them holds rounding, rather than nothing.
    pub(crate) rounded: bool,
    pub(crate) resolutions: Vec<Resolution>,
}

impl Scaling {
    /// For columns that are taken as they are.
    pub(crate) fn none(columns: usize) -> Self {
        Self {
            offset: Array1::zeros(columns),
            scale: Array1::ones(columns),
            ceiling: Array1::ones(columns),
            dependences: Array2::zeros((0, columns)),
            rounded: false,
            resolutions: vec![Resolution::default(); columns],
        }
    }

    /// From a sample of the data. The rest is looked at only for a column that is constant there.
    pub(crate) fn new(data: Data, sample: Data) -> Result<Self, Error> {
        let columns = data.values.ncols();
        let (mut offset, mut scale, mut resolutions) = (
            Array1::zeros(columns),
            Array1::zeros(columns),
            Vec::with_capacity(columns),
        );
        for column in 0..columns {
            let (mut source, mut cells) = (sample, cells_of(sample, column));
            if cells.iter().all(|cell| cell.0 == cells[0].0) {
                (source, cells) = (data, cells_of(data, column));
            }
            if cells.is_empty() {
                return Err(Error::EmptyColumn { column });
            }
            (offset[column], scale[column]) = centre_and_spread(&mut cells);
            resolutions.push(Resolution::of(&measured(source, column)));
        }
        // A constant column has no scale of its own; it becomes one of the dependences.
        let varying: Vec<f64> = scale
            .iter()
            .filter(|&&scale| scale > 0.0)
            .map(|scale| scale.ln())
            .collect();
        let typical = (varying.iter().sum::<f64>() / varying.len().max(1) as f64).exp();
        let constant: Vec<usize> = (0..columns).filter(|&n| scale[n] == 0.0).collect();
        scale.mapv_inplace(|scale| if scale > 0.0 { scale } else { typical });
        let mut scaling = Self {
            offset,
            scale,
            ceiling: Array1::zeros(columns),
            dependences: Array2::from_shape_fn((constant.len(), columns), |(i, n)| {
                f64::from(constant[i] == n)
            }),
            rounded: false,
            resolutions,
        };
        scaling.ceiling = (0..columns)
            .map(|n| 1.0 / scaling.rounding(n).max(NOISE_FLOOR))
            .collect();
        scaling.find_extra_cells(sample.values);
        if let Some(found) = scaling.find_dependences(sample.values) {
            (scaling.dependences, scaling.rounded) = found;
        }
        Ok(scaling)
    }

    /// Makes missing values of the point masses at a column's end that are no limit.
    fn find_extra_cells(&mut self, values: ArrayView2<f64>) {
        /// A column is compared with at most this many others.
        const MOST_OTHERS: usize = 64;
        let (columns, resolutions) = (self.columns(), self.resolutions.clone());
        let standardised = |t: usize, n: usize| (values[(t, n)] - self.offset[n]) / self.scale[n];
        let some: Vec<usize> = (0..columns)
            .step_by(columns.div_ceil(MOST_OTHERS))
            .collect();
        let exact = std::cell::LazyCell::new(|| {
            Array2::from_shape_fn((values.nrows(), some.len()), |(t, j)| {
                match resolutions[some[j]].read(values[(t, some[j])]) {
                    Cell::Exact => standardised(t, some[j]),
                    _ => f64::NAN,
                }
            })
        });
        for (n, resolution) in self.resolutions.iter_mut().enumerate() {
            for mass in resolution
                .masses
                .iter_mut()
                .filter(|own| own.means != Cell::Missing)
            {
                let others: Vec<usize> = (0..some.len()).filter(|&j| some[j] != n).collect();
                let cells: Vec<f64> = (0..values.nrows()).map(|t| standardised(t, n)).collect();
                if is_extra(
                    &cells,
                    (mass.value - self.offset[n]) / self.scale[n],
                    exact.select(ndarray::Axis(1), &others).view(),
                ) {
                    mass.means = Cell::Missing;
                }
            }
        }
    }

    /// Whether some column has so few steps that a source could follow them.
    pub(crate) fn is_coarse(&self) -> bool {
        (self.resolutions.iter().zip(&self.scale))
            .any(|(resolution, scale)| resolution.step > COARSE * scale)
    }

    /// The variance of a standardised column's rounding.
    pub(crate) fn rounding(&self, column: usize) -> f64 {
        ROUNDING_VARIANCE * (self.resolutions[column].step / self.scale[column]).powi(2)
    }

    /// Whether the columns are recorded so finely that no two of this many rows would be equal by chance.
    pub(crate) fn is_fine_for(&self, rows: f64) -> bool {
        let values = |(resolution, scale): (&Resolution, &f64)| {
            (RANGE * scale / resolution.step).max(1.0).ln()
        };
        let piled = self
            .resolutions
            .iter()
            .all(|resolution| !resolution.masses.is_empty());
        !piled
            && self
                .resolutions
                .iter()
                .zip(&self.scale)
                .map(values)
                .sum::<f64>()
                > 2.0 * rows.ln()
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

    /// Standardised rows in the data's units, as they would be recorded.
    pub(crate) fn recorded(&self, mut rows: Array2<f64>) -> Array2<f64> {
        for (n, mut column) in rows.columns_mut().into_iter().enumerate() {
            column.mapv_inplace(|cell| {
                self.resolutions[n].clip(self.offset[n] + self.scale[n] * cell)
            });
        }
        rows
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

/// Those of them that are not marked as limits, in rising order.
fn measured(data: Data, column: usize) -> Vec<f64> {
    let counts = |&(row, value): &(usize, &f64)| {
        !value.is_nan() && data.weight(row) > 0.0 && data.mark(row, column) == 0
    };
    let cells = data
        .values
        .column(column)
        .into_iter()
        .enumerate()
        .filter(counts);
    let mut values: Vec<f64> = cells.map(|cell| *cell.1).collect();
    values.sort_unstable_by(f64::total_cmp);
    values
}

/// The mean and standard deviation of a column without its wild values. It sorts the cells.
fn centre_and_spread(cells: &mut [(f64, f64)]) -> (f64, f64) {
    let median = quantile(cells, 0.5);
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
    for &mut (value, weight) in cells {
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
