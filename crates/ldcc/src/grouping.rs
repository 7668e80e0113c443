//! Sorting the rows of a labelled table into tasks and classes.

use std::collections::HashMap;
use std::hash::Hash;

use ndarray::{ArrayView1, ArrayView2};
use rayon::prelude::*;

use crate::error::{Error, Result};
use crate::tasks::{Task, Tasks};

/// With fewer features, scoring a row twice is cheaper than finding out that it is a copy.
const FEATURES_WORTH_SHARING: usize = 32;

/// The rows of a table, sorted into tasks and classes by their labels.
///
/// Tasks, and the classes of each, are numbered in the order in which they first appear.
#[derive(Clone, Debug)]
pub struct Grouping {
    tasks: Vec<Task>,
    task_rows: Vec<usize>,
    class_rows: Vec<usize>,
}

impl Grouping {
    /// Groups rows by one task label and one class label each. Labels are only names.
    ///
    /// Rows that repeat an earlier row are replaced by it, so that each is scored once.
    pub fn new<T: Hash + Eq, C: Hash + Eq>(
        features: ArrayView2<f64>,
        task_labels: &[T],
        class_labels: &[C],
    ) -> Result<Self> {
        let rows = match features.ncols() >= FEATURES_WORTH_SHARING {
            true => originals(features),
            false => (0..features.nrows()).collect(),
        };
        Self::of_rows(&rows, task_labels, class_labels)
    }

    /// Groups items that are the given `rows` of a matrix of features, which tasks may share.
    pub fn of_rows<T: Hash + Eq, C: Hash + Eq>(
        rows: &[usize],
        task_labels: &[T],
        class_labels: &[C],
    ) -> Result<Self> {
        for (what, labels) in [("task", task_labels.len()), ("class", class_labels.len())] {
            if labels != rows.len() {
                return Err(Error::LabelCount {
                    what,
                    labels,
                    rows: rows.len(),
                });
            }
        }
        Ok(Self::from_numbers(
            rows,
            &number(task_labels),
            &number(class_labels),
        ))
    }

    fn from_numbers(originals: &[usize], task_of: &[usize], class_of: &[usize]) -> Self {
        let mut order: Vec<usize> = (0..task_of.len()).collect();
        order.par_sort_unstable_by_key(|&row| (task_of[row], class_of[row], row));
        let original = |&row: &usize| originals[row];

        let (mut tasks, mut task_rows, mut class_rows) = (Vec::new(), Vec::new(), Vec::new());
        for rows in order.chunk_by(|&a, &b| task_of[a] == task_of[b]) {
            let mut classes: Vec<_> = rows.chunk_by(|&a, &b| class_of[a] == class_of[b]).collect();
            classes.sort_unstable_by_key(|class| class[0]);
            task_rows.push(classes[0][0]);
            let mut task = Task::default();
            task.items.reserve_exact(rows.len());
            for class in classes {
                class_rows.push(class[0]);
                task.push_class(class_of[class[0]], class.iter().map(original));
            }
            tasks.push(task);
        }
        Self {
            tasks,
            task_rows,
            class_rows,
        }
    }

    /// The first row of each task, from which to read its label.
    pub fn task_rows(&self) -> &[usize] {
        &self.task_rows
    }

    /// The first row of each class, task after task.
    pub fn class_rows(&self) -> &[usize] {
        &self.class_rows
    }
}

impl<'a> Tasks<'a> {
    /// The tasks of a labelled table.
    pub fn grouped(features: ArrayView2<'a, f64>, grouping: &'a Grouping) -> Result<Self> {
        Self::drawn(features, grouping.tasks.len(), |index, task| {
            for (label, rows) in grouping.tasks[index].classes() {
                task.push_class(label, rows.iter().copied());
            }
        })
    }
}

/// Replaces labels by numbers, in order of first appearance.
fn number<T: Hash + Eq>(labels: &[T]) -> Vec<usize> {
    let mut known = HashMap::new();
    let mut numbers = Vec::with_capacity(labels.len());
    for run in labels.chunk_by(|a, b| a == b) {
        let next = known.len();
        let number = *known.entry(&run[0]).or_insert(next);
        numbers.resize(numbers.len() + run.len(), number);
    }
    numbers
}

/// For each row, the first row that equals it.
fn originals(features: ArrayView2<f64>) -> Vec<usize> {
    let rows = 0..features.nrows();
    let prints: Vec<u64> = rows
        .into_par_iter()
        .map(|n| fingerprint(features.row(n)))
        .collect();
    let mut first = HashMap::new();
    let original = |(row, print)| {
        let earlier = *first.entry(print).or_insert(row);
        if features.row(earlier) == features.row(row) {
            earlier
        } else {
            row
        }
    };
    prints.into_iter().enumerate().map(original).collect()
}

/// A 64-bit hash of an item's values, the same on every run.
pub(crate) fn fingerprint(item: ArrayView1<f64>) -> u64 {
    const ODD_MULTIPLIER: u128 = 0x9E37_79B9_7F4A_7C15;
    item.iter().fold(1, |hash: u64, value| {
        // Adding zero turns −0 into +0.
        let product = u128::from(hash ^ (value + 0.0).to_bits()) * ODD_MULTIPLIER;
        (product as u64 ^ (product >> 64) as u64).wrapping_add(1)
    })
}
