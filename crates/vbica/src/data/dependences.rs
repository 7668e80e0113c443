//! Columns that follow from others, exactly or up to rounding.

use math::{LN_2PI, linalg};
use ndarray::{Array1, Array2, ArrayView2};

use super::moments::{Moments, NOISE_FLOOR};
use super::scaling::Scaling;

/// A column's weight in an exact dependence counts from this size on.
const INVOLVED: f64 = 1e-4;
/// A direction holds only rounding if its variance is below this multiple of the rounding's.
const ONLY_ROUNDING: f64 = 1.5;
/// With a variance above this, the direction is only that of some coarse columns.
const THIN: f64 = 0.005;
/// Dependences take time as the cube of the columns, so they are looked for in at most this many.
const WIDEST: usize = 1024;

impl Scaling {
    /// The dependences, and whether any is rounded.
    ///
    /// `None` if there are too few complete rows to tell a dependence from a lack of rows.
    pub(super) fn find_dependences(&self, values: ArrayView2<f64>) -> Option<(Array2<f64>, bool)> {
        let columns = self.columns();
        if columns > WIDEST.min(values.nrows()) {
            return None;
        }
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
        let rounding: Array1<f64> = (0..columns).map(|n| self.rounding(n)).collect();
        // In few rows the thinnest direction is thinner than it should be, by chance.
        let chance = (1.0 - (columns as f64 / weights.len() as f64).sqrt()).powi(2);
        let is_flat = |&m: &usize| {
            let rounding = eigen.vectors.column(m).pow2().dot(&rounding);
            let limit = if chance > 0.25 {
                THIN.min(ONLY_ROUNDING * rounding)
            } else {
                0.0
            };
            eigen.values[m] <= limit.max(NOISE_FLOOR)
        };
        let flat: Vec<usize> = (0..columns).filter(is_flat).collect();
        let rounded = flat.iter().any(|&m| eigen.values[m] > NOISE_FLOOR);
        let normal = |(i, n): (usize, usize)| eigen.vectors[(n, flat[i])];
        (flat.len() < columns).then(|| {
            (
                Array2::from_shape_fn((flat.len(), columns), normal),
                rounded,
            )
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
}
