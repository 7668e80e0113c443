//! The posterior over how rows come to their clusters, with its update and its term of the bound.

use math::dirichlet;
use ndarray::{Array2, Axis};

use super::lines::{Assigned, Lines, Parameters};
use super::{chain, mixed};
use crate::data::Rows;

/// The prior concentration of the background's weight. It is larger than a cluster's, so that an
/// empty background can still take a wild row later.
const BACKGROUND_CONCENTRATION: f64 = 0.5;

/// The prior steps from a cluster to itself, and to each other one: clusters are expected to last.
const STAYING: f64 = 10.0;
const LEAVING: f64 = 0.5;

#[derive(Clone, Debug)]
pub(crate) struct Assignment {
    /// d₀(ρ).
    pub(crate) concentration: f64,
    /// Each cluster's weight in rows.
    pub(crate) rows: Vec<f64>,
    /// The background's, if there is one.
    pub(crate) background: Option<f64>,
    /// In a sequence, the steps seen from each cluster to each.
    pub(crate) steps: Option<Array2<f64>>,
    /// Each cluster's class, if it has one. Empty without labels.
    pub(crate) classes: Vec<Option<usize>>,
}

impl Assignment {
    /// The same rule for other clusters, from a first guess at each row's weight in them.
    pub(crate) fn started(
        &self,
        weights: &Lines,
        classes: Vec<Option<usize>>,
        rows: &Rows,
    ) -> Self {
        let count = weights.len();
        let seen = |(c, d): (usize, usize)| {
            let steps = (1..rows.list.len()).filter(|&t| rows.follows(t));
            steps.map(|t| weights[c][t - 1] * weights[d][t]).sum()
        };
        Self {
            concentration: self.concentration,
            rows: weights.iter().map(|line| line.iter().sum()).collect(),
            background: self.background,
            steps: self
                .steps
                .as_ref()
                .map(|_| Array2::from_shape_fn((count, count), seen)),
            classes,
        }
    }

    /// The same rule for these of its clusters, in this order.
    pub(crate) fn select(&self, clusters: &[usize]) -> Self {
        Self {
            concentration: self.concentration,
            rows: clusters.iter().map(|&c| self.rows[c]).collect(),
            background: self.background,
            steps: self
                .steps
                .as_ref()
                .map(|steps| steps.select(Axis(0), clusters).select(Axis(1), clusters)),
            classes: clusters
                .iter()
                .filter_map(|&c| self.classes.get(c).copied())
                .collect(),
        }
    }

    /// d(ρ) of Eq. 21 for the clusters and then the background, and their priors.
    pub(crate) fn concentrations(&self) -> (Vec<f64>, Vec<f64>) {
        let clusters = self.rows.iter().map(|&rows| (rows, self.concentration));
        let background = self.background.map(|rows| (rows, BACKGROUND_CONCENTRATION));
        clusters
            .chain(background)
            .map(|(rows, prior)| (prior + rows, prior))
            .unzip()
    }

    /// Each cluster's share of the rows that belong to any.
    pub(crate) fn weights(&self) -> Vec<f64> {
        let concentrations = &self.concentrations().0[..self.rows.len()];
        let total: f64 = concentrations.iter().sum();
        concentrations.iter().map(|part| part / total).collect()
    }

    /// For each cluster of a sequence, the Dirichlet posterior over the next one, and its prior.
    fn onward(steps: &Array2<f64>) -> impl Iterator<Item = (Vec<f64>, Vec<f64>)> + '_ {
        steps.rows().into_iter().enumerate().map(|(c, seen)| {
            let prior = (0..seen.len()).map(|d| if c == d { STAYING } else { LEAVING });
            prior
                .zip(seen)
                .map(|(prior, seen)| (prior + seen, prior))
                .unzip()
        })
    }

    /// In a sequence, the probability of going from each cluster to each.
    pub(crate) fn transitions(&self, parameters: Parameters) -> Option<Array2<f64>> {
        let steps = self.steps.as_ref()?;
        let logs = Self::onward(steps).flat_map(|(own, _)| parameters.ln_weights(&own));
        Array2::from_shape_vec(steps.dim(), logs.map(f64::exp).collect()).ok()
    }

    /// Each row's shares, from its log density in each cluster. A row of a known class has none
    /// outside that class.
    pub(crate) fn assign(
        &self,
        mut scores: Lines,
        rows: &Rows,
        parameters: Parameters,
    ) -> Assigned {
        if rows.data.labels.is_some() {
            for (line, &class) in scores.iter_mut().zip(&self.classes) {
                let barred = (0..line.len())
                    .filter(|&t| rows.label(t).is_some_and(|label| Some(label) != class));
                barred.for_each(|t| line[t] = f64::NEG_INFINITY);
            }
        }
        if let Some(moves) = self.transitions(parameters) {
            return chain::assign(scores, moves.view(), rows);
        }
        let ln_weights = parameters.ln_weights(&self.concentrations().0);
        let background = |ln_weight: &f64| {
            rows.list
                .iter()
                .map(|row| ln_weight + row.background)
                .collect()
        };
        mixed::assign(
            scores,
            &ln_weights,
            ln_weights.get(self.rows.len()).map(background),
        )
    }

    /// Eq. 21, from [`Assigned::tally`].
    pub(crate) fn update(&mut self, tally: &[f64]) {
        let (clusters, rest) = tally.split_at(self.rows.len());
        self.rows = clusters.to_vec();
        self.background = self.background.map(|_| rest[0]);
        for (steps, seen) in self.steps.iter_mut().flatten().zip(&rest[1..]) {
            *steps = *seen;
        }
    }

    /// KL[Q ‖ P] over the weights or the transitions.
    pub(crate) fn divergence(&self) -> f64 {
        let of = |(own, prior): (Vec<f64>, Vec<f64>)| dirichlet::divergence(&own, &prior);
        match &self.steps {
            Some(steps) => Self::onward(steps).map(of).sum(),
            None => of(self.concentrations()),
        }
    }
}
