//! The table that the user gives, and its checks.

use ndarray::{ArrayBase, ArrayView1, ArrayView2, Ix1, Ix2, ViewRepr};

use crate::Error;

pub(crate) const MOST_ROWS: usize = 1_000_000_000;
pub(crate) const MOST_COLUMNS: usize = 4096;
const LARGEST_WEIGHT: f64 = 1e12;

/// An `ArrayView`, spelt out so that its lifetime can shrink like a reference's.
pub(crate) type View<'a, D> = ArrayBase<ViewRepr<&'a f64>, D, f64>;

/// Rows × columns of measurements, in any layout. NaN marks a missing cell.
#[derive(Clone, Copy, Debug)]
pub struct Data<'a> {
    pub(crate) values: View<'a, Ix2>,
    weights: Option<View<'a, Ix1>>,
}

impl<'a> Data<'a> {
    /// The most columns that a table may have.
    pub const MOST_COLUMNS: usize = MOST_COLUMNS;

    /// Rows that count once each.
    pub fn new(values: ArrayView2<'a, f64>) -> Self {
        Self {
            values,
            weights: None,
        }
    }

    /// Weighs the rows: weight 2 is as if the row were repeated, and 0 as if it were dropped.
    pub fn with_weights(self, weights: ArrayView1<'a, f64>) -> Self {
        Self {
            weights: Some(weights),
            ..self
        }
    }

    pub(crate) fn weight(&self, row: usize) -> f64 {
        self.weights.map_or(1.0, |weights| weights[row])
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        let (rows, columns) = self.values.dim();
        if !(1..=MOST_COLUMNS).contains(&columns) || rows > MOST_ROWS {
            return Err(Error::Shape(format!(
                "the table has {rows} rows and {columns} columns; the model takes 1 to {MOST_COLUMNS} columns and up to {MOST_ROWS} rows, one row per observation"
            )));
        }
        if let Some(weights) = self.weights {
            if weights.len() != rows {
                return Err(Error::Shape(format!(
                    "there are {} weights for {rows} rows; give one per row",
                    weights.len()
                )));
            }
            if let Some(row) = weights
                .iter()
                .position(|weight| !(0.0..=LARGEST_WEIGHT).contains(weight))
            {
                return Err(Error::Weight {
                    row,
                    value: weights[row],
                });
            }
        }
        if self
            .values
            .fold(false, |found, value| found | value.is_infinite())
            && let Some(((row, column), &value)) = self
                .values
                .indexed_iter()
                .find(|(_, value)| value.is_infinite())
        {
            return Err(Error::Cell { row, column, value });
        }
        Ok(())
    }

    /// The rows that have a weight and at least one value.
    pub(crate) fn counted(&self) -> Vec<usize> {
        let counts = |&row: &usize| {
            self.weight(row) > 0.0 && self.values.row(row).iter().any(|value| !value.is_nan())
        };
        (0..self.values.nrows()).filter(counts).collect()
    }
}
