//! A set of columns without exact dependences, from which the other columns follow.

use math::linalg;
use ndarray::{Array1, Array2, ArrayView1, ArrayViewMut1};

use super::rows::Rows;

/// A column's weight in a relation counts from this size on. Less may be chance, if the relation
/// holds only up to rounding.
const INVOLVED: f64 = 0.01;
/// Keeps the relations solvable when some of them have no gap.
const RIDGE: f64 = 1e-8;

/// Every standardised row obeys `relations` · row = `levels`.
#[derive(Clone, Debug)]
pub(crate) struct Basis {
    pub(crate) kept: Vec<usize>,
    /// The column that each relation gives. It has weight 1 there, and 0 in the others.
    dropped: Vec<usize>,
    relations: Array2<f64>,
    pub(crate) levels: Array1<f64>,
    /// What turns a log density over the kept columns into one within the rows' subspace.
    pub(crate) ln_jacobian: f64,
}

impl Basis {
    /// By Gauss–Jordan elimination on orthonormal dependences. The levels are left at 0.
    pub(crate) fn new(dependences: &Array2<f64>) -> Self {
        let (mut relations, mut dropped, mut ln_jacobian) = (dependences.clone(), Vec::new(), 0.0);
        for i in 0..relations.nrows() {
            let largest = relations.row(i).fold(0.0, |a: f64, b| a.max(b.abs()));
            // The last column that will do, since sums and ratios usually follow their parts.
            let is_large = |weight: &f64| weight.abs() >= 0.4 * largest;
            let n = relations.row(i).iter().rposition(is_large).unwrap_or(0);
            ln_jacobian += relations[(i, n)].abs().ln();
            let own = &relations.row(i) / relations[(i, n)];
            for mut other in relations.rows_mut() {
                let share = other[n];
                other.scaled_add(-share, &own);
            }
            relations.row_mut(i).assign(&own);
            dropped.push(n);
        }
        Self {
            kept: (0..relations.ncols())
                .filter(|n| !dropped.contains(n))
                .collect(),
            levels: Array1::zeros(dropped.len()),
            dropped,
            relations,
            ln_jacobian,
        }
    }

    /// The basis of some rows, with the mean levels of those that are complete.
    pub(crate) fn of(rows: &Rows) -> Self {
        let (mut basis, mut total) = (Self::new(&rows.scaling.dependences), f64::MIN_POSITIVE);
        for row in rows.list.iter().filter(|_| !basis.dropped.is_empty()) {
            let cells = rows.scaling.standardise(rows.cells(row));
            let weight = row.weight / (1.0 + cells.dot(&cells));
            if !weight.is_nan() {
                basis
                    .levels
                    .scaled_add(weight, &basis.relations.dot(&cells));
                total += weight;
            }
        }
        basis.levels /= total;
        basis
    }

    /// Fills each gap that is the only one in a relation. Returns what that adds to the log density.
    pub(crate) fn solve(&self, mut row: ArrayViewMut1<f64>) -> f64 {
        let mut ln_jacobian = 0.0;
        for (relation, level) in self.relations.rows().into_iter().zip(&self.levels) {
            let (gaps, known): (Vec<usize>, Vec<usize>) =
                (0..row.len()).partition(|&n| row[n].is_nan());
            let mut involved = gaps.into_iter().filter(|&n| relation[n].abs() > INVOLVED);
            if let (Some(n), None) = (involved.next(), involved.next()) {
                row[n] = (level - known.iter().map(|&j| relation[j] * row[j]).sum::<f64>())
                    / relation[n];
                ln_jacobian -= relation[n].abs().ln();
            }
        }
        ln_jacobian
    }

    /// The whole row with these values in its kept columns.
    pub(crate) fn expand(&self, kept: &[f64]) -> Array1<f64> {
        let mut row = Array1::zeros(self.relations.ncols());
        self.kept
            .iter()
            .zip(kept)
            .for_each(|(&n, &value)| row[n] = value);
        let rest = &self.levels - self.relations.dot(&row);
        self.dropped
            .iter()
            .zip(rest)
            .for_each(|(&n, value)| row[n] = value);
        row
    }

    /// `recorded`, with its gaps as near to `guess` as the relations allow.
    pub(crate) fn reconcile(
        &self,
        recorded: ArrayView1<f64>,
        mut guess: Array1<f64>,
    ) -> Array1<f64> {
        guess.zip_mut_with(&recorded, |guess, &cell| {
            *guess = if cell.is_nan() { *guess } else { cell }
        });
        if self.dropped.is_empty() {
            return guess;
        }
        let free = Array2::from_shape_fn(self.relations.dim(), |(i, n)| {
            let weight = self.relations[(i, n)];
            if recorded[n].is_nan() && weight.abs() > INVOLVED {
                weight
            } else {
                0.0
            }
        });
        let gram =
            linalg::product(free.view(), free.t()) + RIDGE * Array2::<f64>::eye(free.nrows());
        match linalg::inverse(gram.view()) {
            Some(inverse) => {
                &guess
                    + free
                        .t()
                        .dot(&inverse.dot(&(&self.levels - self.relations.dot(&guess))))
            }
            None => guess,
        }
    }
}
