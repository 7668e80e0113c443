//! `vbica fit`: a user's own table.

use std::path::{Path, PathBuf};

use datasets::ReadOptions;
use serde::{Deserialize, Serialize};
use vbica::Screening;

use super::classes::Classes;
use super::clock::timed;
use super::copies::{Original, check_draws};
use super::errors::{in_table, under};
use super::fitted::Fitted;
use super::folds::{Folds, check_folds};
use super::input::{self, Prepared, Roles};
use super::names::given;
use super::positions::{Positions, VISUAL_FIELD};
use super::{page, rows, stays, summary};
use crate::{Error, Experiment, Input, Result, Run};

const USUAL_FOLDS: usize = 5;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Fit {
    data: PathBuf,
    #[serde(default)]
    ignore: Vec<String>,
    weights: Option<String>,
    labels: Option<String>,
    compare: Option<String>,
    stretches: Option<String>,
    draws: Option<usize>,
    folds: Option<usize>,
    group: Option<String>,
    positions: Option<PathBuf>,
    #[serde(default)]
    read: ReadOptions,
    #[serde(default)]
    model: vbica::Options,
}

impl Experiment for Fit {
    const KIND: &'static str = "vbica-fit";
    const OUTPUTS: &'static [&'static str] = &[
        "summary.json",
        "rows.csv",
        "evidence.csv",
        "model.npz",
        "report.html",
    ];

    fn inputs(&mut self) -> Vec<Input<'_>> {
        let mut inputs = vec![Input::file("data", &mut self.data)];
        let positions = self
            .positions
            .as_mut()
            .filter(|path| *path != Path::new(VISUAL_FIELD));
        inputs.extend(positions.map(|path| Input::file("positions", path)));
        inputs
    }

    fn check(&self) -> Result<()> {
        self.folds.map_or(Ok(()), check_folds)?;
        check_draws(self.draws)?;
        if self.model.new_classes && self.labels.is_none() {
            let problem = "needs some known classes; name their column with --labels";
            return Err(Error::setting("model.new_classes", problem));
        }
        if self.labels.is_some() && self.labels == self.compare {
            let problem = "is for classes that the fit never sees, but `labels` names the same column; to check its predictions, use --folds";
            return Err(Error::setting("compare", problem));
        }
        self.model.check().map_err(|error| under("model", error))
    }

    fn run(&self, run: &Run) -> Result<()> {
        let mut options = self.model.clone();
        options.sequence |= self.stretches.is_some();
        let prepared = timed(run, "read", || self.prepare(options.sequence, run))?;
        let positions = Positions::find(self.positions.as_deref(), &prepared.table.names)?;
        let folds = self.folds.or(self.group.as_ref().map(|_| USUAL_FOLDS));
        let folds = folds
            .map(|count| Folds::new(&prepared, self.group.as_deref(), count, run.seed()))
            .transpose()?;

        let fit = fit_table(&prepared, "model", &options, run)?;
        let held_out = folds
            .map(|folds| folds.cross_validate(&prepared, &options, run))
            .transpose()?;
        timed(run, "write", || {
            let fitted = Fitted::of_table(&fit, &prepared, "model")?;
            let fitted = Fitted {
                positions: positions.as_ref(),
                held_out: held_out.as_ref(),
                ..fitted
            };
            summary::announce(&fitted, run);
            let write_files = || write_files(&fitted, &prepared, self.draws, run);
            let (files, report) = rayon::join(write_files, || page::write_report(&fitted, run));
            files.and(report)
        })
    }
}

impl Fit {
    fn prepare(&self, is_sequence: bool, run: &Run) -> Result<Prepared> {
        let as_text = given([
            ("labels", &self.labels),
            ("compare", &self.compare),
            ("stretches", &self.stretches),
            ("group", &self.group),
        ]);
        let roles = Roles {
            ignore: &self.ignore,
            weights: self.weights.as_deref(),
            labels: &as_text,
        };
        let mut prepared = input::prepare(&self.data, &self.read, roles, run)?;
        let (table, known) = (&prepared.table, &mut prepared.annotations);
        let classes = |key, name: &Option<String>| {
            let read = |name| Classes::read(table, key, name, &self.read);
            name.as_deref().map(read).transpose()
        };
        known.compared = classes("compare", &self.compare)?;
        if is_sequence {
            known.stretches = Some(stays::stretches(table, self.stretches.as_deref(), run)?);
        }
        if let Some(mut labels) = classes("labels", &self.labels)? {
            // A row of weight 0 is as if dropped, and so is a class that has only such rows.
            for row in (0..table.rows()).filter(|&row| known.weight(row) == 0.0) {
                labels.of_row[row] = None;
            }
            labels.drop_unused();
            run.note(labels.description());
            known.labels = Some(labels.clone());
            let data = known.data(table.numbers.view());
            let doubts = Screening::class_doubts(data, &labels.names, self.model.new_classes);
            for doubt in doubts.map_err(|error| in_table(table, "model", error))? {
                run.warn(doubt.to_string());
            }
        }
        Ok(prepared)
    }
}

/// Fits the table with the options under the key `section`. The model remembers the names of the
/// columns and classes.
pub(crate) fn fit_table(
    prepared: &Prepared,
    section: &str,
    options: &vbica::Options,
    run: &Run,
) -> Result<vbica::Fit> {
    let table = &prepared.table;
    let stage = if section == "model" { "fit" } else { section };
    let fit = timed(run, stage, || {
        vbica::fit(prepared.data(), options, run.seed(), &run.progress(stage))
    });
    let mut fit = fit.map_err(|error| in_table(table, section, error))?;
    if let Some(labels) = &prepared.annotations.labels {
        fit.name_classes(prepared.data(), labels.names.clone(), options.new_classes)
            .map_err(|error| under(section, error))?;
    }
    fit.name_columns(prepared.data(), table.names.clone())
        .map_err(|error| under(section, error))?;
    Ok(fit)
}

/// Writes a fit's files, apart from the report and its figures.
pub(crate) fn write_files(
    fitted: &Fitted<'_>,
    prepared: &Prepared,
    draws: Option<usize>,
    run: &Run,
) -> Result<()> {
    let (fit, table) = (fitted.fit, &prepared.table);
    run.write("model.npz", fit.model.to_bytes())?;
    run.write("evidence.csv", summary::evidence(fit).to_csv())?;
    run.write_json("summary.json", &summary::of_fit(fitted, table, run))?;
    if fitted.clusters().len() > 1 {
        run.write("profiles.csv", summary::profiles(fitted).to_csv())?;
    }
    rows::write_rows(table, &fit.model, &fitted.inference, run)?;
    let annotations = &prepared.annotations;
    Original { table, annotations }.write_imputed(&fit.model, draws, run)
}
