//! `ldcc distance`.

use std::path::PathBuf;

use datasets::ReadOptions;
use datasets::tasks::{Columns, ItemOptions};
use ldcc::{Metric, Question};
use report::{CsvLine, Table, write_rows};
use serde::{Deserialize, Serialize};

use super::compared::{Compared, SHOWN, compare};
use super::errors::require;
use super::input::read_model;
use crate::{Error, Experiment, Input, Result, Run};

/// The most lines of `distances.csv`, about 1 GB.
const MOST_LINES: usize = 25_000_000;

#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Distance {
    model: PathBuf,
    query: PathBuf,
    pool: PathBuf,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    metric: Option<Metric>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    nearest: Option<usize>,
    #[serde(default)]
    mean: bool,
    #[serde(default)]
    ignore: Vec<String>,
    #[serde(default, skip_serializing_if = "Columns::is_usual")]
    columns: Columns,
    #[serde(default)]
    read: ReadOptions,
}

impl Experiment for Distance {
    const KIND: &'static str = "ldcc-distance";
    const OUTPUTS: &'static [&'static str] = &["distances.csv"];

    fn inputs(&mut self) -> Vec<Input<'_>> {
        vec![
            Input::file("model", &mut self.model),
            Input::file("query", &mut self.query),
            Input::file("pool", &mut self.pool),
        ]
    }

    fn check(&self) -> Result<()> {
        require("nearest", self.nearest != Some(0), "at least 1")?;
        require(
            "mean",
            !(self.mean && self.nearest.is_some()),
            "false when `nearest` is given",
        )
    }

    fn run(&self, run: &Run) -> Result<()> {
        let model = read_model(&self.model)?;
        let options = ItemOptions::new(&self.read, &self.ignore).with_columns(&self.columns);
        let query_file =
            Compared::read(run, &self.query, &options.clone().for_query(), &model, None)?;
        let pool_file = Compared::read(run, &self.pool, &options, &model, None)?;
        let (queries, pool) = (query_file.set()?, pool_file.set()?);
        let each = if self.mean {
            1
        } else {
            self.nearest.unwrap_or(usize::MAX).min(pool.count())
        };
        let lines = queries.count().saturating_mul(each);
        if lines > MOST_LINES {
            return Err(Error::input(format!(
                "{} queries × {each} tasks of the pool are {lines} pairs, past the limit of {MOST_LINES}; \
                 ask for the --nearest few, or the --mean",
                queries.count()
            )));
        }
        if self.nearest.is_some_and(|asked| asked > each) {
            run.warn(format!(
                "The pool has only {each} tasks, so all are listed."
            ));
        }
        let comparison = compare(
            run,
            &model,
            [&query_file, &pool_file],
            Question::SameKind,
            self.metric,
        )?;
        let progress = run.progress("LDCC");
        let (distances, neighbours): (Vec<f64>, _) = if self.mean {
            (comparison.mean_distances(&progress)?, None)
        } else if self.nearest.is_some() {
            let found = comparison.nearest(each, &progress)?;
            (found.distances.into_iter().collect(), Some(found.tasks))
        } else {
            (comparison.distances(&progress)?.into_iter().collect(), None)
        };
        let pool_name = |line: usize| {
            let task = neighbours
                .as_ref()
                .map_or(line % each, |tasks| tasks[[line / each, line % each]]);
            (!self.mean).then(|| pool_file.task_name(task))
        };

        let header: &[&str] = if self.mean {
            &["query", "distance"]
        } else {
            &["query", "pool", "distance"]
        };
        run.write_with("distances.csv", |file| {
            writeln!(file, "{}", header.join(","))?;
            write_rows(file, lines, |line, cells: &mut CsvLine| {
                cells.text(&query_file.task_name(line / each));
                pool_name(line).inspect(|name| _ = cells.text(name));
                cells.number(distances[line]);
            })
        })?;
        let title = format!(
            "Distances by {}: {} of {lines}",
            comparison.metric(),
            SHOWN.min(lines)
        );
        let mut table = Table::new(header.iter().copied()).titled(title);
        for (line, &distance) in distances.iter().enumerate().take(SHOWN) {
            let names = [Some(query_file.task_name(line / each)), pool_name(line)]
                .into_iter()
                .flatten();
            table.push(
                names
                    .map(|name| report::Cell::from(&*name))
                    .chain([distance.into()]),
            );
        }
        run.print(&table);
        run.record(
            "mean_distance",
            distances.iter().sum::<f64>() / lines as f64,
        );
        Ok(())
    }
}
