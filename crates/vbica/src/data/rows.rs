//! Rows as a pass sees them: a weighted selection from the user's table, which is never copied.

use math::ln_gamma;
use ndarray::{Array2, ArrayView1, ArrayView2, Ix2};
use rayon::prelude::*;

use super::scaling::Scaling;
use super::table::{Data, View};
use crate::Error;

/// The largest standardised value that can be computed with.
const FARTHEST: f64 = 1e12;
/// The width of the background, in standard deviations of the data. Its tails are Cauchy's, so
/// that it suits wild rows of any size.
const BACKGROUND_SCALE: f64 = 3.0;

/// ln of the background's density, in `dimensions` standardised columns, as a function of the
/// squared distance from their centre.
pub(crate) fn background(dimensions: usize) -> impl Fn(f64) -> f64 + Copy {
    let power = 0.5 * (dimensions + 1) as f64;
    let constant = ln_gamma(power)
        - power * std::f64::consts::PI.ln()
        - dimensions as f64 * BACKGROUND_SCALE.ln();
    move |square| constant - power * (square / BACKGROUND_SCALE.powi(2)).ln_1p()
}

/// One row, and what is known of it before any model.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Row {
    pub(crate) weight: f64,
    /// Its log density under the background.
    pub(crate) background: f64,
    /// Its place in the table.
    pub(crate) index: u32,
    pub(crate) observed: u16,
    /// Whether there are dependences, and it has every column that they involve.
    pub(crate) dependent: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Rows<'a> {
    values: View<'a, Ix2>,
    pub(crate) scaling: &'a Scaling,
    pub(crate) list: Vec<Row>,
    pub(crate) weight: f64,
    pub(crate) has_gaps: bool,
}

impl<'a> Rows<'a> {
    /// Every row of checked data that has a weight.
    pub(crate) fn new(data: Data<'a>, scaling: &'a Scaling) -> Result<Self, Error> {
        let involved = scaling.involved();
        let backgrounds: Vec<_> = (0..=scaling.columns()).map(background).collect();
        let describe = |index: usize| {
            let (mut observed, mut square, mut dependent) =
                (0, 0.0, !scaling.dependences.is_empty());
            for (n, value) in data.values.row(index).iter().enumerate() {
                if value.is_nan() {
                    dependent &= !involved[n];
                } else {
                    observed += 1;
                    square += ((value - scaling.offset[n]) / scaling.scale[n]).powi(2);
                }
            }
            let hidden = if dependent {
                scaling.dependences.nrows().min(observed)
            } else {
                0
            };
            let near = square <= FARTHEST * FARTHEST;
            let background = if near {
                backgrounds[observed - hidden](square)
            } else {
                f64::NAN
            };
            Row {
                weight: data.weight(index),
                background,
                index: index as u32,
                observed: observed as u16,
                dependent,
            }
        };
        let mut list: Vec<Row> = (0..data.values.nrows())
            .into_par_iter()
            .with_min_len(8192)
            .map(describe)
            .collect();
        list.retain(|row| row.weight > 0.0);
        if let Some(far) = list.iter().find(|row| row.background.is_nan()) {
            let (row, values) = (far.index as usize, data.values.row(far.index as usize));
            let size = scaling
                .standardise(values)
                .mapv(|z| if z.is_nan() { 0.0 } else { z.abs() });
            let column = (0..size.len())
                .max_by(|&a, &b| size[a].total_cmp(&size[b]))
                .unwrap_or(0);
            return Err(Error::Cell {
                row,
                column,
                value: values[column],
            });
        }
        Ok(Self::from_list(data.values, scaling, list))
    }

    fn from_list(values: ArrayView2<'a, f64>, scaling: &'a Scaling, list: Vec<Row>) -> Self {
        let weight = list.iter().map(|row| row.weight).sum();
        let has_gaps = list
            .iter()
            .any(|row| usize::from(row.observed) < scaling.columns());
        Self {
            values,
            scaling,
            list,
            weight,
            has_gaps,
        }
    }

    /// The same rows without those that have no values, which say nothing about a model.
    pub(crate) fn informative(mut self) -> Self {
        self.list.retain(|row| row.observed > 0);
        Self::from_list(self.values, self.scaling, self.list)
    }

    /// The rows at these places, each with a new weight.
    pub(crate) fn select(&self, weighted: impl Iterator<Item = (usize, f64)>) -> Self {
        let list = weighted
            .map(|(at, weight)| Row {
                weight,
                ..self.list[at]
            })
            .collect();
        Self::from_list(self.values, self.scaling, list)
    }

    pub(crate) fn columns(&self) -> usize {
        self.scaling.columns()
    }

    pub(crate) fn weights(&self) -> Vec<f64> {
        self.list.iter().map(|row| row.weight).collect()
    }

    /// A row's cells, in the data's units.
    #[inline(always)]
    pub(crate) fn cells(&self, row: &Row) -> ArrayView1<'_, f64> {
        self.values.row(row.index as usize)
    }

    /// Standardised copies of the rows, with NaN in the gaps.
    pub(crate) fn standardised(&self) -> Array2<f64> {
        let Scaling { offset, scale, .. } = self.scaling;
        Array2::from_shape_fn((self.list.len(), self.columns()), |(at, n)| {
            (self.values[(self.list[at].index as usize, n)] - offset[n]) / scale[n]
        })
    }

    /// What turns one row's log density from standardised units into the data's.
    pub(crate) fn unit_changes(&self) -> impl Fn(&Row) -> f64 + Sync + '_ {
        let logs = self.scaling.scale.mapv(|scale| -scale.ln());
        let complete = logs.sum();
        move |row| {
            if usize::from(row.observed) == logs.len() {
                return complete;
            }
            self.cells(row)
                .iter()
                .zip(&logs)
                .filter(|(value, _)| !value.is_nan())
                .map(|(_, ln)| ln)
                .sum()
        }
    }

    /// What turns a bound on these rows from standardised units into the data's.
    pub(crate) fn unit_change(&self) -> f64 {
        let of = self.unit_changes();
        self.list.iter().map(|row| row.weight * of(row)).sum()
    }
}
