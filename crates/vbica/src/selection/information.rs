//! The information that columns share with each other, or with the clusters. Only the order of a
//! column's values counts.

use ndarray::{Array1, Array2, Axis};
use rayon::prelude::*;

use crate::data::{Rows, Sample, mid_ranks};
use crate::{Column, ColumnType};

/// A column with an order is cut into about this many ranges of equally many rows.
const RANGES: usize = 6;
/// Dependence is measured on at most this many rows and columns, which keeps it quick.
const MOST_ROWS: usize = 2000;
const MOST_COLUMNS: usize = 64;

/// A column as a few levels.
struct Levels {
    count: usize,
    of_rows: Vec<Option<usize>>,
}

impl Levels {
    fn new(cells: &[f64], weights: &[f64], kind: &ColumnType) -> Self {
        let mut of_rows = Vec::from_iter(
            cells
                .iter()
                .map(|&cell| (!cell.is_nan()).then_some(cell as usize)),
        );
        if let ColumnType::Category(count) = *kind {
            return Self { count, of_rows };
        }
        for (t, rank) in mid_ranks(cells, weights) {
            of_rows[t] = Some(((RANGES as f64 * rank) as usize).min(RANGES - 1));
        }
        Self {
            count: RANGES,
            of_rows,
        }
    }

    /// The nats a row that it shares with another, and the most that they could. Both are beyond
    /// what chance gives, by Miller and Madow's correction.
    fn shared_with(&self, other: &Self, weights: &[f64]) -> (f64, f64) {
        let mut table = Array2::<f64>::zeros((self.count, other.count));
        for ((own, theirs), weight) in self.of_rows.iter().zip(&other.of_rows).zip(weights) {
            own.zip(*theirs).inspect(|&pair| table[pair] += weight);
        }
        let total = table.sum();
        let measure = |counts: Array1<f64>| {
            let seen = counts.iter().filter(|&&count| count > 0.0);
            let entropy = seen
                .clone()
                .map(|count| count / total * (total / count).ln());
            (entropy.sum::<f64>(), seen.count() as f64 - 1.0)
        };
        let [own, theirs, both] = [
            table.sum_axis(Axis(1)),
            table.sum_axis(Axis(0)),
            table.into_flat(),
        ]
        .map(measure);
        let chance = 0.5 * own.1 * theirs.1 / total;
        (
            (own.0 + theirs.0 - both.0 - chance).max(0.0),
            own.0.min(theirs.0) - chance,
        )
    }
}

/// For each column, what it shares with the cluster as a part of the most that they could. It is 0
/// for a column that says nothing, and 1 for one that tells all.
pub(crate) fn relevance(sample: &Sample, columns: &[Column], clusters: &[usize]) -> Vec<f64> {
    let weights = sample.weights.to_vec();
    let clusters = Levels {
        count: clusters.iter().max().map_or(1, |last| last + 1),
        of_rows: clusters.iter().copied().map(Some).collect(),
    };
    let of = |(n, column): (usize, &Column)| {
        let levels = Levels::new(&sample.values.column(n).to_vec(), &weights, &column.kind);
        let (shared, most) = levels.shared_with(&clusters, &weights);
        if most > 0.0 {
            (shared / most).min(1.0)
        } else {
            0.0
        }
    };
    columns.par_iter().enumerate().map(of).collect()
}

/// About how many nats a row are lost by taking the columns as independent: what each shares with
/// its closest partner, halved since a pair may count twice.
pub(super) fn dependence(rows: &Rows, types: &[ColumnType]) -> f64 {
    let some: Vec<_> = rows
        .list
        .iter()
        .step_by(rows.list.len().div_ceil(MOST_ROWS).max(1))
        .collect();
    let weights: Vec<f64> = some.iter().map(|row| row.weight).collect();
    let levels = |(n, kind)| {
        Levels::new(
            &Vec::from_iter(some.iter().map(|row| rows.value(row, n))),
            &weights,
            kind,
        )
    };
    let columns: Vec<Levels> = types
        .iter()
        .enumerate()
        .step_by(types.len().div_ceil(MOST_COLUMNS))
        .map(levels)
        .collect();
    let mut closest = vec![0.0_f64; columns.len()];
    for (a, b) in (0..columns.len()).flat_map(|b| (0..b).map(move |a| (a, b))) {
        let shared = columns[a].shared_with(&columns[b], &weights).0;
        (closest[a], closest[b]) = (closest[a].max(shared), closest[b].max(shared));
    }
    0.5 * closest.iter().sum::<f64>() * types.len() as f64 / columns.len() as f64
}
