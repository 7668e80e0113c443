//! The tasks of a file: as it lists them, or drawn from its classes.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use datasets::tasks::{ItemOptions, Items, Sampler, Sampling};
use ldcc::{ClassTheme, Grouping, Task, Tasks};
use ndarray::ArrayView2;
use report::CsvWriter;

use super::classes::NamedClass;
use super::errors::in_table;
use super::input::{Features, name, read_and_tell, read_matching};
use crate::{Error, Result, Run};

/// The tasks that a sampler draws over `features`.
pub(crate) fn drawn<'a>(features: ArrayView2<'a, f64>, sampler: &'a Sampler) -> Result<Tasks<'a>> {
    let draw =
        |index, task: &mut Task| sampler.draw(index, |class, rows| task.push_class(class, rows));
    Ok(Tasks::drawn(features, sampler.count(), draw)?)
}

/// The tasks of one file, with their names.
pub(crate) struct TaskFile {
    path: PathBuf,
    pub(crate) items: Items,
    layout: Layout,
}

enum Layout {
    /// As the file labels them. Without task labels it is one task.
    Listed(Grouping),
    Drawn(Sampler),
}

impl TaskFile {
    /// A file to train on. Without task labels, tasks are drawn from its classes.
    pub(crate) fn for_training(
        run: &Run,
        path: &Path,
        options: &ItemOptions,
        sampling: Sampling,
    ) -> Result<Self> {
        Self::new(
            run,
            path,
            read_and_tell(run, path, options)?,
            Some(sampling),
        )
    }

    /// A file with the `features` of a fit. Without task labels, tasks are drawn if `sampling` is
    /// given, and the file is one task otherwise.
    pub(crate) fn matching(
        run: &Run,
        path: &Path,
        options: &ItemOptions,
        features: Features,
        sampling: Option<Sampling>,
    ) -> Result<Self> {
        let items = read_matching(run, path, options, features)?;
        Self::new(run, path, items, sampling)
    }

    fn new(run: &Run, path: &Path, mut items: Items, sampling: Option<Sampling>) -> Result<Self> {
        if !items.is_labelled {
            run.note(format!("{} has no `class` labels", name(path)));
        }
        let layout = match (&items.task, sampling) {
            (Some(task), _) => Layout::Listed(Grouping::new(
                items.features.view(),
                &task.of_row,
                &items.class.of_row,
            )?),
            (None, Some(sampling)) => Layout::Drawn(sampler(run, path, &items, sampling)?),
            (None, None) => {
                run.note(format!(
                    "{} has no `task` labels, so all of it is one task",
                    name(path)
                ));
                // Classes of one name in different groups are different classes.
                let pool = items.pool();
                items.class.names = pool
                    .classes()
                    .iter()
                    .map(|class| class.name.clone())
                    .collect();
                for (number, class) in pool.classes().iter().enumerate() {
                    class
                        .rows
                        .iter()
                        .for_each(|&row| items.class.of_row[row] = number);
                }
                let one_task = vec![(); items.class.of_row.len()];
                Layout::Listed(Grouping::new(
                    items.features.view(),
                    &one_task,
                    &items.class.of_row,
                )?)
            }
        };
        Ok(Self {
            path: path.into(),
            items,
            layout,
        })
    }

    pub(crate) fn tasks(&self) -> Result<Tasks<'_>> {
        match &self.layout {
            Layout::Listed(grouping) => Tasks::grouped(self.items.features.view(), grouping)
                .map(|tasks| {
                    if self.items.is_labelled {
                        tasks
                    } else {
                        tasks.unlabelled()
                    }
                })
                .map_err(|error| self.blame(error)),
            Layout::Drawn(sampler) => drawn(self.items.features.view(), sampler),
        }
    }

    /// The sampler, if the tasks are drawn.
    pub(super) fn sampler(&self) -> Option<&Sampler> {
        match &self.layout {
            Layout::Listed(_) => None,
            Layout::Drawn(sampler) => Some(sampler),
        }
    }

    /// Writes the items of the `chosen` tasks, by their row in this file.
    pub(super) fn write_items(
        &self,
        run: &Run,
        file_name: &str,
        chosen: impl Iterator<Item = usize>,
    ) -> Result<()> {
        // A grouping replaces copies of a row by the first, so rows are looked up afresh.
        let mut rows_of = Vec::new();
        if let Some(labels) = &self.items.task {
            rows_of.resize(labels.names.len(), Vec::new());
            (0..)
                .zip(&labels.of_row)
                .for_each(|(row, &task)| rows_of[task].push(row));
        }
        run.write_with(file_name, |file| {
            let (mut lines, class) = (CsvWriter::new(file), &self.items.class);
            let has_files = !self.items.files.is_empty();
            lines.header(
                ["task", "class", "row"]
                    .into_iter()
                    .chain(has_files.then_some("file")),
            )?;
            for task in chosen {
                let mut items: Vec<(&str, usize)> = Vec::new();
                match self.sampler() {
                    Some(sampler) => sampler.draw(task, |class, rows| {
                        items.extend(
                            rows.map(|row| (sampler.pool().classes()[class].name.as_str(), row)),
                        );
                    }),
                    None => items.extend(
                        rows_of[task]
                            .iter()
                            .map(|&row: &usize| (class.names[class.of_row[row]].as_str(), row)),
                    ),
                }
                for (class, row) in items {
                    lines.text(&self.task_name(task)).text(class).integer(row);
                    if has_files {
                        lines.text(self.items.files.get(row));
                    }
                    lines.end_row()?;
                }
            }
            lines.finish()
        })
    }

    /// A class of these tasks, by its names.
    pub(super) fn named(&self, class: &ClassTheme) -> NamedClass {
        let (name, group) = match self.sampler() {
            Some(sampler) => {
                let drawn = &sampler.pool().classes()[class.label];
                (
                    &drawn.name,
                    Some(&drawn.group).filter(|group| !group.is_empty()),
                )
            }
            None => (
                &self.items.class.names[class.label],
                self.items
                    .group
                    .as_ref()
                    .map(|group| &group.names[group.of_row[class.row]]),
            ),
        };
        let task = class
            .task
            .filter(|_| self.sampler().is_none())
            .map(|task| self.task_name(task));
        NamedClass::new(
            name,
            task.as_deref(),
            group.map(String::as_str),
            class.theme,
        )
    }

    /// Names this file in an error about its items.
    pub(crate) fn blame(&self, error: ldcc::Error) -> Error {
        match Error::from(error) {
            Error::Input(message) => Error::input(format!("{}: {message}", self.path.display())),
            other => other,
        }
    }

    pub(crate) fn task_name(&self, task: usize) -> Cow<'_, str> {
        match (&self.layout, &self.items.task) {
            (Layout::Listed(grouping), Some(labels)) => labels.names
                [labels.of_row[grouping.task_rows()[task]]]
                .as_str()
                .into(),
            _ => task.to_string().into(),
        }
    }

    /// The name of the class that is the `position`-th over all tasks, and has this `label`.
    pub(crate) fn class_name(&self, position: usize, label: usize) -> &str {
        match &self.layout {
            Layout::Listed(grouping) => {
                &self.items.class.names[self.items.class.of_row[grouping.class_rows()[position]]]
            }
            Layout::Drawn(sampler) => &sampler.pool().classes()[label].name,
        }
    }
}

/// Draws tasks as asked, or smaller ones where the classes are too few.
fn sampler(run: &Run, path: &Path, items: &Items, mut sampling: Sampling) -> Result<Sampler> {
    let pool = items.pool();
    let classes = pool.classes().len();
    let largest = match sampling.within_groups && sampling.min_ways.is_some() {
        true => pool
            .groups()
            .iter()
            .map(|(_, classes)| classes.len())
            .max()
            .unwrap_or(classes),
        false => classes,
    };
    let asked = sampling.classes_needed();
    if largest < asked {
        sampling.min_ways = Some(largest);
        run.warn(format!(
            "{}: a task can draw on only {largest} classes, not {asked}.",
            name(path)
        ));
    }
    let count = sampling.count;
    run.note(format!(
        "{} has no `task` labels, so {count} tasks are drawn from its {classes} classes",
        name(path)
    ));
    let sampler = Sampler::new(pool, sampling, run.seed(), 0).map_err(in_table("sample"))?;
    if let unused @ 1.. = sampler.unused_classes() {
        /// More names than this would bury the advice.
        const NAMED: usize = 50;
        let mut small = sampler.pool().groups();
        small.retain(|(_, classes)| classes.len() < sampling.classes_needed());
        let mut names: Vec<String> = small
            .iter()
            .take(NAMED)
            .map(|(group, _)| format!("`{group}`"))
            .collect();
        names.extend((small.len() > NAMED).then(|| format!("and {} more", small.len() - NAMED)));
        run.warn(format!(
            "{}: {unused} classes are never drawn, because their groups have fewer than {} classes: {}. \
             Lower --ways (`sample.min_ways`), or set `sample.within_groups` to false.",
            name(path),
            sampling.classes_needed(),
            names.join(", ")
        ));
    }
    Ok(sampler)
}
