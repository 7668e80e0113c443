//! A prototypical classifier with a linear embedding, learned in closed form from given tasks.
//!
//! The embedding is regularised discriminant analysis. It whitens the spread within classes, and
//! weighs each discriminant by √(b / (1 + b)), where b is the spread between a task's classes
//! along it. An item then goes to the nearest class prototype.

use std::ops::AddAssign;

use ldcc::Task;
use math::linalg;
use ndarray::{Array2, ArrayView2, Axis};
use serde::{Deserialize, Serialize};

use crate::commands::ldcc::errors::require;
use crate::{Error, Result};

/// Each of a task's first items serves once as the single shot, with the rest as queries.
const MOST_SUPPORTS: usize = 4;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct LearnerOptions {
    /// The principal components that the embedding starts from.
    pub(super) components: usize,
    /// The share of the spread within classes that is replaced by its mean in every direction.
    shrinkage: f64,
}

impl Default for LearnerOptions {
    fn default() -> Self {
        Self {
            components: 64,
            shrinkage: 0.3,
        }
    }
}

impl LearnerOptions {
    pub(super) fn check(&self) -> Result<()> {
        require(
            "learner.components",
            (1..=512).contains(&self.components),
            "from 1 to 512",
        )?;
        require(
            "learner.shrinkage",
            (1e-6..=1.0).contains(&self.shrinkage),
            "from 1e-6 to 1",
        )
    }
}

/// What the learner keeps of its training tasks. Those of separate tasks add.
#[derive(Clone, Debug)]
pub(super) struct Scatter {
    within: Array2<f64>,
    items: usize,
    between: Array2<f64>,
    classes: usize,
}

impl Scatter {
    pub(super) fn empty(features: usize) -> Self {
        let zeros = Array2::zeros((features, features));
        Self {
            within: zeros.clone(),
            items: 0,
            between: zeros,
            classes: 0,
        }
    }

    pub(super) fn add_task(&mut self, features: ArrayView2<f64>, task: &Task) {
        let mut means = Array2::zeros((task.classes().len(), features.ncols()));
        for ((_, rows), mut mean) in task.classes().zip(means.rows_mut()) {
            let mut items = features.select(Axis(0), rows);
            mean.assign(&(items.sum_axis(Axis(0)) / rows.len() as f64));
            items -= &mean;
            linalg::add_product(self.within.view_mut(), 1.0, items.t(), items.view());
            self.items += rows.len();
        }
        let apart = &means - means.sum_axis(Axis(0)) / means.nrows() as f64;
        linalg::add_product(self.between.view_mut(), 1.0, apart.t(), apart.view());
        self.classes += means.nrows();
    }

    /// The embedding, features × features.
    pub(super) fn embedding(&self, options: &LearnerOptions) -> Result<Array2<f64>> {
        let no_spread = || {
            Error::input(
                "the learner needs training classes whose items differ; draw two or more shots of such classes",
            )
        };
        let mut within = &self.within * ((1.0 - options.shrinkage) / self.items as f64);
        let mean_variance = self.within.diag().sum() / (self.items * within.nrows()) as f64;
        within
            .diag_mut()
            .mapv_inplace(|variance| variance + options.shrinkage * mean_variance);
        let whitener = linalg::invert_lower(
            linalg::cholesky(within.view())
                .ok_or_else(no_spread)?
                .view(),
        );
        let between = linalg::product(
            linalg::product(whitener.view(), self.between.view()).view(),
            whitener.t(),
        );
        let discriminants =
            linalg::eigen((between / self.classes as f64).view()).ok_or_else(no_spread)?;
        let weights = discriminants
            .values
            .mapv(|b| (b.max(0.0) / (1.0 + b)).sqrt());
        Ok(linalg::product(
            whitener.t(),
            (discriminants.vectors * weights).view(),
        ))
    }
}

impl AddAssign<&Self> for Scatter {
    fn add_assign(&mut self, other: &Self) {
        self.within += &other.within;
        self.between += &other.between;
        self.items += other.items;
        self.classes += other.classes;
    }
}

/// The one-shot accuracy on a task, in percent, given every item's embedding. NaN if no class has
/// a second item to classify.
pub(super) fn accuracy(embedded: ArrayView2<f64>, task: &Task) -> f64 {
    let classes: Vec<&[usize]> = task.classes().map(|(_, rows)| rows).collect();
    let supports = classes
        .iter()
        .map(|rows| rows.len())
        .fold(MOST_SUPPORTS, usize::min);
    let shots: Vec<usize> = (0..supports)
        .flat_map(|shot| classes.iter().map(move |rows| rows[shot]))
        .collect();
    let prototypes = embedded.select(Axis(0), &shots);
    let halves: Vec<f64> = prototypes
        .rows()
        .into_iter()
        .map(|prototype| 0.5 * prototype.dot(&prototype))
        .collect();
    let products = linalg::product(
        embedded.select(Axis(0), &classes.concat()).view(),
        prototypes.t(),
    );
    let items = classes
        .iter()
        .enumerate()
        .flat_map(|(class, rows)| (0..rows.len()).map(move |position| (class, position)));
    let (mut right, mut asked) = (0, 0);
    for ((class, position), products) in items.zip(products.rows()) {
        for shot in (0..supports).filter(|&shot| shot != position) {
            let closeness = |other: usize| {
                products[shot * classes.len() + other] - halves[shot * classes.len() + other]
            };
            let own = closeness(class);
            right += usize::from(
                (0..classes.len()).all(|other| other == class || closeness(other) < own),
            );
            asked += 1;
        }
    }
    100.0 * right as f64 / f64::from(asked)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_embedding_learns_to_ignore_a_noisy_feature() {
        // Feature 0 tells the class; feature 1 is three times larger noise.
        let features = Array2::from_shape_fn((60, 2), |(row, column)| match column {
            0 => (row / 10) as f64 + 0.01 * (row as f64).cos(),
            _ => 3.0 * ((row * row) as f64).sin(),
        });
        let task = |classes: std::ops::Range<usize>| {
            let mut task = Task::default();
            classes.for_each(|class| task.push_class(class, 10 * class..10 * class + 10));
            task
        };
        let mut scatter = Scatter::empty(2);
        scatter.add_task(features.view(), &task(0..3));
        let embedding = scatter
            .embedding(&LearnerOptions {
                components: 2,
                shrinkage: 0.001,
            })
            .unwrap();
        assert!(accuracy(features.view(), &task(3..6)) < 60.0);
        assert_eq!(
            accuracy(features.dot(&embedding).view(), &task(3..6)),
            100.0
        );
    }
}
