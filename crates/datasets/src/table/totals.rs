//! Rows that summarise those above them, known by their numbers and so in any language.

use ndarray::{ArrayView1, ArrayView2, Axis, s};

use super::contents::Table;

/// A block of summaries has no more rows than this.
const LAST_ROWS: usize = 8;
/// With fewer rows above it, or in one column alone, a row matches too easily by chance.
const FEWEST_ROWS: usize = 5;
/// Summaries are typed under small tables, so large ones are spared the search.
const MOST_CELLS: usize = 1_000_000;
/// The share of a column's deviation by which a summary may have been rounded.
const ROUNDING: f64 = 0.005;

/// Names the first of the last rows that holds the sum or the mean of all those above it.
pub(super) fn warning(table: &Table) -> Option<String> {
    let numbers = table.numbers.view();
    if numbers.len() > MOST_CELLS {
        return None;
    }
    let first = table.rows().saturating_sub(LAST_ROWS).max(FEWEST_ROWS);
    (first..table.rows()).find_map(|row| {
        let statistic = statistic(numbers.slice(s![..row, ..]), numbers.row(row))?;
        Some(format!(
            "{} holds the {statistic} of the rows above it, but is read as data; \
             if the table ends in a summary, remove that",
            table.place(row)
        ))
    })
}

fn statistic(above: ArrayView2<f64>, row: ArrayView1<f64>) -> Option<&'static str> {
    let (mut columns, mut is_sum, mut is_mean) = (0, true, true);
    for (column, &value) in above.axis_iter(Axis(1)).zip(row) {
        let known = || column.iter().filter(|cell| !cell.is_nan());
        let (count, sum) = (known().count() as f64, known().sum::<f64>());
        let squares: f64 = known().map(|cell| (cell - sum / count).powi(2)).sum();
        // A gap says nothing either way, and neither does a constant column.
        if value.is_nan() || column.iter().all(|&cell| cell == value || cell.is_nan()) {
            continue;
        }
        let slack = ROUNDING * (squares / count).sqrt();
        is_sum &= (value - sum).abs() <= slack;
        is_mean &= (value - sum / count).abs() <= slack;
        if !is_sum && !is_mean {
            return None;
        }
        columns += 1;
    }
    (columns > 1).then_some(if is_sum { "sum" } else { "mean" })
}
