//! `vbica apply`: a saved model on new rows.

use std::collections::HashSet;
use std::io::Read;
use std::path::PathBuf;

use datasets::{ReadOptions, Table};
use report::Cell;
use serde::{Deserialize, Serialize};
use vbica::{Inference, Model};

use super::annotations::Annotations;
use super::classes::{Classes, class_name};
use super::comparison::Comparison;
use super::copies::{Change, Original, check_draws};
use super::errors::in_table;
use super::names::{column_meant, column_names, could_mean, plain, unnamed_position};
use super::tally::{mean_over_rows, sizes};
use super::words::{counted, named};
use super::{input, rows, stays, summary};
use crate::{Error, Experiment, Input, Result, Run};

/// Well above the largest model that the caps allow in practice.
const MOST_MODEL_BYTES: u64 = 4 << 30;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Apply {
    data: PathBuf,
    model: PathBuf,
    #[serde(default)]
    ignore: Vec<String>,
    compare: Option<String>,
    stretches: Option<String>,
    draws: Option<usize>,
    /// Each is `CLUSTER:SOURCE`, or `SOURCE` for a model of one cluster.
    #[serde(default)]
    remove: Vec<String>,
    #[serde(default)]
    npy: bool,
    #[serde(default)]
    read: ReadOptions,
}

impl Experiment for Apply {
    const KIND: &'static str = "vbica-apply";
    const OUTPUTS: &'static [&'static str] = &["summary.json", "rows.csv"];

    fn inputs(&mut self) -> Vec<Input<'_>> {
        vec![
            Input::file("data", &mut self.data),
            Input::file("model", &mut self.model),
        ]
    }

    fn check(&self) -> Result<()> {
        check_draws(self.draws)
    }

    fn run(&self, run: &Run) -> Result<()> {
        let model = self.load()?;
        let removed = self
            .remove
            .iter()
            .map(|text| source_meant(text, &model))
            .collect::<Result<Vec<_>>>()?;
        let table = self.read_matching(&model, run)?;
        input::announce(&self.data, &table, run);
        let annotations = &self.annotations(&table, &model, run)?;
        let numbers = table.numbers.view();
        let inference = model
            .infer(annotations.unlabelled(numbers))
            .map_err(|error| in_table(&table, "model", error))?;

        rows::write_rows(&table, &model, &inference, run)?;
        let original = Original {
            table: &table,
            annotations,
        };
        original.write_imputed(&model, self.draws, run)?;
        let rebuild: &mut Change<'_> = &mut |block| model.without(block, &removed);
        if self.npy {
            rows::write_array("sources.npy", inference.sources.view(), run)?;
            original.write_array("rebuilt.npy", rebuild, run)?;
        } else if !removed.is_empty() {
            original.write("rebuilt.csv", rebuild, run)?;
        }

        let mean = mean_over_rows(numbers, inference.log_density.view(), &|_| 1.0);
        let mut fields = summary::of_rows(&model, &inference, mean, &table, run);
        run.print(&cluster_table(&model, &inference));
        if let Some(compared) = Comparison::new(&model, &inference, annotations) {
            compared.announce(run);
            fields["compare"] = compared.to_json();
        }
        if mean.is_finite() {
            run.say(format!("A row's mean log density is {mean:.2} nats."));
        }
        run.record("mean_log_density", mean);
        run.write_json("summary.json", &fields)
    }
}

fn cluster_table(model: &Model, inference: &Inference) -> report::Table {
    let has_classes = model.classes().is_some();
    let headers = ["cluster", "rows", "share", "weight in the model", "sources"];
    let mut table = report::Table::new(headers.into_iter().chain(has_classes.then_some("class")));
    for (c, (cluster, rows)) in model.clusters().iter().zip(sizes(inference)).enumerate() {
        let share = rows as f64 / inference.cluster.len() as f64;
        let [share, weight] = [share, cluster.weight].map(|x| Cell::fixed(x, 3));
        let mut cells = report::row![c, rows, share, weight, cluster.sources.len()];
        cells.extend(has_classes.then(|| class_name(model, cluster.class).into()));
        table.push(cells);
    }
    table
}

impl Apply {
    fn annotations(&self, table: &Table, model: &Model, run: &Run) -> Result<Annotations> {
        let is_sequence = model.transitions().is_some();
        if self.stretches.is_some() && !is_sequence {
            let problem = "is for rows in time order, and this model was fitted without --sequence";
            return Err(Error::setting("stretches", problem));
        } else if is_sequence && self.stretches.is_none() {
            run.note("The model takes the rows in time order, as one stretch; --stretches marks separate ones.");
        }
        let stretches = || stays::stretches(table, self.stretches.as_deref(), run);
        let compared = |name| Classes::read(table, "compare", name, &self.read);
        Ok(Annotations {
            compared: self.compare.as_deref().map(compared).transpose()?,
            stretches: is_sequence.then(stretches).transpose()?,
            censored: table.censored().map(|marks| marks.to_owned()),
            ..Annotations::default()
        })
    }

    fn load(&self) -> Result<Model> {
        let refuse = |cause: &dyn std::fmt::Display| {
            Error::input(format!("{}: {cause}", self.model.display()))
        };
        let mut bytes = Vec::new();
        let read = std::fs::File::open(&self.model).and_then(|file| {
            if file.metadata()?.len() > MOST_MODEL_BYTES {
                return Err(std::io::Error::other(
                    "it is too large to be a model; the model comes before the data",
                ));
            }
            file.take(MOST_MODEL_BYTES).read_to_end(&mut bytes)
        });
        read.map_err(|cause| refuse(&cause))?;
        Model::from_bytes(&bytes).map_err(|cause| refuse(&cause))
    }

    /// Reads the table, with the model's columns as its numbers and in the model's order. Columns
    /// are matched by name, or by position where either side has no names.
    fn read_matching(&self, model: &Model, run: &Run) -> Result<Table> {
        let is_unnamed = |name: &str| unnamed_position(name).is_some();
        let wanted = column_names(model);
        let has_names = !wanted.iter().all(|name| is_unnamed(name));
        let known: HashSet<_> = wanted.iter().map(|name| plain(name)).collect();
        let is_other = |column: &str| {
            (self
                .ignore
                .iter()
                .chain(&self.compare)
                .chain(&self.stretches))
            .any(|name| could_mean(name, column))
                || (has_names && !is_unnamed(column) && !known.contains(&plain(column)))
        };
        let mut table = datasets::read_table(&self.data, &self.read, &is_other)?;
        self.ignore
            .iter()
            .try_for_each(|name| column_meant(&table, "ignore", name).map(drop))?;

        let mut found: Vec<_> = wanted
            .iter()
            .map(|name| table.names.iter().position(|column| column == name))
            .collect();
        for (n, name) in wanted.iter().enumerate() {
            let is_free_namesake = |&column: &usize| {
                !found.contains(&Some(column)) && plain(&table.names[column]) == plain(name)
            };
            found[n] = found[n].or_else(|| (0..table.names.len()).find(is_free_namesake));
        }
        let by_name = has_names && table.has_header;
        if let Some(columns) = found.iter().copied().collect::<Option<Vec<_>>>() {
            if !by_name && columns.len() < table.names.len() {
                run.warn(format!(
                    "the table has more columns than the model, which takes only {}",
                    named(&wanted)
                ));
            }
            table.select(&columns);
            return Ok(table);
        }
        if !by_name && table.names.len() == wanted.len() {
            run.warn(format!(
                "without names on both sides, columns were matched by position to {}",
                named(&wanted)
            ));
            return Ok(table);
        }
        let absent = wanted
            .iter()
            .zip(found)
            .filter(|(_, found)| found.is_none())
            .map(|(name, _)| name);
        let problem = match by_name {
            true => format!(
                "the model needs numbers for {}, but the table has {}; add what is missing, as an empty column if it was not measured",
                named(absent),
                named(&table.order)
            ),
            false => format!(
                "the model has {}, but the table has {} of numbers; see --ignore and --transpose",
                counted(wanted.len(), "column"),
                counted(table.names.len(), "column")
            ),
        };
        Err(Error::input(format!("{}: {problem}", self.data.display())))
    }
}

/// The cluster and source that an entry of `remove` names.
fn source_meant(text: &str, model: &Model) -> Result<(usize, usize)> {
    let refuse = |problem: String| Error::setting("remove", format!("`{text}` {problem}"));
    let clusters = model.clusters();
    let only_cluster = (clusters.len() == 1).then_some(("0", text));
    let indices = text.split_once(':').or(only_cluster);
    let indices =
        indices.and_then(|(c, m)| Some((c.trim().parse::<usize>().ok()?, m.trim().parse().ok()?)));
    let (c, m) = indices.ok_or_else(|| refuse("must be CLUSTER:SOURCE, such as 0:1".into()))?;
    let (owner, count, noun) = match clusters.get(c) {
        Some(cluster) if m < cluster.sources.len() => return Ok((c, m)),
        Some(cluster) => (format!("cluster {c}"), cluster.sources.len(), "source"),
        None => ("the model".to_owned(), clusters.len(), "cluster"),
    };
    Err(refuse(format!(
        "does not exist: {owner} has {}, counted from 0",
        counted(count, noun)
    )))
}
