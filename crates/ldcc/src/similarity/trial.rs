//! A quick trial of chosen tasks: does training on them help on the targets' own items?

use std::collections::BTreeMap;
use std::fmt;

use math::{Monitor, linalg};
use ndarray::{Array1, Array2, ArrayView2};
use ndarray_rand::rand::seq::index;
use serde::Serialize;

use crate::error::{Error, Result, proceed};
use crate::learner::LinearLearner;
use crate::model::Model;
use crate::tasks::{Task, Tasks, gather};

const RANDOM_SELECTIONS: usize = 10;
// Enough of the targets for an interval of about a point, and few enough to be quick.
const MOST_TARGETS: usize = 20;
const MOST_WAYS: usize = 40;
const MOST_SHOTS: usize = 32;
/// The learner sees no more tasks than this, spread over those chosen.
const MOST_TRAINED: usize = 200;
const STREAM: u64 = 5 << 32;

/// How a linear learner did on the targets after training on the chosen tasks. Accuracies are
/// one-shot, in percent. `Display` gives it as sentences.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Trial {
    /// The accuracy after training on the chosen tasks.
    pub accuracy: f64,
    /// Against training on as many random tasks of the pool.
    pub over_random: Gain,
    /// Against no training, on all the features in the units that the fit chose.
    pub over_untrained: Gain,
}

/// Points of accuracy that the chosen tasks gain, with a 95% interval.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the type's comment covers its fields")]
pub struct Gain {
    pub gain: f64,
    pub low: f64,
    pub high: f64,
}

impl Gain {
    /// `better` or `worse` if the interval leaves out 0, and otherwise `unclear`.
    pub fn verdict(&self) -> &'static str {
        match (self.low > 0.0, self.high < 0.0) {
            (true, _) => "better",
            (_, true) => "worse",
            _ => "unclear",
        }
    }
}

impl Trial {
    /// Whether random tasks, or no training, are likely to do better.
    pub fn advises_against(&self) -> bool {
        self.over_random.high < 0.0 || self.over_untrained.high < 0.0
    }
}

impl fmt::Display for Trial {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let worded = |found: Gain, rival: &str| {
            let verdict = match found.verdict() {
                "better" => "likely better than",
                "worse" => "likely worse than",
                _ => "not clearly different from",
            };
            format!(
                "{verdict} {rival} ({:+.1} points, 95% interval {:+.1} to {:+.1})",
                found.gain, found.low, found.high
            )
        };
        write!(
            formatter,
            "In a trial of a linear learner on the targets, training on the chosen tasks is {}, and {}.",
            worded(self.over_random, "training on random ones"),
            worded(self.over_untrained, "no training")
        )
    }
}

impl Model {
    pub(super) fn trial(
        &self,
        targets: &Tasks,
        pool: &Tasks,
        chosen: &[usize],
        seed: u64,
        monitor: &dyn Monitor,
    ) -> Result<Option<Trial>> {
        let chosen = pool.pick(chosen.to_vec())?.sample(MOST_TRAINED);
        let Some(exam) = Exam::of(targets)? else {
            return Ok(None);
        };
        monitor.begin("trial", 1 + RANDOM_SELECTIONS as u64);
        let projection = self.contrast.components();
        let components = projection.apply(exam.items.view())?;
        let trained_on = |tasks: Tasks| {
            proceed(monitor)?;
            let mut learner = LinearLearner::new(components.ncols());
            for index in 0..tasks.count() {
                let (task, mut own) = (tasks.get(index)?, Task::default());
                (0..task.labels.len()).for_each(|class| own.push_class(class, task.span(class)));
                learner.add_task(
                    projection
                        .apply(gather(pool.features, &task.items).view())?
                        .view(),
                    &own,
                );
            }
            monitor.advance(1);
            let embedding = learner.embedding(LinearLearner::SHRINKAGE);
            Ok::<_, Error>(
                embedding
                    .map(|map| exam.marks(linalg::product(components.view(), map.view()).view())),
            )
        };
        let mut random = math::random(seed, STREAM);
        let size = chosen.count().min(pool.count());
        let mut at_random = Vec::new();
        for _ in 0..RANDOM_SELECTIONS {
            at_random.extend(trained_on(
                pool.pick(index::sample(&mut random, pool.count(), size).into_vec())?,
            )?);
        }
        let (Some(own), [first, rest @ ..]) = (trained_on(chosen)?, &at_random[..]) else {
            return Ok(None);
        };
        let usual =
            rest.iter().fold(first.clone(), |sum, marks| sum + marks) / at_random.len() as f64;
        let luck = variance_of_mean(at_random.iter().map(mean));
        let untrained = exam.marks(self.contrast.scaled(exam.items.view()).view());
        Ok(Some(Trial {
            accuracy: mean(&own),
            over_random: exam.gain(&own - &usual, luck),
            over_untrained: exam.gain(&own - &untrained, 0.0),
        }))
    }
}

/// The targets as one-shot problems. In round r, the r-th item of each class is its example, and
/// all the other items are classified.
struct Exam {
    /// The targets' distinct items.
    items: Array2<f64>,
    targets: Vec<Task>,
    /// For each question, the item that is asked about and the round, counted within its target.
    questions: Vec<(usize, usize)>,
}

impl Exam {
    fn of(targets: &Tasks) -> Result<Option<Self>> {
        let (sample, mut positions) = (targets.sample(MOST_TARGETS), BTreeMap::new());
        let (mut rows, mut kept, mut questions) = (Vec::new(), Vec::new(), Vec::new());
        let mut position = |&row: &usize| {
            *positions.entry(row).or_insert_with(|| {
                rows.push(row);
                rows.len() - 1
            })
        };
        for index in 0..sample.count() {
            let mut target = Task::default();
            for (label, own) in sample.get(index)?.classes().take(MOST_WAYS) {
                target.push_class(
                    label,
                    own.iter()
                        .step_by(own.len().div_ceil(MOST_SHOTS))
                        .map(&mut position),
                );
            }
            if target.labels.len() > 1 {
                ask(&target, |round, item, _, _| {
                    questions.push((target.items[item], round))
                });
                kept.push(target);
            }
        }
        Ok((!questions.is_empty()).then(|| Self {
            items: gather(targets.features, &rows),
            targets: kept,
            questions,
        }))
    }

    /// 100 for each question whose item is nearest to its own class's example, and otherwise 0.
    fn marks(&self, embedded: ArrayView2<f64>) -> Array1<f64> {
        let mut marks = Vec::with_capacity(self.questions.len());
        for target in &self.targets {
            let items = gather(embedded, &target.items);
            let products = linalg::product(items.view(), items.t());
            ask(target, |_, item, own, examples| {
                let closeness =
                    |example: usize| products[[item, example]] - products[[example, example]] / 2.0;
                let is_right = examples
                    .iter()
                    .all(|&other| other == own || closeness(other) < closeness(own));
                marks.push(100.0 * f64::from(is_right));
            });
        }
        marks.into()
    }

    /// The mean of paired `differences`. It varies with the items that are asked about, with those
    /// that serve as examples, and by a further `variance`.
    fn gain(&self, differences: Array1<f64>, variance: f64) -> Gain {
        let gain = mean(&differences);
        let clustered = |key: fn(&(usize, usize)) -> usize| {
            let mut sums = BTreeMap::new();
            for (question, difference) in self.questions.iter().zip(&differences) {
                *sums.entry(key(question)).or_insert(0.0) +=
                    (difference - gain) / differences.len() as f64;
            }
            let count = sums.len() as f64;
            (
                sums.values().map(|sum| sum * sum).sum::<f64>() * count / (count - 1.0).max(1.0),
                count,
            )
        };
        let ((by_item, items), (by_round, _)) = (
            clustered(|question| question.0),
            clustered(|question| question.1),
        );
        // An item serves in both ways, and a hard one is hard in both, so the deviations are added.
        let deviation = ((by_item.sqrt() + by_round.sqrt()).powi(2) + variance).sqrt();
        // Student's 97.5% point, by the first two terms of its series.
        let reach = (1.96 + 2.37 / (items - 1.0).max(1.0)) * deviation;
        Gain {
            gain,
            low: gain - reach,
            high: gain + reach,
        }
    }
}

/// Gives `take` each question: its round, and the positions in the task of its item, of its own
/// class's example and of all the examples. Smaller classes start over.
fn ask(task: &Task, mut take: impl FnMut(usize, usize, usize, &[usize])) {
    let spans: Vec<_> = (0..task.labels.len())
        .map(|class| task.span(class))
        .collect();
    for round in 0..spans.iter().map(ExactSizeIterator::len).max().unwrap_or(0) {
        let examples: Vec<usize> = spans
            .iter()
            .map(|span| span.start + round % span.len())
            .collect();
        for (span, &own) in spans.iter().zip(&examples) {
            span.clone()
                .filter(|&item| item != own)
                .for_each(|item| take(round, item, own, &examples));
        }
    }
}

fn mean(values: &Array1<f64>) -> f64 {
    values.sum() / values.len() as f64
}

fn variance_of_mean(values: impl Iterator<Item = f64>) -> f64 {
    let values: Array1<f64> = values.collect();
    if values.len() > 1 {
        values.var(1.0) / values.len() as f64
    } else {
        0.0
    }
}
