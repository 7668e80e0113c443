//! The one score by which fits are ranked:
//!
//! ```text
//! score = ELBO + allowance − charge × (number cells × touching + other cells × (components − 1))
//! ```
//!
//! The ELBO and each block's allowance estimate the log evidence. No real group has exactly a
//! component's shape, so with enough rows the evidence alone cuts groups up. A cut must therefore
//! gain a fixed amount for every cell of the table. `touching` is the number of components less the
//! number of sets that lie apart, so a rare, distant group pays nothing.

use math::linalg;
use ndarray::{Array1, Array2, ArrayView2};

use super::information::dependence;
use crate::data::{Moments, Rows, Table};
use crate::gating::Lines;
use crate::init::Cloud;
use crate::plan::Plan;

/// Two groups lie apart if their means are this many deviations from each other: the paper's
/// threshold on J. The halves of a Gaussian are 2.7 apart, and those of a uniform 3.5.
const APART: f64 = 5.0;

/// The columns that are not numbers pay as one cell a row, and as up to this many more the more they
/// depend on each other. A component takes them as independent, so that is what a needless cut gains.
const DEPENDENT: f64 = 32.0;

/// A square component pays for this many more columns, since it can stand in for a bump in a source's
/// density. A state of a sequence cannot.
const SQUARE_COLUMNS: f64 = 8.0;

pub(crate) struct Score {
    cloud: Option<Cloud>,
    /// The nats that a component pays for the numbers if it touches another, and for the other columns.
    prices: [f64; 2],
    /// Whether a component may be one subject's rows.
    counts_are_given: bool,
    sequence: bool,
}

impl Score {
    /// For a table whose numbers are `filled`. Where the user gives the count or the classes,
    /// nothing is charged, and nor is it in the paper's method.
    pub(crate) fn new(plan: &Plan, table: &Table, filled: ArrayView2<f64>) -> Self {
        let (options, rows) = (&plan.options, table.rows());
        let counts_are_given = options.clusters.is_some()
            || rows.data.labels.is_some()
            || options.method == crate::Method::Paper;
        let mut prices = [0.0; 2];
        for (rows, context) in table
            .parts
            .iter()
            .zip(plan.contexts)
            .filter(|_| !counts_are_given)
        {
            let cells = rows
                .list
                .iter()
                .map(|row| row.weight * f64::from(row.observed));
            prices[usize::from(!context.is_numeric())] = options.charge
                * match context.is_numeric() {
                    true => cells.sum(),
                    false => {
                        rows.weight
                            * (1.0 - DEPENDENT * (-dependence(rows, &context.types)).exp_m1())
                    }
                };
        }
        let cloud = (!counts_are_given && !filled.is_empty())
            .then(|| Cloud::new(filled, &rows.weights(), true));
        Self {
            cloud,
            prices,
            counts_are_given,
            sequence: options.sequence,
        }
    }

    /// What is taken from the log evidence of components with these weights in the rows. It is
    /// infinite if they are not allowed.
    pub(crate) fn charge(&self, rows: &Rows, weights: &Lines, is_square: bool) -> f64 {
        let count = weights.len();
        if count > 1
            && !self.counts_are_given
            && weights.iter().any(|line| rows.is_one_subject(line))
        {
            return f64::INFINITY;
        }
        let touching = if self.prices[0] > 0.0 {
            count - self.islands(weights)
        } else {
            0
        };
        let more_columns = SQUARE_COLUMNS * f64::from(is_square && !self.sequence);
        self.prices[0] * touching as f64 * (1.0 + more_columns / rows.columns() as f64)
            + self.prices[1] * (count - 1) as f64
    }

    /// How many sets the components form that lie apart from each other.
    pub(crate) fn islands(&self, weights: &Lines) -> usize {
        let Some(cloud) = self.cloud.as_ref().filter(|_| weights.len() > 1) else {
            return 1;
        };
        let groups: Vec<Group> = weights
            .iter()
            .map(|line| Group::new(cloud.moments(line)))
            .collect();
        let is_apart = |a: usize, b: usize| groups[a].is_apart_from(&groups[b]);
        super::joining::sets(groups.len(), |a, b| !is_apart(a, b))
            .into_iter()
            .max()
            .map_or(1, |last| last + 1)
    }
}

/// A component's rows, as a Gaussian.
pub(super) struct Group {
    pub(super) weight: f64,
    pub(super) mean: Array1<f64>,
    spread: Array2<f64>,
}

impl Group {
    pub(super) fn new(moments: Moments) -> Self {
        Self {
            spread: moments.regular_covariance(),
            weight: moments.weight,
            mean: moments.mean,
        }
    }

    /// Fisher's direction, from this group to the other.
    pub(super) fn direction_to(&self, other: &Self) -> Option<Array1<f64>> {
        let pooled = self.weight * &self.spread + other.weight * &other.spread;
        Some(linalg::inverse(pooled.view())?.dot(&(&other.mean - &self.mean)))
    }

    /// The distance between the means along a direction, in units of the two groups' mean deviation.
    pub(super) fn separation(&self, other: &Self, direction: &Array1<f64>) -> f64 {
        let deviation = |group: &Self| direction.dot(&group.spread.dot(direction)).sqrt();
        2.0 * direction.dot(&(&other.mean - &self.mean)) / (deviation(self) + deviation(other))
    }

    /// In as many dimensions as a group has rows, some direction sets it apart by chance. So a
    /// smaller group must be twice as far.
    fn is_apart_from(&self, other: &Self) -> bool {
        let is_apart = |direction: Array1<f64>| self.separation(other, &direction) > APART;
        self.weight.min(other.weight) >= self.mean.len() as f64
            && (is_apart(&other.mean - &self.mean)
                || self.direction_to(other).is_some_and(is_apart))
            || self.separation(other, &(&other.mean - &self.mean)) > 2.0 * APART
    }
}
