//! Items with their features and labels.

use std::collections::HashMap;

use super::columns::Columns;
use super::pool::Pool;
use super::setting::require;
use crate::error::{Parsed, quoted};
use crate::{Groups, Labels, Matrix, ReadOptions, Result};

/// The largest side to which images can be resized.
pub const LARGEST_IMAGE_SIDE: usize = 256;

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
    /// Which columns or arrays hold the labels.
    pub columns: Columns,
    /// Whether the items are only asked about, and so may lack any labels.
    pub is_query: bool,
}

impl ItemOptions {
    /// These settings, with the default side for images.
    pub fn new(table: &ReadOptions, ignore: &[String]) -> Self {
        Self {
            table: table.clone(),
            ignore: ignore.to_vec(),
            ..Self::default()
        }
    }

    /// With another side for images.
    #[must_use]
    pub fn with_image_side(self, image_side: Option<usize>) -> Self {
        Self { image_side, ..self }
    }

    /// With other names for the labels.
    #[must_use]
    pub fn with_columns(self, columns: &Columns) -> Self {
        Self {
            columns: columns.clone(),
            ..self
        }
    }

    /// For items that are only asked about.
    #[must_use]
    pub fn for_query(self) -> Self {
        Self {
            is_query: true,
            ..self
        }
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
    /// False for a query without class labels, whose items then have one class.
    pub is_labelled: bool,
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
            is_labelled: true,
            task,
            group,
            image_side,
            files,
            notes,
            warnings,
        }
    }

    pub(super) fn perhaps_labelled(features: Matrix, class: Option<Groups>) -> Self {
        let (is_labelled, rows) = (class.is_some(), features.view().nrows());
        let one_class = || Groups {
            names: vec!["unlabelled".to_owned()],
            of_row: vec![0; rows],
        };
        Self {
            is_labelled,
            ..Self::new(features, class.unwrap_or_else(one_class))
        }
    }

    fn labels(&self) -> impl Iterator<Item = (&'static str, &Groups)> {
        let all = [
            ("class", Some(&self.class)),
            ("task", self.task.as_ref()),
            ("group", self.group.as_ref()),
        ];
        all.into_iter()
            .filter_map(|(what, labels)| Some((what, labels?)))
    }

    /// Warns of labels that differ only in letter case or blanks.
    pub(super) fn warn_of_spellings(&mut self) {
        let warning = |(what, labels): (&str, &Groups)| {
            let mut known = HashMap::new();
            let mut words = labels
                .names
                .iter()
                .filter(|name| !name.bytes().all(|byte| byte.is_ascii_digit()));
            let (first, second) = words.find_map(|name| {
                let plain = name.split_whitespace().collect::<String>().to_lowercase();
                Some((known.insert(plain, name)?, name))
            })?;
            Some(format!(
                "The {what} labels {} and {} differ only in letter case or blanks, and count as two; \
                 if they are one, spell them alike.",
                quoted(first),
                quoted(second)
            ))
        };
        let warnings: Vec<String> = self.labels().filter_map(warning).collect();
        self.warnings.extend(warnings);
    }

    /// The classes, known by their group and label.
    pub fn pool(&self) -> Pool {
        let group = |row: usize| self.group.as_ref().map_or("", |group| label(group, row));
        Pool::from_labels(
            (0..self.class.of_row.len()).map(|row| (group(row), label(&self.class, row))),
        )
    }

    /// Refuses blank labels and values that are not finite. `place` says where a row is.
    pub(super) fn check(&self, place: &dyn Fn(usize) -> String) -> Parsed<()> {
        let features = self.features.view();
        for (what, labels) in self.labels() {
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
