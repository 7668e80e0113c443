//! The charge for each cluster that touches another.
//!
//! No real group has exactly a cluster's shape, so with enough rows the evidence alone cuts groups
//! up. A cut must therefore gain a fixed amount for every cell of the table. Groups with a gap
//! between them pay nothing, so a rare, distant cluster is still found in a large table.

use math::linalg;
use ndarray::ArrayView2;

use crate::assignment::Lines;
use crate::data::{Moments, Rows};
use crate::independent::start::Cloud;

/// Two groups have a gap between them if their means are this many deviations apart: the paper's
/// threshold on J. The halves of a Gaussian are 2.7 apart, and those of a uniform 3.5.
const APART: f64 = 5.0;

/// A gap beside fewer rows than columns may be chance. Such a cluster pays for this many times its
/// own rows, or for all if they are fewer.
const SMALL_CLUSTER: f64 = 30.0;
/// A further square cluster can stand in for one more Gaussian in a source's density, however few
/// the columns. So it pays for this many more, except in a sequence, where clusters must last.
const DENSITY_COLUMNS: f64 = 8.0;

/// The default charges nothing, and sees no gaps.
#[derive(Default)]
pub(crate) struct Charge {
    cloud: Option<Cloud>,
    /// The nats that a cluster pays.
    price: f64,
    rows: f64,
    columns: f64,
    sequence: bool,
}

impl Charge {
    /// For rows that are `filled`, at `rate` nats a cell.
    pub(crate) fn new(rows: &Rows, filled: ArrayView2<f64>, rate: f64, sequence: bool) -> Self {
        let cells = rows
            .list
            .iter()
            .map(|row| row.weight * f64::from(row.observed));
        Self {
            cloud: Some(Cloud::new(filled, &rows.weights(), true)),
            price: rate * cells.sum::<f64>(),
            rows: rows.weight,
            columns: rows.columns() as f64,
            sequence,
        }
    }

    /// The weight of each set of clusters that touch, given their weights in the rows.
    fn sets(&self, weights: &Lines) -> Vec<f64> {
        let Some(cloud) = self.cloud.as_ref().filter(|_| weights.len() > 1) else {
            return vec![self.rows];
        };
        let groups: Vec<Moments> = weights.iter().map(|line| cloud.moments(line)).collect();
        let mut sets: Vec<usize> = (0..groups.len()).collect();
        for (a, b) in (0..groups.len()).flat_map(|b| (0..b).map(move |a| (a, b))) {
            let (kept, joined) = (sets[a], sets[b]);
            if kept != joined && !are_apart(&groups[a], &groups[b]) {
                sets.iter_mut()
                    .filter(|set| **set == joined)
                    .for_each(|set| *set = kept);
            }
        }
        let mut totals = vec![None; groups.len()];
        for (&set, group) in sets.iter().zip(&groups) {
            *totals[set].get_or_insert(0.0) += group.weight;
        }
        totals.into_iter().flatten().collect()
    }

    /// How many sets the clusters form, with gaps between them.
    pub(crate) fn islands(&self, weights: &Lines) -> usize {
        self.sets(weights).len()
    }

    /// What clusters with these weights in the rows pay: each but one of every set that touches.
    pub(crate) fn of(&self, weights: &Lines) -> f64 {
        if self.price == 0.0 {
            return 0.0;
        }
        let mut sets = self.sets(weights);
        sets.sort_by(|a, b| b.total_cmp(a));
        let small = sets[1..].iter().filter(|&&rows| rows < self.columns);
        let shares = small.map(|rows| (SMALL_CLUSTER * rows / self.rows).min(1.0));
        self.price * ((weights.len() - sets.len()) as f64 + shares.sum::<f64>())
    }

    /// The same for square clusters.
    pub(crate) fn of_squares(&self, weights: &Lines) -> f64 {
        let more = if self.sequence { 0.0 } else { DENSITY_COLUMNS };
        self.of(weights) * (1.0 + more / self.columns.max(1.0))
    }
}

/// Along Fisher's direction, by the mean of the two groups' deviations.
fn are_apart(a: &Moments, b: &Moments) -> bool {
    let (gap, spreads) = (
        &a.mean - &b.mean,
        [a.regular_covariance(), b.regular_covariance()],
    );
    linalg::inverse((a.weight * &spreads[0] + b.weight * &spreads[1]).view()).is_some_and(
        |inverse| {
            let direction = inverse.dot(&gap);
            let deviations: f64 = spreads
                .iter()
                .map(|spread| direction.dot(&spread.dot(&direction)).sqrt())
                .sum();
            direction.dot(&gap) > 0.5 * APART * deviations
        },
    )
}
