//! Classes that the user knows, and how they line up with what was found.

use std::collections::{BTreeMap, BTreeSet};

use datasets::{ReadOptions, Table};
use report::Cell;

use super::names::{respaced, text_meant};
use super::tally::predicted;
use super::words::{named, percent};
use crate::{Error, Result};

/// A column with more values than this holds names or measurements.
const MOST_CLASSES: usize = 200;
/// What programs write for an unknown class. `None` and `Na` are left to be classes.
const UNKNOWN: &[&str] = &[
    "", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "?", ".",
];

/// What stands for the class of a cluster or row that has none of the known ones.
const NO_CLASS: &str = "(new)";

/// A class for some or all of a table's rows.
#[derive(Clone, Debug)]
pub struct Classes {
    /// The column that gave them.
    pub column: String,
    /// The classes' names.
    pub names: Vec<String>,
    /// For each row, its class's place among the names, if it is known.
    pub of_row: Vec<Option<usize>>,
}

impl Classes {
    /// Reads the column that the setting `key` names. Spacing does not tell classes apart. They are
    /// put in order: by value if they are numbers, and otherwise by spelling.
    pub(crate) fn read(table: &Table, key: &str, name: &str, read: &ReadOptions) -> Result<Self> {
        let groups = text_meant(table, key, name)?.groups();
        let is_code = |label: &str, code: &str| {
            let own = code.split_once('=').filter(|(column, _)| *column == name);
            let code = own.map_or(code, |(_, code)| code).trim();
            label == code || number(label).is_some_and(|value| Some(value) == number(code))
        };
        let is_known = |label: &String| {
            !UNKNOWN.contains(&label.as_str())
                && !read.missing.iter().any(|code| is_code(label, code))
        };
        let labels = groups.names.iter().map(|label| respaced(label));
        let labels: Vec<_> = labels.map(|label| Some(label).filter(is_known)).collect();
        let mut names: Vec<_> = labels.iter().flatten().cloned().collect();
        names.sort_unstable();
        names.dedup();
        if !(1..=MOST_CLASSES).contains(&names.len()) {
            let problem = match names.len() {
                0 => format!("column `{name}` gives no row a class"),
                count => format!(
                    "column `{name}` has {count} different values, and there may be at most {MOST_CLASSES} classes; name a column of classes, not of identifiers or measurements"
                ),
            };
            return Err(Error::setting(key, problem));
        }
        let value = |name: &String| number(name).unwrap_or(f64::INFINITY);
        names.sort_by(|a, b| value(a).total_cmp(&value(b)));
        let class =
            |label: &Option<String>| names.iter().position(|name| Some(name) == label.as_ref());
        let classes: Vec<_> = labels.iter().map(class).collect();
        Ok(Self {
            column: name.to_owned(),
            of_row: groups.of_row.iter().map(|&group| classes[group]).collect(),
            names,
        })
    }

    /// How many rows have a class, and what the classes are.
    pub(crate) fn description(&self) -> String {
        format!(
            "The class of {} of the {} rows is known from `{}`: {}.",
            self.of_row.iter().flatten().count(),
            self.of_row.len(),
            self.column,
            named(&self.names)
        )
    }

    /// Those of some rows.
    pub(crate) fn select(&self, rows: &[usize]) -> Self {
        Self {
            column: self.column.clone(),
            names: self.names.clone(),
            of_row: rows.iter().map(|&row| self.of_row[row]).collect(),
        }
    }

    /// Drops the classes that no row has, and returns the former places of the others.
    pub(crate) fn drop_unused(&mut self) -> Vec<usize> {
        let kept = Vec::from_iter(BTreeSet::from_iter(self.of_row.iter().flatten().copied()));
        self.names = kept.iter().map(|&k| self.names[k].clone()).collect();
        for class in self.of_row.iter_mut().flatten() {
            *class = kept.partition_point(|kept| kept < class);
        }
        kept
    }
}

/// The name of one of a model's classes, or of none.
pub(crate) fn class_name(model: &vbica::Model, class: Option<usize>) -> &str {
    class.map_or(NO_CLASS, |class| {
        &model.classes().unwrap_or_default()[class]
    })
}

fn number(label: &str) -> Option<f64> {
    label.parse().ok()
}

/// How many rows of each class went to each cluster, or to each predicted class.
#[derive(Debug)]
pub(crate) struct CrossTable {
    pub column: String,
    pub classes: Vec<String>,
    pub found: Vec<String>,
    /// By class, then by what was found. A row counts for its weight.
    pub counts: Vec<Vec<f64>>,
}

impl CrossTable {
    /// Counts the rows that have a class. `of_row` gives an index into `found`.
    pub(crate) fn new(
        classes: &Classes,
        found: Vec<String>,
        of_row: &[usize],
        weight: &dyn Fn(usize) -> f64,
    ) -> Self {
        let mut counts = vec![vec![0.0; found.len()]; classes.names.len()];
        for (row, class) in classes.of_row.iter().enumerate() {
            if let Some(class) = class {
                counts[*class][of_row[row]] += weight(row);
            }
        }
        Self {
            column: classes.column.clone(),
            classes: classes.names.clone(),
            found,
            counts,
        }
    }

    /// The classes against the clusters.
    pub(crate) fn of_clusters(
        classes: &Classes,
        inference: &vbica::Inference,
        weight: &dyn Fn(usize) -> f64,
    ) -> Self {
        let names = (0..inference.probabilities.ncols()).map(|c| format!("cluster {c}"));
        Self::new(classes, names.collect(), &inference.cluster, weight)
    }

    /// The classes against those that were predicted, as places among `names`.
    pub(crate) fn of_predictions(
        classes: &Classes,
        names: &[String],
        predicted: &[Option<usize>],
        weight: &dyn Fn(usize) -> f64,
    ) -> Self {
        let mut names = names.to_vec();
        let of_row = predicted.iter().map(|class| class.unwrap_or(names.len()));
        let of_row: Vec<_> = of_row.collect();
        names.extend(predicted.contains(&None).then(|| NO_CLASS.to_owned()));
        Self::new(classes, names, &of_row, weight)
    }

    /// The classes against those that a model predicts.
    pub(crate) fn of_model(
        classes: &Classes,
        model: &vbica::Model,
        inference: &vbica::Inference,
        weight: &dyn Fn(usize) -> f64,
    ) -> Self {
        let found: Vec<_> = (0..classes.of_row.len())
            .map(|row| predicted(inference, row))
            .collect();
        Self::of_predictions(classes, model.classes().unwrap_or_default(), &found, weight)
    }

    fn cells(&self) -> impl Iterator<Item = ((usize, usize), f64)> {
        let lines = self.counts.iter().enumerate();
        lines.flat_map(|(k, line)| {
            line.iter()
                .enumerate()
                .map(move |(c, &rows)| ((k, c), rows))
        })
    }

    fn total(&self) -> f64 {
        self.cells().map(|(_, rows)| rows).sum()
    }

    pub(crate) fn adjusted_rand_index(&self) -> f64 {
        adjusted_rand_index(self.cells())
    }

    /// The share of the rows that were found to be of the class that they are.
    pub(crate) fn accuracy(&self) -> f64 {
        let right = self
            .cells()
            .filter(|&((k, c), _)| self.classes[k] == self.found[c]);
        right.fold(0.0, |sum, (_, rows)| sum + rows) / self.total()
    }

    /// How well the clusters match the classes, in words.
    pub(crate) fn agreement(&self) -> String {
        let commonest = |c: usize| self.counts.iter().map(|line| line[c]).fold(0.0, f64::max);
        let purity = (0..self.found.len()).map(commonest).sum::<f64>() / self.total();
        format!(
            "Against `{}`, the adjusted Rand index is {:.2} (1 is the same grouping, 0 is chance), and {} of the rows are of their cluster's commonest class.",
            self.column,
            self.adjusted_rand_index(),
            percent(purity)
        )
    }

    pub(crate) fn table(&self) -> report::Table {
        let mut table = report::Table::new([&self.column].into_iter().chain(&self.found));
        for (class, line) in self.classes.iter().zip(&self.counts) {
            let counts = line.iter().map(|&rows| Cell::from(rows));
            table.push([Cell::from(class)].into_iter().chain(counts));
        }
        table
    }
}

/// The adjusted Rand index of two groupings: 1 if they group the rows alike, about 0 by chance.
/// Each item is a group of each, and a number of rows that are in both.
pub(crate) fn adjusted_rand_index(cells: impl IntoIterator<Item = ((usize, usize), f64)>) -> f64 {
    let (mut both, mut first, mut second) = (BTreeMap::new(), BTreeMap::new(), BTreeMap::new());
    let mut rows = 0.0;
    for ((a, b), count) in cells {
        *both.entry((a, b)).or_insert(0.0) += count;
        *first.entry(a).or_insert(0.0) += count;
        *second.entry(b).or_insert(0.0) += count;
        rows += count;
    }
    let pairs = |count: f64| count * (count - 1.0) / 2.0;
    let together: f64 = both.into_values().map(pairs).sum();
    let [first, second] =
        [first, second].map(|counts| counts.into_values().map(pairs).sum::<f64>());
    if together == first && together == second {
        return 1.0;
    }
    let by_chance = first * second / pairs(rows);
    (together - by_chance) / ((first + second) / 2.0 - by_chance)
}
