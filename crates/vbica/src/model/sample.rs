//! Drawing new rows from a model.

use ndarray::{Array2, ArrayView1};
use ndarray_rand::rand::Rng;

use super::fitted::Model;
use crate::data::Cell;

/// The index at which probabilities add up past a number from 0 to 1.
fn pick(probabilities: ArrayView1<f64>, mut left: f64) -> usize {
    let passed = |probability: &f64| {
        left -= probability;
        left < 0.0
    };
    probabilities
        .iter()
        .position(passed)
        .unwrap_or(probabilities.len() - 1)
}

impl Model {
    /// `count` rows drawn from the clusters, without outliers, and the cluster of each.
    ///
    /// A model of a sequence draws one. A value beyond a column's floor or ceiling is piled there.
    pub fn sample(&self, count: usize, seed: u64) -> (Array2<f64>, Vec<usize>) {
        let (mut random, scaling) = (math::random(seed, 0), &self.context.scaling);
        let (weights, transitions) = (self.assignment.weights(), self.transitions());
        let (mut rows, mut labels) = (
            Array2::zeros((count, self.columns())),
            Vec::<usize>::with_capacity(count),
        );
        for mut row in rows.rows_mut() {
            let onward = transitions
                .as_ref()
                .zip(labels.last())
                .map(|(moves, &last)| moves.row(last));
            let c = pick(onward.unwrap_or(ndarray::aview1(&weights)), random.random());
            row.assign(
                &(self.kind.draw(&self.context, c, &mut random) * &scaling.scale + &scaling.offset),
            );
            for (cell, grain) in row.iter_mut().zip(&scaling.grains) {
                *cell = grain
                    .piles
                    .iter()
                    .fold(*cell, |cell, pile| match pile.means {
                        Cell::Below => cell.max(pile.value),
                        Cell::Above => cell.min(pile.value),
                        _ => cell,
                    });
            }
            labels.push(c);
        }
        (rows, labels)
    }
}
