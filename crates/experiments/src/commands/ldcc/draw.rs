//! `ldcc draw`.

use std::path::PathBuf;

use datasets::ReadOptions;
use datasets::tasks::{Columns, ItemOptions, Sampling, write_tasks};
use report::{Table, row};
use serde::{Deserialize, Serialize};

use super::errors::{at_top, in_table, require};
use super::task_file::TaskFile;
use crate::{Error, Experiment, Input, Result, Run};

/// The most tasks, at which `items.csv` is about 2 GB.
const MOST_TASKS: usize = 1_000_000;
/// The most numbers in `tasks.npz`: 1 GiB as float32.
const MOST_NUMBERS: usize = 1 << 28;

#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Draw {
    classes: PathBuf,
    #[serde(default)]
    sample: Sampling,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    image_side: Option<usize>,
    #[serde(default)]
    ignore: Vec<String>,
    #[serde(default, skip_serializing_if = "Columns::is_usual")]
    columns: Columns,
    #[serde(default)]
    read: ReadOptions,
}

impl Draw {
    fn reading(&self) -> ItemOptions {
        ItemOptions::new(&self.read, &self.ignore)
            .with_image_side(self.image_side)
            .with_columns(&self.columns)
    }
}

impl Experiment for Draw {
    const KIND: &'static str = "ldcc-draw";
    const OUTPUTS: &'static [&'static str] = &["items.csv"];

    fn inputs(&mut self) -> Vec<Input<'_>> {
        vec![Input::file("classes", &mut self.classes)]
    }

    fn check(&self) -> Result<()> {
        self.sample.check().map_err(in_table("sample"))?;
        require(
            "sample.count",
            self.sample.count <= MOST_TASKS,
            &format!("at most {MOST_TASKS}"),
        )?;
        self.reading().check().map_err(at_top)
    }

    fn run(&self, run: &Run) -> Result<()> {
        let file = TaskFile::for_training(run, &self.classes, &self.reading(), self.sample)?;
        let sampler = file.sampler().ok_or_else(|| {
            Error::input(format!(
                "{}: it has `task` labels, so its tasks are already drawn; give each item once, with its `class`",
                self.classes.display()
            ))
        })?;
        file.write_items(run, "items.csv", 0..sampler.count())?;
        let (features, mut items) = (file.items.features.view(), 0);
        (0..sampler.count()).for_each(|task| sampler.draw(task, |_, rows| items += rows.count()));
        if items.saturating_mul(features.ncols()) <= MOST_NUMBERS {
            run.write_with("tasks.npz", |out| write_tasks(out, features, sampler))?;
        } else {
            run.warn(format!(
                "tasks.npz is not written, because it would pass {MOST_NUMBERS} numbers. `ldcc fit` and `ldcc select` \
                 draw the same tasks from the classes, given the same seed and sizes."
            ));
        }
        let mut table = Table::new(["tasks", "items", "classes drawn from"]);
        table.push(row![
            sampler.count(),
            items,
            sampler.pool().classes().len() - sampler.unused_classes()
        ]);
        run.print(&table);
        Ok(())
    }
}
