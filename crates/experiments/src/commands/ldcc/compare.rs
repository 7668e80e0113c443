//! `ldcc distance` and `ldcc select`.

use std::path::{Path, PathBuf};

use datasets::ReadOptions;
use datasets::tasks::ItemOptions;
use ldcc::{ClassMatch, Metric, Model};
use report::{CsvLine, CsvWriter, Table, row, write_rows};
use serde::{Deserialize, Serialize};

use super::errors::require;
use super::input::{TaskFile, read_model};
use crate::{Error, Experiment, Input, Result, Run};

/// The most lines of `distances.csv`, about 1 GB.
const MOST_LINES: usize = 25_000_000;
/// Lines of a result shown on standard output.
const SHOWN: usize = 10;

#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Distance {
    model: PathBuf,
    query: PathBuf,
    pool: PathBuf,
    #[serde(default)]
    metric: Metric,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    nearest: Option<usize>,
    #[serde(default)]
    mean: bool,
    #[serde(default)]
    ignore: Vec<String>,
    #[serde(default)]
    read: ReadOptions,
}

/// The model, the tasks asked about, and the pool.
fn read_three(
    run: &Run,
    [model, asked, pool]: [&Path; 3],
    options: &ItemOptions,
) -> Result<(Model, TaskFile, TaskFile)> {
    let model = read_model(model)?;
    let read = |path| TaskFile::matching(run, path, options, (&model).into(), None);
    let (asked, pool) = (read(asked)?, read(pool)?);
    Ok((model, asked, pool))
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
        let (model, query_file, pool_file) = read_three(
            run,
            [&self.model, &self.query, &self.pool],
            &ItemOptions::new(&self.read, &self.ignore),
        )?;
        let (queries, pool, progress) = (
            query_file.tasks()?,
            pool_file.tasks()?,
            run.progress("LDCC"),
        );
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
        let (distances, neighbours): (Vec<f64>, _) = if self.mean {
            (
                model.mean_distances(&queries, &pool, self.metric, &progress)?,
                None,
            )
        } else if self.nearest.is_some() {
            let found = model.nearest(&queries, &pool, each, self.metric, &progress)?;
            (found.distances.into_iter().collect(), Some(found.tasks))
        } else {
            (
                model
                    .distances(&queries, &pool, self.metric, &progress)?
                    .into_iter()
                    .collect(),
                None,
            )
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
            self.metric,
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

#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Select {
    model: PathBuf,
    targets: PathBuf,
    pool: PathBuf,
    count: usize,
    #[serde(default)]
    metric: Metric,
    #[serde(default = "default_penalty")]
    penalty: f64,
    #[serde(default)]
    ignore: Vec<String>,
    #[serde(default)]
    read: ReadOptions,
}

fn default_penalty() -> f64 {
    ldcc::REPEAT_PENALTY
}

impl Experiment for Select {
    const KIND: &'static str = "ldcc-select";
    const OUTPUTS: &'static [&'static str] = &["selected.csv"];

    fn inputs(&mut self) -> Vec<Input<'_>> {
        vec![
            Input::file("model", &mut self.model),
            Input::file("targets", &mut self.targets),
            Input::file("pool", &mut self.pool),
        ]
    }

    fn check(&self) -> Result<()> {
        require("count", self.count > 0, "at least 1")?;
        require(
            "penalty",
            (0.0..=1e6).contains(&self.penalty),
            "from 0 to 1e6",
        )
    }

    fn run(&self, run: &Run) -> Result<()> {
        let (model, targets, pool) = read_three(
            run,
            [&self.model, &self.targets, &self.pool],
            &ItemOptions::new(&self.read, &self.ignore),
        )?;
        let chosen = model.select(
            &targets.tasks()?,
            &pool.tasks()?,
            self.count,
            self.metric,
            self.penalty,
            &run.progress("LDCC"),
        )?;
        match chosen.class_match {
            ClassMatch::Features => run.warn("Every task of the pool labels its classes alike, so classes are compared by their features."),
            ClassMatch::UniqueLabels if self.penalty > 0.0 => run.warn(
                "No class label occurs in two tasks of the pool, so no class counts as repeated and the closest \
                 tasks are taken. If classes do recur, give each one label throughout.",
            ),
            _ => run.note("Classes of different tasks are compared by their labels."),
        }
        let header = ["rank", "task", "distance", "repeats"];
        run.write_with("selected.csv", |file| {
            let mut rows = CsvWriter::new(file);
            rows.header(header)?;
            for (rank, &task) in chosen.tasks.iter().enumerate() {
                rows.integer(rank)
                    .text(&pool.task_name(task))
                    .number(chosen.distances[rank])
                    .number(chosen.repeats[rank]);
                rows.end_row()?;
            }
            rows.finish()
        })?;
        let mut table = Table::new(header).titled(format!(
            "Selected by {}: {} of {}",
            self.metric,
            SHOWN.min(self.count),
            self.count
        ));
        for (rank, &task) in chosen.tasks.iter().enumerate().take(SHOWN) {
            table.push(row![
                rank,
                &*pool.task_name(task),
                chosen.distances[rank],
                chosen.repeats[rank]
            ]);
        }
        run.print(&table);
        run.record(
            "mean_distance",
            chosen.distances.iter().sum::<f64>() / self.count as f64,
        );
        run.record(
            "mean_repeats",
            chosen.repeats.iter().sum::<f64>() / self.count as f64,
        );
        Ok(())
    }
}
