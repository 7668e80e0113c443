//! A bounded sample of the training tasks, on which the floor and the start are chosen.

use std::collections::HashMap;

use ndarray::Array2;

use crate::error::Result;
use crate::grouping::fingerprint;
use crate::tasks::{Tasks, gather};

const MOST_TASKS: usize = 500;
/// No further task is taken once the sample has this many distinct items,
const ENOUGH_ITEMS: usize = 20_000;
/// or this many numbers (256 MiB),
const ENOUGH_NUMBERS: usize = 1 << 25;
/// provided that it has this many tasks, so that a few huge ones do not fill it.
const FEWEST_TASKS: usize = 10;

pub(super) struct Sample<'a> {
    pub(super) tasks: Tasks<'a>,
    /// The distinct items of those tasks.
    pub(super) items: Array2<f64>,
    /// The rows of `items` in each class of each task.
    pub(super) classes: Vec<Vec<usize>>,
    /// For each row of `items`, the class in which it first occurs.
    pub(super) first_class: Vec<usize>,
    /// For each class, its label.
    pub(super) labels: Vec<usize>,
    /// Whether labels name classes across tasks, rather than number them within each.
    pub(super) labels_are_global: bool,
}

impl<'a> Sample<'a> {
    pub(super) fn of(tasks: &Tasks<'a>) -> Result<Self> {
        let mixed = tasks.mixed(0);
        let enough = ENOUGH_ITEMS.min(ENOUGH_NUMBERS / tasks.features.ncols());
        let (mut by_row, mut by_value) = (HashMap::new(), HashMap::new());
        let (mut rows, mut classes, mut first_class, mut labels) = (vec![], vec![], vec![], vec![]);
        let (mut taken, mut most_ways) = (0, 0);
        while taken < tasks.count().min(MOST_TASKS) && (taken < FEWEST_TASKS || rows.len() < enough)
        {
            let task = mixed.get(taken)?;
            for (label, items) in task.classes() {
                let distinct = |&row: &usize| {
                    *by_row.entry(row).or_insert_with(|| {
                        *by_value
                            .entry(fingerprint(tasks.features.row(row)))
                            .or_insert_with(|| {
                                rows.push(row);
                                first_class.push(labels.len());
                                rows.len() - 1
                            })
                    })
                };
                classes.push(items.iter().map(distinct).collect());
                labels.push(label);
            }
            most_ways = most_ways.max(task.labels.len());
            taken += 1;
        }
        let labels_are_global = labels
            .iter()
            .collect::<std::collections::HashSet<_>>()
            .len()
            > most_ways;
        let items = gather(tasks.features, &rows);
        Ok(Self {
            tasks: mixed.slice(0..taken),
            items,
            classes,
            first_class,
            labels,
            labels_are_global,
        })
    }

    pub(super) fn mean_class_size(&self) -> f64 {
        self.classes.iter().map(Vec::len).sum::<usize>() as f64 / self.classes.len() as f64
    }
}
