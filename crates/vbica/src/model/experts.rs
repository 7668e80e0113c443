//! The mixtures of a model, each with its guesses at the missing cells of some rows.

use std::ops::Range;

use crate::blocks::Scoring;
use crate::data::{Rows, Table};
use crate::engine::{Mixture, Part};
use crate::gating::Lines;
use crate::prediction::Guesses;
use crate::{Data, Error};

/// A mixture with some rows, and their responsibilities.
pub(super) struct Expert<'a> {
    mixture: &'a Mixture,
    table: &'a Table<'a>,
    pub(super) probabilities: &'a Lines,
}

/// The places of a part's missing cells in row `t`: among its own columns, and in the table.
fn missing(part: &Part, data: Data, t: usize) -> Vec<(usize, usize)> {
    let columns = part.context.columns.iter().copied().enumerate();
    columns
        .filter(|own| data.values[(t, own.1)].is_nan())
        .collect()
}

/// A row with missing cells in some part.
struct Open {
    /// Its place in the table, and among the guesses.
    row: usize,
    place: usize,
    cells: Vec<(usize, usize)>,
}

impl Expert<'_> {
    /// Adds its guesses at the missing cells of the rows at `places`. A component has a say in a row
    /// if its probability is above `least`.
    pub(super) fn guess(
        &self,
        data: Data,
        places: Range<usize>,
        least: f64,
        guesses: &mut Guesses,
    ) {
        for (part, rows) in self.mixture.parts.iter().zip(&self.table.parts) {
            let of = |(place, row)| Open {
                row,
                place,
                cells: missing(part, data, row),
            };
            let open = places.clone().enumerate().map(of);
            let open = Vec::from_iter(open.filter(|own| !own.cells.is_empty()));
            for c in 0..if part.common { 1 } else { self.mixture.count() } {
                let chance = |own: &Open| {
                    if part.common {
                        1.0
                    } else {
                        self.probabilities[c][own.row]
                    }
                };
                let members = open.iter().map(|own| (own, chance(own)));
                let members = Vec::from_iter(members.filter(|own| own.1 > least));
                if !members.is_empty() {
                    add_guesses(part, rows, c, &members, guesses);
                }
            }
        }
    }
}

/// Adds what component `c` expects in these rows, each with its probability there.
fn add_guesses(
    part: &Part,
    rows: &Rows,
    c: usize,
    members: &[(&Open, f64)],
    guesses: &mut Guesses,
) {
    let Part { context, block, .. } = part;
    let rows = rows.select(members.iter().map(|own| (own.0.row, 1.0)));
    let expected = rows.scaling.recorded(block.expected(context, &rows, c));
    let doubts = block.doubts(context, &rows, c);
    let shares = Vec::from_iter((0..context.columns.len()).map(|j| block.shares(j, c)));
    for (at, &(open, chance)) in members.iter().enumerate() {
        for &(j, n) in &open.cells {
            let cell = (open.place, n);
            if let Some(shares) = &shares[j] {
                for (level, share) in shares.iter().enumerate() {
                    guesses.add(cell, chance * share, level as f64, 0.0);
                }
            } else {
                let variance = doubts[at].variances[j] * rows.scaling.scale[j].powi(2);
                guesses.add(cell, chance, expected[(at, j)], variance);
            }
        }
    }
}

/// Calls `work` with each mixture as an expert on the data, after those that are `ready`.
pub(super) fn with_experts<T>(
    mixtures: &[&Mixture],
    data: Data,
    ready: &[&Expert],
    work: &dyn Fn(&[&Expert]) -> T,
) -> Result<T, Error> {
    let Some((&mixture, rest)) = mixtures.split_first() else {
        return Ok(work(ready));
    };
    mixture.with_table(data, |table| {
        let probabilities = mixture.assign(&table, Scoring::Shares).probabilities;
        let expert = Expert {
            mixture,
            table: &table,
            probabilities: &probabilities,
        };
        with_experts(rest, data, &[ready, &[&expert]].concat(), work)
    })?
}
