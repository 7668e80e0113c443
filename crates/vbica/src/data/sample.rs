//! The sample of rows that a search runs on.

use std::collections::HashMap;

use math::Random;
use ndarray::{Array1, Array2, Axis};
use ndarray_rand::rand::seq::index;

use super::input::Data;

/// A sequence is sampled in runs of this many rows, long enough to show how long clusters last.
const RUN: usize = 250;
/// Where rows depend on their neighbours, this many are kept for each that counts as independent.
const ROWS_KEPT: f64 = 2.0;
/// A sample holds at least this many rows of each class, or all that it has.
const ROWS_OF_A_CLASS: usize = 20;

/// Some of a table's rows. Outside a sequence they are distinct, each weighted by its repeats, so
/// that a search cannot tell a repeat from a weight.
pub(crate) struct Sample {
    /// Their places in the table.
    pub(crate) rows: Vec<usize>,
    pub(crate) values: Array2<f64>,
    pub(crate) weights: Array1<f64>,
    labels: Option<Vec<Option<usize>>>,
    subjects: Option<Vec<usize>>,
    stretches: Vec<usize>,
    /// In a sequence, how far apart its rows are in the table.
    stride: usize,
    marks: Option<Array2<i8>>,
    /// How many rows were drawn, repeats included.
    pub(crate) drawn: usize,
    /// Whether every row was drawn.
    pub(crate) whole: bool,
    /// Once repeats are discounted: the weights in their former proportions, with the new total.
    relative: Option<Array1<f64>>,
}

impl Sample {
    pub(crate) fn draw(data: Data, limit: usize, sequence: bool, random: &mut Random) -> Self {
        let mut rows = data.counted();
        let whole = rows.len() <= limit;
        // Rows that depend on their neighbours can be thinned with little loss.
        let stride = if sequence {
            ((ROWS_KEPT * data.row_weight).recip() as usize)
                .clamp(1, rows.len().div_ceil(limit).max(1))
        } else {
            1
        };
        rows.retain(|row| row % stride == 0);
        if rows.len() > limit {
            rows = if sequence {
                in_runs(&rows, limit)
            } else {
                at_random(&rows, limit, data, random)
            };
        }
        Self::of(data, rows, whole, sequence.then_some(stride))
    }

    /// The same with some more rows of the table.
    pub(crate) fn with(&self, data: Data, more: &[usize]) -> Self {
        let mut rows = [&self.rows, more].concat();
        rows.sort_unstable();
        rows.dedup();
        Self::of(data, rows, self.whole, None)
    }

    /// The same rows with other columns, as a whole table.
    pub(crate) fn with_values(&self, values: Array2<f64>) -> Self {
        Self {
            values: values.as_standard_layout().into_owned(),
            rows: (0..self.rows.len()).collect(),
            weights: self.weights.clone(),
            labels: self.labels.clone(),
            subjects: self.subjects.clone(),
            stretches: self.stretches.clone(),
            stride: self.stride,
            marks: None,
            drawn: self.rows.len(),
            whole: true,
            relative: None,
        }
    }

    fn of(data: Data, rows: Vec<usize>, whole: bool, stride: Option<usize>) -> Self {
        let (sequence, stride) = (stride.is_some(), stride.unwrap_or(1));
        let (drawn, columns) = (rows.len(), data.values.ncols());
        let (rows, weights) = if sequence {
            let weights = rows
                .iter()
                .map(|&row| stride as f64 * data.weight(row))
                .collect();
            (rows, weights)
        } else {
            distinct(&rows, data)
        };
        let mut stretches = vec![0; rows.len()];
        for at in 1..rows.len() {
            stretches[at] =
                stretches[at - 1] + usize::from(!data.follows(rows[at], rows[at - 1], stride));
        }
        let mark = |(at, n): (usize, usize)| data.mark(rows[at], n);
        Self {
            values: data
                .values
                .select(Axis(0), &rows)
                .as_standard_layout()
                .into_owned(),
            weights: weights.into(),
            labels: data
                .labels
                .map(|labels| rows.iter().map(|&row| labels[row]).collect()),
            subjects: (data.subjects).map(|own| rows.iter().map(|&row| own[row]).collect()),
            stretches,
            stride,
            marks: data
                .has_marks()
                .then(|| Array2::from_shape_fn((rows.len(), columns), mark)),
            drawn,
            whole,
            relative: None,
            rows,
        }
    }

    pub(crate) fn data(&self) -> Data<'_> {
        Data {
            values: self.values.view(),
            weights: Some(self.weights.view()),
            labels: self.labels.as_deref(),
            columns: None,
            row_weight: 1.0,
            stride: self.stride,
            subjects: self.subjects.as_deref(),
            stretches: Some(&self.stretches),
            marks: self.marks.as_ref().map(|own| own.view()),
        }
    }

    /// Makes the usual row count once, and none more, since a copy of a row is no evidence of
    /// structure. Returns the share of the weight that is left.
    pub(crate) fn discount_repeats(&mut self) -> f64 {
        let mut sorted = self.weights.to_vec();
        sorted.sort_unstable_by(f64::total_cmp);
        let usual = sorted[(sorted.len() - 1) / 2].max(1.0);
        let less = self.weights.mapv(|weight| (weight / usual).min(1.0));
        let share = less.sum() / self.weights.sum();
        let before = std::mem::replace(&mut self.weights, less);
        self.relative = (share < 1.0).then(|| share * before);
        share
    }

    /// The rows with their say as in the table, if repeats have been discounted.
    pub(crate) fn in_proportion(&self) -> Option<Data<'_>> {
        Some(self.data().with_weights(self.relative.as_ref()?.view()))
    }
}

fn at_random(rows: &[usize], limit: usize, data: Data, random: &mut Random) -> Vec<usize> {
    let mut drawn: Vec<usize> = index::sample(random, rows.len(), limit)
        .into_iter()
        .map(|at| rows[at])
        .collect();
    let mut counts = HashMap::new();
    for class in drawn.iter().filter_map(|&row| data.label(row)) {
        *counts.entry(class).or_insert(0) += 1;
    }
    for (&row, class) in rows.iter().filter_map(|row| Some((row, data.label(*row)?))) {
        let count = counts.entry(class).or_insert(0);
        if *count < ROWS_OF_A_CLASS {
            *count += 1;
            drawn.push(row);
        }
    }
    drawn.sort_unstable();
    drawn.dedup();
    drawn
}

/// Runs of consecutive rows, spread evenly over the table.
fn in_runs(rows: &[usize], limit: usize) -> Vec<usize> {
    let runs = limit.div_ceil(RUN);
    let run = |at: usize| &rows[at * rows.len() / runs..][..limit / runs];
    (0..runs).flat_map(run).copied().collect()
}

/// The first of each set of equal rows, and the set's weight.
fn distinct(rows: &[usize], data: Data) -> (Vec<usize>, Vec<f64>) {
    let (mut firsts, mut weights, mut places) = (Vec::new(), Vec::new(), HashMap::new());
    for &row in rows {
        let cells = data.values.row(row).into_iter().enumerate();
        let mut bits: Vec<u64> = cells.clone().map(|(_, value)| value.to_bits()).collect();
        bits.extend(
            cells
                .filter(|_| data.has_marks())
                .map(|(n, _)| data.mark(row, n) as u64),
        );
        let place = *places
            .entry((bits, data.label(row), data.subjects.map(|own| own[row])))
            .or_insert(firsts.len());
        if place == firsts.len() {
            firsts.push(row);
            weights.push(0.0);
        }
        weights[place] += data.weight(row);
    }
    (firsts, weights)
}
