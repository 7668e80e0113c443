//! Scoring a learner on target tasks.

use std::collections::HashMap;

use ldcc::{Task, Tasks};
use math::linalg;
use ndarray::{Array1, Array2, ArrayView2, Axis};

use super::learner::{Learner, LearnerOptions};
use crate::Result;

/// Each of a task's first items serves once as the single shot, with the rest as queries.
const MOST_SUPPORTS: usize = 4;

/// Trains learners on tasks, and scores them on some targets.
pub(super) struct Judge<'a> {
    /// Every item as the learners see it.
    components: ArrayView2<'a, f64>,
    options: LearnerOptions,
    seed: u64,
    /// The targets' distinct items, and the targets as rows of those.
    items: Array2<f64>,
    targets: Vec<Task>,
}

impl<'a> Judge<'a> {
    pub(super) fn new(
        components: ArrayView2<'a, f64>,
        targets: &Tasks,
        options: LearnerOptions,
        seed: u64,
    ) -> Result<Self> {
        let (mut rows, mut positions, mut renumbered) = (Vec::new(), HashMap::new(), Vec::new());
        let mut position = |&row: &usize| {
            *positions.entry(row).or_insert_with(|| {
                rows.push(row);
                rows.len() - 1
            })
        };
        for index in 0..targets.count() {
            let mut target = Task::default();
            for (label, class) in targets.get(index)?.classes() {
                target.push_class(label, class.iter().map(&mut position));
            }
            renumbered.push(target);
        }
        Ok(Self {
            components,
            options,
            seed,
            items: components.select(Axis(0), &rows),
            targets: renumbered,
        })
    }

    /// The accuracy on each target after training on the `chosen` tasks of the pool, or on none.
    pub(super) fn accuracies(
        &self,
        learner: Learner,
        pool: &Tasks,
        chosen: &[usize],
    ) -> Result<Array1<f64>> {
        let tasks = chosen
            .iter()
            .map(|&task| pool.get(task))
            .collect::<ldcc::Result<Vec<_>>>()?;
        let embedded = match chosen {
            [] => self.items.clone(),
            _ => learner.embed(
                &self.options,
                (self.components, &tasks),
                self.seed,
                self.items.view(),
            )?,
        };
        Ok(self
            .targets
            .iter()
            .map(|target| accuracy(embedded.view(), target))
            .collect())
    }
}

/// The one-shot accuracy on a task, in percent, given every item's embedding. NaN if no class has
/// a second item to classify.
fn accuracy(embedded: ArrayView2<f64>, task: &Task) -> f64 {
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
    fn both_learners_learn_to_ignore_a_noisy_feature() {
        // Feature 0 tells the class; feature 1 is larger noise.
        let features = Array2::from_shape_fn((120, 2), |(row, column)| match column {
            0 => (row / 10 % 3) as f64 - 1.0 + 0.01 * (row as f64).cos(),
            _ => 3.0 * ((row * row) as f64).sin(),
        });
        let tasks = Tasks::drawn(features.view(), 4, |index, task| {
            (3 * index..3 * index + 3)
                .for_each(|class| task.push_class(class, 10 * class..10 * class + 10));
        })
        .unwrap();
        let options = toml::from_str("shrinkage = 0.001\nsteps = 200").unwrap();
        let judge = Judge::new(features.view(), &tasks.pick(vec![3]).unwrap(), options, 0).unwrap();
        for learner in Learner::ALL {
            let score = |chosen| judge.accuracies(learner, &tasks, chosen).unwrap()[0];
            assert!(score(&[]) < 60.0 && score(&[0, 1, 2]) > 95.0, "{learner:?}");
        }
    }
}
