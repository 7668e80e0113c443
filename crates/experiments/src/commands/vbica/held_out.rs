//! Cross-validation: the log density and the class of rows that a fit did not see.

use ndarray::{Array1, Axis};
use rayon::prelude::*;
use report::Cell;
use serde::Serialize;
use serde_json::{Value, json};

use super::classes::CrossTable;
use super::clock::timed;
use super::errors::in_table;
use super::folds::Folds;
use super::input::Prepared;
use super::tally::{mean_over_rows, predicted};
use super::words::percent;
use crate::{Error, Result, Run};

/// Each fold's fit copies its rows, so those of a larger table are fitted one at a time.
const PARALLEL_CELLS: usize = 1 << 20;

/// What cross-validation found.
pub(crate) struct HeldOut {
    folds: Folds,
    outcomes: Vec<Fold>,
    pub mean_log_density: f64,
    /// With labels: the known classes against the predicted ones.
    pub confusion: Option<CrossTable>,
}

#[derive(Serialize)]
struct Fold {
    rows: usize,
    mean_log_density: f64,
    clusters: usize,
    converged: bool,
}

/// A held-out row's log density and predicted class.
type Verdict = (f64, Option<usize>);

impl Folds {
    /// Fits afresh without each fold, and writes what was found of every row to `held_out.csv`.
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

        let (mut densities, mut classes) =
            (Array1::zeros(numbers.nrows()), vec![None; numbers.nrows()]);
        let mut outcomes = Vec::new();
        for (fold, result) in results.into_iter().enumerate() {
            let (outcome, verdicts) = result?;
            for (row, verdict) in self.split(fold).1.into_iter().zip(verdicts) {
                (densities[row], classes[row]) = verdict;
            }
            outcomes.push(outcome);
        }
        let labels = prepared.annotations.labels.as_ref();
        run.write_with("held_out.csv", |file| {
            let more = if labels.is_some() { ",predicted" } else { "" };
            writeln!(file, "fold,log_density{more}")?;
            report::write_rows(file, densities.len(), |row, line| {
                line.integer(self.of_row[row]).number(densities[row]);
                if let Some(labels) = labels {
                    line.text(classes[row].map_or("", |class| &labels.names[class]));
                }
            })
        })?;
        let weight = |row| prepared.annotations.weight(row);
        Ok(HeldOut {
            folds: self,
            outcomes,
            mean_log_density: mean_over_rows(numbers, densities.view(), &weight),
            confusion: labels
                .map(|labels| CrossTable::of_predictions(labels, &labels.names, &classes, &weight)),
        })
    }

    fn hold_out(
        &self,
        fold: usize,
        prepared: &Prepared,
        options: &vbica::Options,
        run: &Run,
    ) -> Result<(Fold, Vec<Verdict>)> {
        let (table, numbers) = (&prepared.table, prepared.table.numbers.view());
        let (fitted, held) = self.split(fold);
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
        let (values, mut known) = (
            numbers.select(Axis(0), &fitted),
            prepared.annotations.select(&fitted),
        );
        // A rare class may lie wholly in the fold, and the fit then knows nothing of it.
        let seen = known.labels.as_mut().map(|labels| labels.drop_unused());
        let progress = run.progress(format!("fold {fold}"));
        let fit = vbica::fit(known.data(values.view()), options, run.seed(), &progress);
        let fit = fit.map_err(|error| explain(&fitted, error))?;

        let (values, known) = (
            numbers.select(Axis(0), &held),
            prepared.annotations.select(&held),
        );
        let found = fit.model.infer(known.unlabelled(values.view()));
        let found = found.map_err(|error| explain(&held, error))?;
        let outcome = Fold {
            rows: held.len(),
            mean_log_density: mean_over_rows(values.view(), found.log_density.view(), &|row| {
                known.weight(row)
            }),
            clusters: fit.model.clusters().len(),
            converged: fit.converged,
        };
        let class = |row| Some(seen.as_ref()?[predicted(&found, row)?]);
        let verdicts = (0..held.len()).map(|row| (found.log_density[row], class(row)));
        Ok((outcome, verdicts.collect()))
    }
}

impl HeldOut {
    fn opening(&self) -> String {
        format!(
            "Held out {} in {} folds",
            self.folds.manner, self.folds.count
        )
    }

    pub(crate) fn sentence(&self) -> String {
        let (opening, mean) = (self.opening(), self.mean_log_density);
        format!("{opening}, a row's mean log density is {mean:.2} nats.")
    }

    /// How often the class is predicted rightly, and the table that shows which are confused.
    pub(crate) fn predictions(&self) -> Option<(String, report::Table)> {
        let confusion = self.confusion.as_ref()?;
        let words = format!(
            "{}, {} of the labelled rows are given their own class. Each line of the table is a known class, and each column a prediction.",
            self.opening(),
            percent(confusion.accuracy())
        );
        Some((words, confusion.table()))
    }

    pub(crate) fn table(&self) -> report::Table {
        let mut table =
            report::Table::new(["fold", "rows", "mean log density", "clusters", "converged"]);
        for (index, fold) in self.outcomes.iter().enumerate() {
            let density = Cell::fixed(fold.mean_log_density, 2);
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

    /// The `held_out` field of `summary.json`.
    pub(crate) fn to_json(&self) -> Value {
        let mut fields = json!({
            "group": self.folds.group,
            "mean_log_density": self.mean_log_density,
            "folds": self.outcomes,
        });
        if let Some(confusion) = &self.confusion {
            fields["accuracy"] = json!(confusion.accuracy());
            fields["confusion"] = json!(confusion.counts);
        }
        fields
    }
}
