//! One trial of the selection study: every rule picks from one pool, and a learner is scored on each pick.

use std::collections::HashMap;

use ldcc::{Metric, Model, Monitor, Task, Tasks, select_by_distance};
use math::linalg;
use ndarray::{Array2, ArrayView2, Axis};
use ndarray_rand::rand::Rng;
use ndarray_rand::rand::seq::index;

use super::learner::{LearnerOptions, Scatter, accuracy};
use crate::Result;

const RANDOM_STREAM: u64 = 0x2A2D << 48;
/// So large that a repeated class outweighs any rank.
const FORBIDDING_PENALTY: f64 = 1000.0;
/// The control without repeats is the mean of this many random orders.
const UNREPEATED_DRAWS: usize = 5;

/// A way to choose training tasks, other than at random.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Rule {
    PenaltyMoments,
    PenaltyKl,
    Paper,
    RandomUnrepeated,
    WrongTarget,
}

impl Rule {
    pub(super) const ALL: [Self; 5] = [
        Self::PenaltyMoments,
        Self::PenaltyKl,
        Self::Paper,
        Self::RandomUnrepeated,
        Self::WrongTarget,
    ];

    /// Its name in `runs.csv`, and in words.
    pub(super) fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::PenaltyMoments => ("moments", "penalty, by moments (default)"),
            Self::PenaltyKl => ("kl", "penalty, by kl"),
            Self::Paper => ("paper", "closest by kl (paper)"),
            Self::RandomUnrepeated => ("unrepeated", "random, fewest repeats"),
            Self::WrongTarget => ("wrong_target", "default, for the wrong target"),
        }
    }
}

/// Accuracies in percent, with a column for each number of tasks chosen.
pub(super) struct Accuracies {
    /// A row for each random selection.
    pub(super) random: Array2<f64>,
    /// A row for each of [`Rule::ALL`].
    pub(super) rules: Array2<f64>,
}

pub(super) struct Trial<'a, 'b> {
    pub(super) model: &'a Model,
    pub(super) pool: &'a Tasks<'b>,
    pub(super) targets: &'a Tasks<'b>,
    pub(super) wrong_targets: &'a Tasks<'b>,
    /// Every item as the learner sees it.
    pub(super) components: ArrayView2<'a, f64>,
    pub(super) learner: &'a LearnerOptions,
    /// Rising.
    pub(super) counts: &'a [usize],
    pub(super) penalty: f64,
    pub(super) random_selections: usize,
    pub(super) seed: u64,
}

impl Trial<'_, '_> {
    pub(super) fn run(&self, monitor: &dyn Monitor) -> Result<Accuracies> {
        let mut judge = Judge::new(self)?;
        let (size, most) = (self.pool.count(), self.counts[self.counts.len() - 1]);
        let mut random = math::random(self.seed, RANDOM_STREAM);
        let mut found = Accuracies {
            random: Array2::zeros((self.random_selections, self.counts.len())),
            rules: Array2::zeros((Rule::ALL.len(), self.counts.len())),
        };
        for mut row in found.random.rows_mut() {
            if monitor.cancelled() {
                return Err(ldcc::Error::Cancelled.into());
            }
            row.assign(&judge.accuracies(&index::sample(&mut random, size, most).into_vec())?);
        }
        for (rule, mut row) in Rule::ALL.into_iter().zip(found.rules.rows_mut()) {
            let select = |targets, metric, penalty| {
                self.model
                    .select(targets, self.pool, most, metric, penalty, monitor)
            };
            let draws = if rule == Rule::RandomUnrepeated {
                UNREPEATED_DRAWS
            } else {
                1
            };
            for _ in 0..draws {
                let chosen = match rule {
                    Rule::PenaltyMoments => select(self.targets, Metric::Moments, self.penalty),
                    Rule::PenaltyKl => select(self.targets, Metric::Kl, self.penalty),
                    Rule::Paper => select(self.targets, Metric::Kl, 0.0),
                    Rule::WrongTarget => select(self.wrong_targets, Metric::Moments, self.penalty),
                    Rule::RandomUnrepeated => {
                        let order: Vec<f64> = (0..size).map(|_| random.random()).collect();
                        select_by_distance(self.pool, &order, most, FORBIDDING_PENALTY, monitor)
                    }
                };
                row.scaled_add(1.0 / draws as f64, &judge.accuracies(&chosen?.tasks)?);
            }
        }
        Ok(found)
    }
}

/// Trains the learner on chosen tasks and scores it on the targets.
struct Judge<'t, 'a, 'b> {
    trial: &'t Trial<'a, 'b>,
    /// The targets' distinct items, and the targets as rows of those.
    items: Array2<f64>,
    targets: Vec<Task>,
    /// The scatter of tasks of the pool met so far, up to a limit.
    scatters: HashMap<usize, Scatter>,
}

impl<'t, 'a, 'b> Judge<'t, 'a, 'b> {
    /// The most numbers kept in `scatters`: 64 MiB.
    const MOST_KEPT: usize = 1 << 23;

    fn new(trial: &'t Trial<'a, 'b>) -> Result<Self> {
        let (mut rows, mut positions, mut targets) = (Vec::new(), HashMap::new(), Vec::new());
        let mut position = |&row: &usize| {
            *positions.entry(row).or_insert_with(|| {
                rows.push(row);
                rows.len() - 1
            })
        };
        for index in 0..trial.targets.count() {
            let mut target = Task::default();
            for (label, class) in trial.targets.get(index)?.classes() {
                target.push_class(label, class.iter().map(&mut position));
            }
            targets.push(target);
        }
        Ok(Self {
            trial,
            items: trial.components.select(Axis(0), &rows),
            targets,
            scatters: HashMap::new(),
        })
    }

    /// The mean accuracy on the targets after each count of the `chosen` tasks.
    fn accuracies(&mut self, chosen: &[usize]) -> Result<ndarray::Array1<f64>> {
        let (trial, features) = (self.trial, self.items.ncols());
        let (mut total, mut accuracies) = (Scatter::empty(features), Vec::new());
        for (taken, &task) in (1..).zip(chosen) {
            if let Some(scatter) = self.scatters.get(&task) {
                total += scatter;
            } else {
                let mut scatter = Scatter::empty(features);
                scatter.add_task(trial.components, &trial.pool.get(task)?);
                total += &scatter;
                if 2 * features * features * self.scatters.len() < Self::MOST_KEPT {
                    self.scatters.insert(task, scatter);
                }
            }
            if trial.counts.contains(&taken) {
                let embedded =
                    linalg::product(self.items.view(), total.embedding(trial.learner)?.view());
                let sum: f64 = self
                    .targets
                    .iter()
                    .map(|target| accuracy(embedded.view(), target))
                    .sum();
                accuracies.push(sum / self.targets.len() as f64);
            }
        }
        Ok(accuracies.into())
    }
}
