//! Which rows are held out together.

use std::cmp::Reverse;

use ndarray_rand::rand::seq::SliceRandom;

use super::input::{self, Prepared};
use crate::{Error, Result};

const MOST_FOLDS: usize = 1000;
const SHUFFLE_STREAM: u64 = 0xF01D << 48;

/// A fold for each row.
pub(crate) struct Folds {
    pub group: Option<String>,
    /// How the rows were dealt out, as in "held out at random".
    pub manner: String,
    pub count: usize,
    pub of_row: Vec<usize>,
}

pub(crate) fn check_folds(folds: usize) -> Result<()> {
    match folds {
        2..=MOST_FOLDS => Ok(()),
        _ => Err(Error::setting(
            "folds",
            format!("must be from 2 to {MOST_FOLDS}, not {folds}"),
        )),
    }
}

impl Folds {
    /// Keeps the rows of a `group` together. Without one, rows in time order are cut into unbroken
    /// blocks, and others are dealt out at random, each class as evenly as can be.
    pub(crate) fn new(
        prepared: &Prepared,
        group: Option<&str>,
        count: usize,
        seed: u64,
    ) -> Result<Self> {
        let (rows, annotations) = (prepared.table.rows(), &prepared.annotations);
        let enough = |found: usize, what: &str| {
            let problem = format!("{count} folds need as many {what}, but there are only {found}");
            match found < count {
                true => Err(Error::setting("folds", problem)),
                false => Ok(()),
            }
        };
        let (manner, of_row) = if let Some(name) = group {
            let groups = input::labels(&prepared.table, "group", name)?.groups();
            enough(groups.names.len(), &format!("values of `{name}`"))?;
            (format!("by `{name}`"), by_group(&groups, count))
        } else if annotations.stretches.is_some() {
            enough(rows, "rows")?;
            let blocks = (0..rows).map(|row| row * count / rows);
            ("in unbroken blocks".to_owned(), blocks.collect())
        } else {
            enough(rows, "rows")?;
            let mut of_row: Vec<_> = (0..rows).map(|row| row % count).collect();
            of_row.shuffle(&mut math::random(seed, SHUFFLE_STREAM));
            if let Some(labels) = &annotations.labels {
                let mut order: Vec<_> = (0..rows).collect();
                order.shuffle(&mut math::random(seed, SHUFFLE_STREAM));
                order.sort_by_key(|&row| labels.of_row[row]);
                let turns = order.into_iter().zip((0..count).cycle());
                turns.for_each(|(row, fold)| of_row[row] = fold);
            }
            ("at random".to_owned(), of_row)
        };
        Ok(Self {
            group: group.map(str::to_owned),
            manner,
            count,
            of_row,
        })
    }

    /// The rows outside a fold, and those in it.
    pub(crate) fn split(&self, fold: usize) -> (Vec<usize>, Vec<usize>) {
        (0..self.of_row.len()).partition(|&row| self.of_row[row] != fold)
    }
}

/// Deals out the groups, largest first, each to the fold with the fewest rows so far, as
/// scikit-learn's GroupKFold does.
fn by_group(groups: &datasets::Groups, count: usize) -> Vec<usize> {
    let mut sizes = vec![0_usize; groups.names.len()];
    groups.of_row.iter().for_each(|&group| sizes[group] += 1);
    let mut order: Vec<_> = (0..sizes.len()).collect();
    order.sort_by_key(|&group| Reverse((sizes[group], &groups.names[group])));
    let (mut filled, mut fold_of) = (vec![0; count], vec![0; sizes.len()]);
    for group in order {
        fold_of[group] = (0..count)
            .min_by_key(|&fold| filled[fold])
            .expect("there are folds");
        filled[fold_of[group]] += sizes[group];
    }
    groups.of_row.iter().map(|&group| fold_of[group]).collect()
}
