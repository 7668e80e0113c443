//! Reading models, stored vectors and items, and matching items to a model.

use std::borrow::Cow;
use std::path::Path;

use datasets::Archive;
use datasets::tasks::{ItemOptions, Items, read_items};
use ldcc::{Model, Vectors};
use ndarray::Axis;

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

/// The vectors that `ldcc embed --vectors` stored, if this is such a file.
pub(super) fn read_vectors(path: &Path) -> Result<Option<Vectors>> {
    let holds_vectors = |archive: Archive| {
        archive
            .names()
            .iter()
            .any(|name| name == "model_fingerprint")
    };
    if !(path.is_file() && Archive::open(path).is_ok_and(holds_vectors)) {
        return Ok(None);
    }
    let refuse =
        |cause: &dyn std::fmt::Display| Error::input(format!("{}: {cause}", path.display()));
    let bytes = std::fs::read(path).map_err(|error| refuse(&error))?;
    Vectors::from_bytes(&bytes)
        .map(Some)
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
pub(super) fn name(path: &Path) -> Cow<'_, str> {
    path.file_name()
        .unwrap_or(path.as_os_str())
        .to_string_lossy()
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
