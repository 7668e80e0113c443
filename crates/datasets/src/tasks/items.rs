//! Labelled items, from a table, an `.npz` file, or a folder or zip of images.

use std::path::Path;

use super::images::{LARGEST_IMAGE_SIDE, read_images};
use super::{Pool, require};
use crate::error::{Parsed, listed, quoted};
use crate::{
    Archive, Error, FileKind, Groups, Labels, Matrix, ReadOptions, Reason, Result, Table,
    read_table,
};

const LAYOUT: &str =
    "tasks need a `class` label for each item, and a `task` label unless they are to be drawn";

/// How to read items where the file alone does not say.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct ItemOptions {
    /// For text files and workbooks.
    pub table: ReadOptions,
    /// Numeric columns that are not features.
    pub ignore: Vec<String>,
    /// The side, in pixels, to which images are resized. Left out, it is 28, as in the paper.
    pub image_side: Option<usize>,
}

impl ItemOptions {
    /// These settings, with the default side for images.
    pub fn new(table: &ReadOptions, ignore: &[String]) -> Self {
        Self {
            table: table.clone(),
            ignore: ignore.to_vec(),
            image_side: None,
        }
    }

    /// With another side for images.
    #[must_use]
    pub fn with_image_side(self, image_side: Option<usize>) -> Self {
        Self { image_side, ..self }
    }

    /// Refuses values out of range.
    pub fn check(&self) -> Result<()> {
        let holds = self
            .image_side
            .is_none_or(|side| (1..=LARGEST_IMAGE_SIDE).contains(&side));
        require(
            "image_side",
            holds,
            &format!("from 1 to {LARGEST_IMAGE_SIDE}"),
        )
    }
}

/// Items with finite features, and their labels.
#[derive(Debug)]
#[non_exhaustive]
pub struct Items {
    /// Items × features, with at least one of each.
    pub features: Matrix,
    /// The features' names; empty if the file has none.
    pub names: Vec<String>,
    /// Each item's class.
    pub class: Groups,
    /// Each item's task, if the file says.
    pub task: Option<Groups>,
    /// What each item's class belongs to, such as its alphabet, if the file says.
    pub group: Option<Groups>,
    /// The side of the images, if the features are their pixels.
    pub image_side: Option<usize>,
    /// The path of each image inside its folder or zip; otherwise empty.
    pub files: Labels,
    /// How the file was understood, as phrases.
    pub notes: Vec<String>,
    /// What the user should check, as sentences.
    pub warnings: Vec<String>,
}

impl Items {
    pub(super) fn new(features: Matrix, class: Groups) -> Self {
        let (names, notes, warnings) = Default::default();
        let (task, group, image_side, files) = Default::default();
        Self {
            features,
            names,
            class,
            task,
            group,
            image_side,
            files,
            notes,
            warnings,
        }
    }

    /// The classes, known by their group and label.
    pub fn pool(&self) -> Pool {
        let group = |row: usize| self.group.as_ref().map_or("", |group| label(group, row));
        Pool::from_labels(
            (0..self.class.of_row.len()).map(|row| (group(row), label(&self.class, row))),
        )
    }

    /// Refuses blank labels and values that are not finite. `place` says where a row is.
    fn check(&self, place: &dyn Fn(usize) -> String) -> Parsed<()> {
        let features = self.features.view();
        for (what, labels) in [
            ("class", Some(&self.class)),
            ("task", self.task.as_ref()),
            ("group", self.group.as_ref()),
        ] {
            let Some(labels) = labels else { continue };
            let (count, rows) = (labels.of_row.len(), features.nrows());
            if count != rows {
                return Err(format!(
                    "`{what}` has {count} labels, but `features` has {rows} rows; give one for each row"
                ));
            }
            let blank = labels.names.iter().position(|name| name.trim().is_empty());
            if let Some(row) =
                blank.and_then(|blank| labels.of_row.iter().position(|&label| label == blank))
            {
                return Err(format!(
                    "{} has no `{what}` label; give it one, or remove the row",
                    place(row)
                ));
            }
        }
        let Some(at) = self
            .features
            .values()
            .iter()
            .position(|value| value.is_nan() || value.abs() > 1e100)
        else {
            return Ok(());
        };
        let (row, column) = (at / features.ncols(), at % features.ncols());
        let mut whose = place(row);
        if let Some(task) = &self.task {
            let name = quoted(label(task, row));
            let mut rows =
                (0..features.nrows()).filter(|&other| task.of_row[other] == task.of_row[row]);
            if rows.all(|other| features.row(other).iter().all(|value| value.is_nan())) {
                return Err(format!(
                    "task {name} has no items: {whose} holds no numbers; remove the task, or give it items"
                ));
            }
            whose = format!("{whose}, task {name}");
        }
        let column_name = self
            .names
            .get(column)
            .map_or(format!("feature {column}"), |name| {
                format!("column {}", quoted(name))
            });
        let fault = match features[[row, column]] {
            value if value.is_nan() => "missing or NaN".into(),
            value if value.is_infinite() => "infinite".into(),
            value => format!("{value:e}, past the limit of 1e100"),
        };
        Err(format!(
            "{whose}, {column_name}: the value is {fault}; features must be finite, so correct it or remove the row"
        ))
    }
}

fn label(labels: &Groups, row: usize) -> &str {
    &labels.names[labels.of_row[row]]
}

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
    if !matches!(kind, FileKind::Text | FileKind::Xlsx) && options.table != ReadOptions::default() {
        return Err(refuse(
            "settings for reading a table were given, but this is not a table; leave them out"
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
            from_table(read_table(path, &options.table, &as_text)?, options).map_err(refuse)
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
