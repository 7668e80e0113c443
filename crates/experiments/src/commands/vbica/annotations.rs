//! What is known of a table's rows beside their values.

use ndarray::{Array2, ArrayView2, Axis};
use vbica::Data;

use super::classes::Classes;

/// What is known of some rows beside their values. By default, nothing.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Annotations {
    /// How many rows each counts for.
    pub weights: Option<Vec<f64>>,
    /// Classes that the fit learns from.
    pub labels: Option<Classes>,
    /// Classes that the fit never sees.
    pub compared: Option<Classes>,
    /// For rows in time order, a number that changes wherever a separate stretch begins.
    pub stretches: Option<Vec<usize>>,
    /// For each cell, −1 if its true value lies below the one given, and 1 if above.
    pub censored: Option<Array2<i8>>,
}

impl Annotations {
    pub(crate) const NONE: &'static Self = &Self {
        weights: None,
        labels: None,
        compared: None,
        stretches: None,
        censored: None,
    };

    /// The rows as a model learns from them.
    pub fn data<'a, 'v: 'a>(&'a self, values: ArrayView2<'v, f64>) -> Data<'a> {
        let mut data = self.unlabelled(values);
        if let Some(weights) = &self.weights {
            data = data.with_weights(weights.into());
        }
        (self.labels.as_ref()).map_or(data, |labels| data.labelled(&labels.of_row))
    }

    /// The rows as a model judges them: without their weights and classes.
    pub fn unlabelled<'a, 'v: 'a>(&'a self, values: ArrayView2<'v, f64>) -> Data<'a> {
        let mut data: Data<'a> = Data::new(values);
        if let Some(stretches) = &self.stretches {
            data = data.in_stretches(stretches);
        }
        (self.censored.as_ref()).map_or(data, |censored| data.censored(censored.view()))
    }

    pub(crate) fn weight(&self, row: usize) -> f64 {
        self.weights.as_ref().map_or(1.0, |weights| weights[row])
    }

    /// Those of some rows, in rising order. A stretch ends wherever rows are left out.
    pub(crate) fn select(&self, rows: &[usize]) -> Self {
        let stretches = self.stretches.as_ref().map(|stretches| {
            let runs = rows.chunk_by(|&a, &b| a + 1 == b && stretches[a] == stretches[b]);
            let numbered = runs.enumerate();
            numbered
                .flat_map(|(number, run)| vec![number; run.len()])
                .collect()
        });
        let weights = || rows.iter().map(|&row| self.weight(row)).collect();
        Self {
            weights: self.weights.is_some().then(weights),
            labels: self.labels.as_ref().map(|labels| labels.select(rows)),
            compared: None,
            stretches,
            censored: (self.censored.as_ref()).map(|censored| censored.select(Axis(0), rows)),
        }
    }
}
