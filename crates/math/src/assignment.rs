//! The assignment problem, by shortest augmenting paths (the Hungarian method).

use ndarray::ArrayView2;

/// Pairs rows with columns, each at most once, for the largest total of finite `scores`.
///
/// Returns each row's column. Rows go without one only when there are more rows than columns.
pub fn best_assignment(scores: ArrayView2<f64>) -> Vec<Option<usize>> {
    let (rows, columns) = scores.dim();
    if rows > columns {
        return row_of_each_column(scores.t());
    }
    let mut column_of = vec![None; rows];
    for (column, row) in row_of_each_column(scores).into_iter().enumerate() {
        if let Some(row) = row {
            column_of[row] = Some(column);
        }
    }
    column_of
}

/// Needs no more rows than columns.
fn row_of_each_column(scores: ArrayView2<f64>) -> Vec<Option<usize>> {
    let (rows, columns) = scores.dim();
    // The extra column holds the row that is being placed.
    let start = columns;
    let mut owner = vec![None; columns + 1];
    let (mut row_price, mut column_price) = (vec![0.0; rows], vec![0.0; columns + 1]);
    for placed in 0..rows {
        owner[start] = Some(placed);
        let mut slack = vec![f64::INFINITY; columns];
        let mut previous = vec![start; columns];
        let mut visited = vec![false; columns + 1];
        let mut current = start;
        while let Some(row) = owner[current] {
            visited[current] = true;
            let mut next = start;
            for column in (0..columns).filter(|&column| !visited[column]) {
                let cost = -scores[(row, column)] - row_price[row] - column_price[column];
                if cost < slack[column] {
                    (slack[column], previous[column]) = (cost, current);
                }
                if next == start || slack[column] < slack[next] {
                    next = column;
                }
            }
            let step = slack[next];
            for column in 0..=columns {
                match owner[column] {
                    Some(row) if visited[column] => {
                        row_price[row] += step;
                        column_price[column] -= step;
                    }
                    _ => slack[column] -= step,
                }
            }
            current = next;
        }
        while current != start {
            owner[current] = owner[previous[current]];
            current = previous[current];
        }
    }
    owner.truncate(columns);
    owner
}
