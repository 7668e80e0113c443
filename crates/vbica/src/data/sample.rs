//! The sample of rows that a search runs on.

use std::collections::HashMap;

use math::Random;
use ndarray::{Array1, Array2, Axis};
use ndarray_rand::rand::seq::index;

use super::table::Data;

/// Distinct rows, each weighted by its repeats, so that a search cannot tell a repeat from a weight.
pub(crate) struct Sample {
    pub(crate) values: Array2<f64>,
    pub(crate) weights: Array1<f64>,
    /// Whether it stands for every row.
    pub(crate) whole: bool,
}

impl Sample {
    pub(crate) fn draw(data: Data, limit: usize, random: &mut Random) -> Self {
        let mut rows = data.counted();
        let whole = rows.len() <= limit;
        if !whole {
            rows = index::sample(random, rows.len(), limit)
                .into_iter()
                .map(|at| rows[at])
                .collect();
            rows.sort_unstable();
        }
        let (mut distinct, mut weights, mut places) = (Vec::new(), Vec::new(), HashMap::new());
        for row in rows {
            let bits: Vec<u64> = data
                .values
                .row(row)
                .iter()
                .map(|value| value.to_bits())
                .collect();
            let place = *places.entry(bits).or_insert(distinct.len());
            if place == distinct.len() {
                distinct.push(row);
                weights.push(0.0);
            }
            weights[place] += data.weight(row);
        }
        let values = data
            .values
            .select(Axis(0), &distinct)
            .as_standard_layout()
            .into_owned();
        Self {
            values,
            weights: weights.into(),
            whole,
        }
    }

    pub(crate) fn data(&self) -> Data<'_> {
        Data::new(self.values.view()).with_weights(self.weights.view())
    }
}
