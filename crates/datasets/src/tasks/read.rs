//! From a path to labelled items, whatever the format.

use std::path::Path;

use super::images::read_images;
use super::items::{ItemOptions, Items};
use crate::error::{Parsed, listed, quoted};
use crate::table::read_table_keeping_infinities;
use crate::{Archive, Error, FileKind, Matrix, Reason, Result, Table};

const LAYOUT: &str =
    "tasks need a `class` label for each item, and a `task` label unless they are to be drawn";

/// Reads a table with `class`, and perhaps `task` and `group`, columns; an `.npz` file with arrays
/// of those names and `features`; or a folder or zip of images. Names may be in any letter case.
pub fn read_items(path: &Path, options: &ItemOptions) -> Result<Items> {
    options.check()?;
    let refuse = |message: String| Error::content(path, message);
    // A pipe cannot be looked into and then read again; only a table can come through one.
    let kind = if path.is_file() {
        FileKind::of(path)?
    } else if path.is_dir() {
        FileKind::Zip
    } else {
        FileKind::Text
    };
    // The other settings for tables may be meant for another file of the same command.
    let table = &options.table;
    let changes_values = table.transpose || table.array.is_some() || !table.missing.is_empty();
    if !kind.is_table() && changes_values {
        return Err(refuse(
            "--transpose, --array and --missing apply only to tasks in a table; leave them out"
                .into(),
        ));
    }
    match kind {
        FileKind::Zip => read_images(path, options.image_side.unwrap_or(28)).map_err(refuse),
        FileKind::Npz => from_arrays(path),
        FileKind::Npy => Err(refuse(format!(
            "an .npy file holds one array, but {LAYOUT}; \
             save them with numpy.savez(file, features=x, task=t, **{{'class': c}})"
        ))),
        _ => {
            let is_label = |name: &str| {
                ["task", "class", "group"]
                    .iter()
                    .any(|label| is_named(name, label))
            };
            let as_text =
                |name: &str| is_label(name) || options.ignore.iter().any(|ignored| ignored == name);
            from_table(
                read_table_keeping_infinities(path, &options.table, &as_text)?,
                options,
            )
            .map_err(refuse)
        }
    }
}

fn is_named(name: &str, wanted: &str) -> bool {
    name.trim().eq_ignore_ascii_case(wanted)
}

/// The one name that is `wanted` in some letter case.
fn find<'a>(names: &'a [String], wanted: &str) -> Parsed<Option<&'a String>> {
    let mut found = names.iter().filter(|name| is_named(name, wanted));
    match (found.next(), found.next()) {
        (Some(first), Some(second)) => Err(format!(
            "both {} and {} could be the `{wanted}`; rename one",
            quoted(first),
            quoted(second)
        )),
        (first, _) => Ok(first),
    }
}

fn from_arrays(path: &Path) -> Result<Items> {
    let archive = Archive::open(path)?;
    let refuse = |message: String| Error::content(path, message);
    let name = |wanted: &str| find(archive.names(), wanted).map_err(refuse);
    let absent = |wanted: &str| {
        refuse(format!(
            "there is no array `{wanted}` among {}; besides `features`, {LAYOUT}",
            listed(archive.names())
        ))
    };
    let features = name("features")?.ok_or_else(|| absent("features"))?;
    let names = [name("class")?, name("task")?, name("group")?];
    // Each thread opens the file for itself, to have its own place in it.
    let labels = |which: usize| {
        names[which]
            .map(|name| Ok(Archive::open(path)?.labels(name)?.groups()))
            .transpose()
    };
    let ((class, task), (features, group)) = rayon::join(
        || rayon::join(|| labels(0), || labels(1)),
        || {
            (
                Archive::open(path).and_then(|own| own.matrix(features)),
                labels(2),
            )
        },
    );
    let class = class?.ok_or_else(|| absent("class"))?;
    let mut items = Items {
        task: task?,
        group: group?,
        ..Items::new(features?, class)
    };
    let is_known = |name: &&String| {
        ["features", "task", "class", "group"]
            .iter()
            .any(|known| is_named(name, known))
    };
    let unused: Vec<String> = archive
        .names()
        .iter()
        .filter(|name| !is_known(name))
        .cloned()
        .collect();
    if !unused.is_empty() {
        items
            .warnings
            .push(format!("Arrays not used: {}.", listed(&unused)));
    }
    items
        .check(&|row| format!("row {row} (counting from 0)"))
        .map_err(refuse)?;
    Ok(items)
}

fn from_table(mut table: Table, options: &ItemOptions) -> Parsed<Items> {
    if let Some(unknown) = options
        .ignore
        .iter()
        .find(|name| !table.order.contains(name))
    {
        return Err(format!(
            "there is no column {} to ignore among {}",
            quoted(unknown),
            listed(&table.order)
        ));
    }
    let columns: Vec<String> = table
        .order
        .iter()
        .filter(|name| !options.ignore.contains(name))
        .cloned()
        .collect();
    let (class, task, group) = (
        find(&columns, "class")?,
        find(&columns, "task")?,
        find(&columns, "group")?,
    );
    if class.is_none() {
        return Err(format!(
            "there is no `class` column among {}; {LAYOUT}",
            listed(&table.order)
        ));
    }
    if table.rows() == 0 {
        return Err(
            "there are no items below the header; give at least one task with one item".into(),
        );
    }
    let numbers = table.numbers.view();
    let is_empty = |column: &usize| numbers.column(*column).iter().all(|value| value.is_nan());
    let empty: Vec<String> = (0..numbers.ncols())
        .filter(is_empty)
        .map(|column| table.names[column].clone())
        .collect();
    table.set_aside(&|name| {
        empty
            .iter()
            .any(|empty| empty == name)
            .then_some(Reason::Empty)
    });
    if table.names.is_empty() {
        return Err(format!(
            "none of the columns {} holds numeric features",
            listed(&table.order)
        ));
    }

    let labels = |name: Option<&String>| {
        table
            .text
            .iter()
            .find(|column| Some(&column.name) == name)
            .map(|column| column.cells.groups())
    };
    let class_labels = labels(class).ok_or("the `class` column could not be read")?;
    let mut items = Items {
        task: labels(task),
        group: labels(group),
        ..Items::new(Matrix::default(), class_labels)
    };
    // Groups only guide the drawing of tasks.
    let group = group.filter(|_| task.is_none());
    items.group = items.group.filter(|_| group.is_some());
    let aside = table
        .text
        .iter()
        .map(|column| &column.name)
        .filter(|&name| ![class, task, group].contains(&Some(name)));
    let aside: Vec<String> = aside.cloned().collect();
    items.warnings = std::mem::take(&mut table.warnings);
    if !aside.is_empty() {
        items.warnings.push(format!(
            "Columns that are not features: {}.",
            listed(&aside)
        ));
    }
    items.notes = std::mem::take(&mut table.notes);
    items.names = std::mem::take(&mut table.names);
    items.features = std::mem::take(&mut table.numbers);
    items.check(&|row| table.place(row))?;
    Ok(items)
}
