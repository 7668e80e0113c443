//! The cross-validated log density.

use std::cmp::Reverse;

use datasets::Table;
use ndarray::{Array1, Axis};
use ndarray_rand::rand::seq::SliceRandom;
use rayon::prelude::*;
use serde::Serialize;

use super::clock::timed;
use super::errors::in_table;
use super::input::{self, Prepared};
use super::tally::mean_over_rows;
use crate::{Error, Result, Run};

const MOST_FOLDS: usize = 1000;
/// Each fold's fit copies its rows, so those of a larger table are fitted one at a time.
const PARALLEL_CELLS: usize = 1 << 20;
const SHUFFLE_STREAM: u64 = 0xF01D << 48;

/// Which rows are held out together.
pub(crate) struct Folds {
    group: Option<String>,
    count: usize,
    of_row: Vec<usize>,
}

/// What cross-validation found, as `summary.json` has it.
#[derive(Serialize)]
pub(crate) struct HeldOut {
    pub group: Option<String>,
    pub mean_log_density: f64,
    pub folds: Vec<Fold>,
}

#[derive(Serialize)]
pub(crate) struct Fold {
    pub rows: usize,
    pub mean_log_density: f64,
    pub clusters: usize,
    pub converged: bool,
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
    /// Deals out the groups, largest first, each to the fold with the fewest rows so far, as
    /// scikit-learn's GroupKFold does. Without a group column, rows are dealt out at random.
    pub(crate) fn new(table: &Table, group: Option<&str>, count: usize, seed: u64) -> Result<Self> {
        let too_many = |found: usize, what: String| {
            let problem = format!("{count} folds need as many {what}, but there are only {found}");
            if found < count {
                Err(Error::setting("folds", problem))
            } else {
                Ok(())
            }
        };
        let Some(name) = group else {
            too_many(table.rows(), "rows".into())?;
            let mut of_row: Vec<_> = (0..table.rows()).map(|row| row % count).collect();
            of_row.shuffle(&mut math::random(seed, SHUFFLE_STREAM));
            return Ok(Self {
                group: None,
                count,
                of_row,
            });
        };
        let groups = input::labels(table, "group", name)?.groups();
        too_many(groups.names.len(), format!("values of `{name}`"))?;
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
        let of_row = groups.of_row.iter().map(|&group| fold_of[group]).collect();
        Ok(Self {
            group: Some(name.to_owned()),
            count,
            of_row,
        })
    }

    /// Fits afresh without each fold, and writes every row's log density to `held_out.csv`.
    pub(crate) fn cross_validate(
        self,
        prepared: &Prepared,
        options: &vbica::Options,
        run: &Run,
    ) -> Result<HeldOut> {
        let numbers = prepared.table.numbers.view();
        let together = if numbers.len() > PARALLEL_CELLS {
            self.count
        } else {
            1
        };
        let folds = (0..self.count).into_par_iter().with_min_len(together);
        let hold_out = |fold| self.hold_out(fold, prepared, options, run);
        let results: Vec<_> = timed(run, "cross-validation", || folds.map(hold_out).collect());

        let (mut densities, mut folds) = (Array1::zeros(numbers.nrows()), Vec::new());
        for (fold, result) in results.into_iter().enumerate() {
            let (summary, found) = result?;
            self.rows(|own| own == fold)
                .into_iter()
                .zip(found)
                .for_each(|(row, value)| densities[row] = value);
            folds.push(summary);
        }
        run.write_with("held_out.csv", |file| {
            file.write_all(b"fold,log_density\n")?;
            report::write_rows(file, densities.len(), |row, line| {
                line.integer(self.of_row[row]).number(densities[row]);
            })
        })?;
        let mean_log_density =
            mean_over_rows(numbers, densities.view(), &|row| prepared.weight(row));
        Ok(HeldOut {
            group: self.group,
            mean_log_density,
            folds,
        })
    }

    fn rows(&self, in_fold: impl Fn(usize) -> bool) -> Vec<usize> {
        (0..self.of_row.len())
            .filter(|&row| in_fold(self.of_row[row]))
            .collect()
    }

    fn hold_out(
        &self,
        fold: usize,
        prepared: &Prepared,
        options: &vbica::Options,
        run: &Run,
    ) -> Result<(Fold, Array1<f64>)> {
        let (table, numbers) = (&prepared.table, prepared.table.numbers.view());
        let (fitted, held) = (self.rows(|own| own != fold), self.rows(|own| own == fold));
        let explain = |rows: &[usize], error| {
            let error = match error {
                vbica::Error::Cell { row, column, value } => vbica::Error::Cell {
                    row: rows[row],
                    column,
                    value,
                },
                other => other,
            };
            match in_table(table, "model", error) {
                Error::Input(message) => {
                    Error::input(format!("with fold {fold} held out: {message}"))
                }
                other => other,
            }
        };
        let values = numbers.select(Axis(0), &fitted);
        let weights: Array1<f64> = fitted.iter().map(|&row| prepared.weight(row)).collect();
        let data = vbica::Data::new(values.view()).with_weights(weights.view());
        let fit = vbica::fit(
            data,
            options,
            run.seed(),
            &run.progress(format!("fold {fold}")),
        );
        let fit = fit.map_err(|error| explain(&fitted, error))?;
        let values = numbers.select(Axis(0), &held);
        let densities = fit
            .model
            .apply(values.view())
            .map_err(|error| explain(&held, error))?
            .log_density;
        let summary = Fold {
            rows: held.len(),
            mean_log_density: mean_over_rows(values.view(), densities.view(), &|row| {
                prepared.weight(held[row])
            }),
            clusters: fit.model.clusters().len(),
            converged: fit.converged,
        };
        Ok((summary, densities))
    }
}

impl HeldOut {
    pub(crate) fn sentence(&self) -> String {
        let by = self
            .group
            .as_ref()
            .map_or("at random".to_owned(), |group| format!("by `{group}`"));
        let (folds, mean) = (self.folds.len(), self.mean_log_density);
        format!("Held out {by} in {folds} folds, a row's mean log density is {mean:.2} nats.")
    }

    pub(crate) fn table(&self) -> report::Table {
        let mut table =
            report::Table::new(["fold", "rows", "mean log density", "clusters", "converged"]);
        for (index, fold) in self.folds.iter().enumerate() {
            let density = report::Cell::fixed(fold.mean_log_density, 2);
            table.push(report::row![
                index,
                fold.rows,
                density,
                fold.clusters,
                fold.converged
            ]);
        }
        table
    }
}
