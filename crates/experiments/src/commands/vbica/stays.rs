//! Rows in time order: the stretches that the user marks, and the stays in each cluster.

use std::ops::Range;

use datasets::Table;
use vbica::Inference;

use super::input::labels;
use crate::{Result, Run};

/// A number for each row's stretch. One begins wherever the column `name` changes; without a column
/// there is one stretch.
pub(crate) fn stretches(table: &Table, name: Option<&str>, run: &Run) -> Result<Vec<usize>> {
    let Some(name) = name else {
        return Ok(vec![0; table.rows()]);
    };
    let groups = labels(table, "stretches", name)?.groups();
    let runs: Vec<_> = groups.of_row.chunk_by(|a, b| a == b).collect();
    if 2 * runs.len() > table.rows() {
        run.warn(format!(
            "A stretch ends wherever `{name}` changes, which it does at most rows, so little can be learned about time. If the stretches are interleaved, sort the rows by it first."
        ));
    }
    let numbered = runs.iter().enumerate();
    Ok(numbered
        .flat_map(|(number, run)| vec![number; run.len()])
        .collect())
}

/// The unbroken runs of rows in one cluster, in order.
pub(crate) struct Stays(Vec<Range<usize>>);

impl Stays {
    /// For each cluster. A stay ends with its stretch.
    pub(crate) fn of_clusters(inference: &Inference, stretches: Option<&[usize]>) -> Vec<Self> {
        let mut all =
            Vec::from_iter((0..inference.probabilities.ncols()).map(|_| Self(Vec::new())));
        let state = |row: usize| (inference.cluster[row], stretches.map(|own| own[row]));
        let (rows, mut start) = (inference.cluster.len(), 0);
        for end in (1..=rows).filter(|&end| end == rows || state(end) != state(end - 1)) {
            all[inference.cluster[start]].0.push(start..end);
            start = end;
        }
        all
    }

    pub(crate) fn count(&self) -> usize {
        self.0.len()
    }

    /// The mean number of rows; NaN without any stay.
    pub(crate) fn mean(&self) -> f64 {
        self.0.iter().map(Range::len).sum::<usize>() as f64 / self.count() as f64
    }

    pub(crate) fn median(&self) -> Option<usize> {
        let mut lengths: Vec<_> = self.0.iter().map(Range::len).collect();
        lengths.sort_unstable();
        lengths.get(lengths.len() / 2).copied()
    }

    pub(crate) fn longest(&self) -> Range<usize> {
        let longest = self.0.iter().rev().max_by_key(|stay| stay.len());
        longest.cloned().unwrap_or_default()
    }
}
