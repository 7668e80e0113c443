//! What several models expect in the missing cells of some rows, and their average.

use std::f64::consts::TAU;
use std::ops::Range;

use ndarray::{Array2, ArrayView1};

use crate::{Column, ColumnType};

/// For each row and column: a weight, and then weighted moments. A category's are the probabilities
/// of its levels. An angle's are its mean cosine and sine. Any other's are the mean and the mean
/// square of its distance from the column's origin.
pub(crate) struct Guesses<'a> {
    columns: &'a [Column],
    origins: ArrayView1<'a, f64>,
    spans: Vec<Range<usize>>,
    sums: Array2<f64>,
}

impl<'a> Guesses<'a> {
    /// No guesses yet. Each origin is near its column's values, which keeps the squares accurate.
    pub(crate) fn new(rows: usize, columns: &'a [Column], origins: ArrayView1<'a, f64>) -> Self {
        let mut end = 0;
        let span = |column: &Column| {
            let start = end;
            end += 1 + if let ColumnType::Category(levels) = column.kind {
                levels
            } else {
                2
            };
            start..end
        };
        let spans = columns.iter().map(span).collect();
        Self {
            columns,
            origins,
            spans,
            sums: Array2::zeros((rows, end)),
        }
    }

    fn cell(&self, t: usize, n: usize) -> &[f64] {
        &self.sums.row(t).to_slice().expect("row-major")[self.spans[n].clone()]
    }

    fn cell_mut(&mut self, t: usize, n: usize) -> &mut [f64] {
        &mut self.sums.row_mut(t).into_slice().expect("row-major")[self.spans[n].clone()]
    }

    /// Adds a guess of this mean and variance. For a category, it is sure of that level.
    pub(crate) fn add(&mut self, (t, n): (usize, usize), weight: f64, mean: f64, variance: f64) {
        let (kind, offset) = (&self.columns[n].kind, mean - self.origins[n]);
        let sums = self.cell_mut(t, n);
        sums[0] += weight;
        let moments = match kind {
            ColumnType::Category(_) => return sums[1 + mean as usize] += weight,
            ColumnType::Angle(period) => {
                let (angle, length) = (
                    mean * TAU / period,
                    (-0.5 * variance * (TAU / period).powi(2)).exp(),
                );
                [length * angle.cos(), length * angle.sin()]
            }
            _ => [offset, offset * offset + variance],
        };
        (sums[1], sums[2]) = (sums[1] + weight * moments[0], sums[2] + weight * moments[1]);
    }

    /// The value to fill in and its standard deviation, if there is a guess. A category's deviation
    /// is the chance that its likeliest level is wrong.
    pub(crate) fn get(&self, t: usize, n: usize) -> Option<(f64, f64)> {
        let (&weight, moments) = self.cell(t, n).split_first().filter(|own| *own.0 > 0.0)?;
        Some(match self.columns[n].kind {
            ColumnType::Category(levels) => {
                let best = (0..levels)
                    .rev()
                    .max_by(|&a, &b| moments[a].total_cmp(&moments[b]))?;
                (best as f64, (1.0 - moments[best] / weight).max(0.0))
            }
            ColumnType::Angle(period) => {
                let length = (moments[0].hypot(moments[1]) / weight).clamp(0.2, 1.0);
                (
                    (moments[1].atan2(moments[0]) * period / TAU).rem_euclid(period),
                    (-2.0 * length.ln()).sqrt() * period / TAU,
                )
            }
            _ => {
                let mean = moments[0] / weight;
                (
                    self.origins[n] + mean,
                    (moments[1] / weight - mean * mean).max(0.0).sqrt(),
                )
            }
        })
    }

    /// Adds another model's guess at a cell, with this say. Among guesses at a number, the sure ones
    /// count for much more: a model that has found the table's structure is not to be diluted.
    pub(crate) fn pool(&mut self, other: &Self, (t, n): (usize, usize), say: f64) {
        if let Some((_, deviation)) = other.get(t, n) {
            let is_number = matches!(self.columns[n].kind, ColumnType::Number | ColumnType::Count);
            let unit = 1e-12 * self.origins[n].abs() + 1e-30;
            let weight = if is_number {
                say / deviation.max(unit).powi(2)
            } else {
                say
            };
            let added = other.cell(t, n);
            for (sum, own) in self.cell_mut(t, n).iter_mut().zip(added) {
                *sum += weight * (own / added[0]);
            }
        }
    }
}
