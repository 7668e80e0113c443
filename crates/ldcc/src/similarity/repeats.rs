//! Telling when a class of one task is a class of another.
//!
//! Labels say so, unless every task numbers its classes alike, as few-shot loaders do. Then two
//! classes are the same if they share an item, or if their means are as close as two halves of
//! one class and closer than two classes of one task, which are known to differ.

use std::cmp::max_by_key;
use std::collections::{HashMap, HashSet};

use math::Monitor;
use ndarray::{Array1, ArrayView2, Zip};

use crate::error::{Result, proceed};
use crate::grouping::fingerprint;
use crate::image_theme::Moments;
use crate::options::Covariance;
use crate::summary::Scaling;
use crate::tasks::{Task, Tasks};

/// Tasks from which the limit on the gap between means is learned.
const SAMPLE_TASKS: usize = 500;
/// The share of different classes that may pass as the same. Real repeats are rare too, so it
/// has to be small.
const FALSE_MATCHES: f64 = 0.002;
/// Each class is compared with this many later ones of its task, to bound the work.
const PARTNERS: usize = 10;

/// Only so many known classes are recognised by their means, lest the work grow with the square.
const MOST_COMPARED: usize = 5000;

/// How the classes of different tasks are compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ClassMatch {
    /// By their labels.
    Labels,
    /// By their labels, none of which occurs in two tasks; so nothing counts as a repeat.
    UniqueLabels,
    /// By their features, because every task labels its classes alike.
    Features,
}

/// How often each class has been taken.
pub(super) struct Repeats<'a> {
    /// By label, or by the number that the recogniser gives.
    times_taken: HashMap<usize, usize>,
    recogniser: Option<Recogniser<'a>>,
}

impl<'a> Repeats<'a> {
    pub(super) fn new(pool: &Tasks<'a>, class_match: ClassMatch) -> Result<Self> {
        let recogniser = (class_match == ClassMatch::Features)
            .then(|| Recogniser::new(pool))
            .transpose()?;
        Ok(Self {
            times_taken: HashMap::new(),
            recogniser,
        })
    }

    pub(super) fn mean_times_taken(&mut self, index: usize, task: &Task) -> f64 {
        let classes = match &mut self.recogniser {
            Some(recogniser) => recogniser
                .recognise(index, task)
                .into_iter()
                .flatten()
                .collect(),
            None => task.labels.clone(),
        };
        let total: usize = classes
            .iter()
            .filter_map(|class| self.times_taken.get(class))
            .sum();
        total as f64 / task.labels.len() as f64
    }

    pub(super) fn take(&mut self, index: usize, task: &Task) {
        let classes = match &mut self.recogniser {
            Some(recogniser) => recogniser.learn(index, task),
            None => task.labels.clone(),
        };
        classes
            .into_iter()
            .for_each(|class| *self.times_taken.entry(class).or_default() += 1);
    }
}

/// How the pool's classes are compared, and each task's classes by numbers that hold in all tasks.
pub(crate) fn identify(
    pool: &Tasks,
    monitor: &dyn Monitor,
) -> Result<(ClassMatch, Vec<Vec<usize>>)> {
    let class_match = match_for(pool, monitor)?;
    let mut recogniser = Repeats::new(pool, class_match)?.recogniser;
    let classes = |index| {
        proceed(monitor)?;
        let task = pool.get(index)?;
        Ok(match &mut recogniser {
            Some(recogniser) => recogniser.learn(index, &task),
            None => task.labels,
        })
    };
    Ok((
        class_match,
        (0..pool.count()).map(classes).collect::<Result<_>>()?,
    ))
}

pub(super) fn match_for(pool: &Tasks, monitor: &dyn Monitor) -> Result<ClassMatch> {
    let (mut labels, mut classes, mut most_ways) = (HashSet::new(), 0, 0);
    let mut task = Task::default();
    for index in 0..pool.count() {
        proceed(monitor)?;
        pool.fill(index, &mut task)?;
        labels.extend(task.labels.iter().copied());
        classes += task.labels.len();
        most_ways = most_ways.max(task.labels.len());
    }
    Ok(match labels.len() {
        distinct if distinct == classes => ClassMatch::UniqueLabels,
        distinct if distinct <= most_ways => ClassMatch::Features,
        _ => ClassMatch::Labels,
    })
}

fn moments(features: ArrayView2<f64>, rows: &[usize]) -> Moments {
    Moments::of(
        features,
        rows,
        Array1::ones(rows.len()).view(),
        Covariance::Diagonal,
    )
}

/// The squared distance between two means, with each feature times its factor. It is scaled so that
/// for samples of one class its expected value is that class's variance, whatever their sizes.
fn gap(a: &Moments, b: &Moments, factors: &Array1<f64>) -> f64 {
    let square = Zip::from(&a.mean)
        .and(&b.mean)
        .and(factors)
        .fold(0.0, |sum, a, b, factor| sum + ((a - b) * factor).powi(2));
    square / (a.weight.recip() + b.weight.recip())
}

/// The [`gap`] below which two classes are the same, and how many classes' halves are that close.
fn limit(features: ArrayView2<f64>, tasks: &[Task], factors: &Array1<f64>) -> (f64, usize) {
    let (mut same, mut different) = (Vec::new(), Vec::new());
    for task in tasks {
        let classes: Vec<Moments> = task
            .classes()
            .map(|(_, rows)| moments(features, rows))
            .collect();
        for (class, (_, rows)) in task.classes().enumerate() {
            let partners = classes[class + 1..].iter().take(PARTNERS);
            different.extend(partners.map(|other| gap(&classes[class], other, factors)));
            if rows.len() > 1 {
                let (left, right) = rows.split_at(rows.len() / 2);
                same.push(gap(
                    &moments(features, left),
                    &moments(features, right),
                    factors,
                ));
            }
        }
    }
    let limit = match (
        quantile(&mut same, 1.0 - FALSE_MATCHES),
        quantile(&mut different, FALSE_MATCHES),
    ) {
        (Some(same), Some(different)) => (same * different).sqrt().min(different),
        (None, Some(different)) => different / 4.0,
        (same, None) => same.unwrap_or(0.0),
    };
    (limit, same.iter().filter(|&&gap| gap < limit).count())
}

/// Numbers the classes that have been taken, and knows them again by their features.
struct Recogniser<'a> {
    features: ArrayView2<'a, f64>,
    /// The units in which means are compared.
    factors: Array1<f64>,
    /// Classes with a smaller [`gap`] are the same.
    limit: f64,
    /// False where equal items occur in different classes, as with a few discrete features.
    trusts_items: bool,
    known: Vec<Moments>,
    class_of_item: HashMap<u64, usize>,
    /// For each task looked at: its classes' numbers so far, and how many were known at the time.
    looked_at: HashMap<usize, (Vec<Option<usize>>, usize)>,
}

impl<'a> Recogniser<'a> {
    fn new(pool: &Tasks<'a>) -> Result<Self> {
        let (features, sample) = (pool.features, pool.sample(SAMPLE_TASKS));
        let tasks = (0..sample.count())
            .map(|index| sample.get(index))
            .collect::<Result<Vec<_>>>()?;
        let classes: Vec<&[usize]> = tasks
            .iter()
            .flat_map(Task::classes)
            .map(|(_, rows)| rows)
            .collect();
        // Units count only where they help to know a class again, as those of pixels do.
        let [standardised, given] = [true, false].map(|standardise| {
            let factors = Scaling::learn(features, &classes, standardise).factors;
            let (limit, recognised) = limit(features, &tasks, &factors);
            (factors, limit, recognised)
        });
        let (factors, limit, _) = max_by_key(given, standardised, |(.., recognised)| *recognised);
        let (mut items, mut ambiguous) = (0, 0);
        for task in &tasks {
            let mut class_of_item = HashMap::new();
            for (class, (_, rows)) in task.classes().enumerate() {
                for &row in rows {
                    items += 1;
                    ambiguous += usize::from(
                        *class_of_item
                            .entry(fingerprint(features.row(row)))
                            .or_insert(class)
                            != class,
                    );
                }
            }
        }
        let trusts_items = ambiguous as f64 <= FALSE_MATCHES * items as f64;
        Ok(Self {
            features,
            factors,
            limit,
            trusts_items,
            known: Vec::new(),
            class_of_item: HashMap::new(),
            looked_at: HashMap::new(),
        })
    }

    /// The number of each class of the task that has been taken before.
    fn recognise(&mut self, index: usize, task: &Task) -> Vec<Option<usize>> {
        let (numbers, compared) = self
            .looked_at
            .entry(index)
            .or_insert_with(|| (vec![None; task.labels.len()], 0));
        for (number, (_, rows)) in numbers
            .iter_mut()
            .zip(task.classes())
            .filter(|(number, _)| number.is_none())
        {
            *number = rows.iter().find_map(|&row| {
                self.class_of_item
                    .get(&fingerprint(self.features.row(row)))
                    .copied()
            });
            if number.is_none() && *compared < self.known.len() {
                let class = moments(self.features, rows);
                let gaps = (*compared..self.known.len().min(MOST_COMPARED))
                    .map(|known| (gap(&class, &self.known[known], &self.factors), known));
                let closest = gaps.min_by(|a, b| a.0.total_cmp(&b.0));
                *number = closest
                    .filter(|(gap, _)| *gap < self.limit)
                    .map(|(_, known)| known);
            }
        }
        *compared = self.known.len();
        numbers.clone()
    }

    /// The number of each class of a task that is taken, with new numbers for new classes.
    fn learn(&mut self, index: usize, task: &Task) -> Vec<usize> {
        let recognised = self.recognise(index, task);
        let learn_class = |(number, (_, rows)): (Option<usize>, (usize, &[usize]))| {
            let number = number.unwrap_or_else(|| {
                self.known.push(moments(self.features, rows));
                self.known.len() - 1
            });
            for &row in rows.iter().filter(|_| self.trusts_items) {
                self.class_of_item
                    .entry(fingerprint(self.features.row(row)))
                    .or_insert(number);
            }
            number
        };
        recognised
            .into_iter()
            .zip(task.classes())
            .map(learn_class)
            .collect()
    }
}

fn quantile(values: &mut [f64], share: f64) -> Option<f64> {
    values.sort_by(f64::total_cmp);
    values.get((share * values.len() as f64) as usize).copied()
}
