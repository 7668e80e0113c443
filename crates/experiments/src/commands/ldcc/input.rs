//! From files to the tasks and models that the `ldcc` crate takes.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use datasets::tasks::{ItemOptions, Items, Sampler, Sampling, read_items};
use ldcc::{Grouping, Model, Task, Tasks};
use ndarray::{ArrayView2, Axis};

use super::errors::in_table;
use crate::{Error, Result, Run};

/// Model files hold at most 1 GiB of covariances.
const LARGEST_MODEL: u64 = 2 << 30;

pub(crate) fn read_model(path: &Path) -> Result<Model> {
    let refuse =
        |cause: &dyn std::fmt::Display| Error::input(format!("{}: {cause}", path.display()));
    if path.is_dir() {
        return Err(refuse(
            &"this is a folder; give the model.npz in the folder of a fit",
        ));
    }
    if path.metadata().is_ok_and(|file| file.len() > LARGEST_MODEL) {
        return Err(refuse(
            &"this file is past the limit of 2 GiB for a model; give the model.npz of a fit",
        ));
    }
    Model::from_bytes(&std::fs::read(path).map_err(|error| refuse(&error))?)
        .map_err(|error| refuse(&error))
}

/// Reads a file, and tells the user what was understood.
pub(crate) fn read_and_tell(run: &Run, path: &Path, options: &ItemOptions) -> Result<Items> {
    let items = read_items(path, options)?;
    let (rows, features) = items.features.view().dim();
    let mut facts = vec![format!("{rows} items"), format!("{features} features")];
    facts.extend(
        items
            .task
            .as_ref()
            .map(|task| format!("{} tasks", task.names.len())),
    );
    facts.extend(items.notes.iter().cloned());
    run.note(format!("{}: {}", name(path), facts.join(", ")));
    items
        .warnings
        .iter()
        .for_each(|warning| run.warn(format!("{}: {warning}", name(path))));
    Ok(items)
}

/// [`read_and_tell`], for a file that must have the `features` of a fit.
pub(crate) fn read_matching(
    run: &Run,
    path: &Path,
    options: &ItemOptions,
    features: Features,
) -> Result<Items> {
    let mut options = options.clone();
    let side = features.count.isqrt();
    let fits = side * side == features.count && side <= datasets::tasks::LARGEST_IMAGE_SIDE;
    options.image_side = options.image_side.or(fits.then_some(side));
    let mut items = read_and_tell(run, path, &options)?;
    match_features(run, path, &mut items, features)?;
    Ok(items)
}

/// A file's own name, which is the same on every machine.
fn name(path: &Path) -> Cow<'_, str> {
    path.file_name()
        .unwrap_or(path.as_os_str())
        .to_string_lossy()
}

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

/// What a fit's features were, which other files must match.
#[derive(Clone, Copy)]
pub(crate) struct Features<'a> {
    pub(crate) count: usize,
    pub(crate) names: &'a [String],
}

impl<'a> From<&'a Model> for Features<'a> {
    fn from(model: &'a Model) -> Self {
        Self {
            count: model.features(),
            names: model.feature_names(),
        }
    }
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
        let layout = match (&items.task, sampling) {
            (Some(task), _) => Layout::Listed(Grouping::new(
                items.features.view(),
                &task.of_row,
                &items.class.of_row,
            )?),
            (None, Some(sampling)) => Layout::Drawn(sampler(run, path, &items, sampling)?),
            (None, None) => {
                run.warn(format!(
                    "{} has no `task` labels, so all of it is one task.",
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
                .map_err(|error| self.blame(error)),
            Layout::Drawn(sampler) => drawn(self.items.features.view(), sampler),
        }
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
    let largest = match sampling.within_groups {
        true => pool
            .groups()
            .iter()
            .map(|(_, classes)| classes.len())
            .max()
            .unwrap_or(classes),
        false => classes,
    };
    if largest < sampling.min_ways {
        let asked = std::mem::replace(&mut sampling.min_ways, largest);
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
        run.warn(format!(
            "{}: {unused} classes are never drawn, because their groups have fewer than {} classes; \
             lower `sample.min_ways`, or set `sample.within_groups` to false.",
            name(path),
            sampling.min_ways
        ));
    }
    Ok(sampler)
}

/// Puts the columns in the fit's order: by name where both have names, otherwise as they stand.
fn match_features(run: &Run, path: &Path, items: &mut Items, expected: Features) -> Result<()> {
    let found = items.features.view().ncols();
    let (widths, file) = (
        format!("it has {found} features, and the model {}", expected.count),
        path.display(),
    );
    let position = |name: &String| items.names.iter().position(|own| own == name);
    let order: Vec<Option<usize>> = expected.names.iter().map(position).collect();
    if order.iter().all(Option::is_none) {
        if found != expected.count {
            return Err(Error::input(format!(
                "{file}: {widths}; give the features that the model was fitted to"
            )));
        }
        if !items.names.is_empty() && !expected.names.is_empty() {
            run.warn(format!(
                "{}: no column has the name of a feature of the model, so they are taken in order.",
                name(path)
            ));
        }
        return Ok(());
    }
    if let Some(missing) = order.iter().position(Option::is_none) {
        let missing = &expected.names[missing];
        return Err(Error::input(format!(
            "{file}: the model's feature `{missing}` is not among its numeric columns; {widths}"
        )));
    }
    let order: Vec<usize> = order.into_iter().flatten().collect();
    if let Some(extra) = (0..found).find(|column| !order.contains(column)) {
        let extra = &items.names[extra];
        return Err(Error::input(format!(
            "{file}: {widths}, which has no `{extra}`; remove that column or pass --ignore {extra}"
        )));
    }
    if !order.is_sorted() {
        items.features = items.features.view().select(Axis(1), &order).into();
        items.names = expected.names.to_vec();
    }
    Ok(())
}
