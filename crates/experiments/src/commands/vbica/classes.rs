//! Classes that the user knows, and how they line up with what was found.

use std::collections::BTreeMap;

use datasets::{ReadOptions, Table};
use report::Cell;

use super::names::{respaced, text_meant};
use super::words::percent;
use crate::{Error, Result};

/// A column with more values than this holds names or measurements.
const MOST_CLASSES: usize = 200;
/// What programs write for an unknown class. `None` and `Na` are left to be classes.
const UNKNOWN: &[&str] = &[
    "", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "?", ".",
];

/// A class for some or all of a table's rows.
#[derive(Clone, Debug)]
pub(crate) struct Classes {
    /// The column that gave them.
    pub column: String,
    /// In order: by value if they are numbers, and otherwise by spelling.
    pub names: Vec<String>,
    pub of_row: Vec<Option<usize>>,
}

impl Classes {
    /// Reads the column that the setting `key` names. Spacing does not tell classes apart.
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
