//! `vbica fit`: a user's own table.

use std::path::{Path, PathBuf};

use datasets::ReadOptions;
use serde::{Deserialize, Serialize};

use super::classes::Classes;
use super::clock::timed;
use super::errors::{in_table, under};
use super::fitted::Fitted;
use super::held_out::{self, Folds};
use super::input::{self, Prepared, Roles};
use super::names::given;
use super::positions::{Positions, VISUAL_FIELD};
use super::{page, rows, summary};
use crate::{Experiment, Input, Result, Run};

const USUAL_FOLDS: usize = 5;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Fit {
    data: PathBuf,
    #[serde(default)]
    ignore: Vec<String>,
    weights: Option<String>,
    compare: Option<String>,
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
        self.folds.map_or(Ok(()), held_out::check_folds)?;
        self.model.check().map_err(|error| under("model", error))
    }

    fn run(&self, run: &Run) -> Result<()> {
        let labels = given([("group", &self.group), ("compare", &self.compare)]);
        let roles = Roles {
            ignore: &self.ignore,
            weights: self.weights.as_deref(),
            labels: &labels,
        };
        let prepared = timed(run, "read", || {
            input::prepare(&self.data, &self.read, roles, run)
        })?;
        let table = &prepared.table;
        let positions = Positions::find(self.positions.as_deref(), &table.names)?;
        let classes = |key, name: &Option<String>| {
            let read = |name| Classes::read(table, key, name, &self.read);
            name.as_deref().map(read).transpose()
        };
        let compared = classes("compare", &self.compare)?;
        let folds = self.folds.or(self.group.as_ref().map(|_| USUAL_FOLDS));
        let folds = folds
            .map(|count| Folds::new(table, self.group.as_deref(), count, run.seed()))
            .transpose()?;

        let fit = fit_table(&prepared, "model", &self.model, run)?;
        let held_out = folds
            .map(|folds| folds.cross_validate(&prepared, &self.model, run))
            .transpose()?;
        timed(run, "write", || {
            let fitted = Fitted::of_table(&fit, &prepared, "model")?;
            let fitted = Fitted {
                positions: positions.as_ref(),
                held_out: held_out.as_ref(),
                compared: compared.as_ref(),
                ..fitted
            };
            summary::announce(&fitted, run);
            let write_files = || write_files(&fitted, &prepared, run);
            let (files, report) = rayon::join(write_files, || page::write_report(&fitted, run));
            files.and(report)
        })
    }
}

/// Fits the table with the options under the key `section`. The model remembers the columns' names.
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
    fit.name_columns(prepared.data(), table.names.clone())
        .map_err(|error| under(section, error))?;
    Ok(fit)
}

/// Writes a fit's files, apart from the report and its figures.
pub(crate) fn write_files(fitted: &Fitted<'_>, prepared: &Prepared, run: &Run) -> Result<()> {
    let (fit, table) = (fitted.fit, &prepared.table);
    run.write("model.npz", fit.model.to_bytes())?;
    run.write("evidence.csv", summary::evidence(fit).to_csv())?;
    run.write_json("summary.json", &summary::of_fit(fitted, table, run))?;
    if fitted.clusters().len() > 1 {
        run.write("profiles.csv", summary::profiles(fitted).to_csv())?;
    }
    rows::write_rows(table, &fit.model, &fitted.inference, run)?;
    rows::write_imputed(table, &fit.model, run)
}
