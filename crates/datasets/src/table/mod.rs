//! Tables as people save them.
//!
//! A text file ([`delimited`]) or a sheet ([`workbook`]) yields [`rows`] of text. From the first of
//! those, [`dialect`] and [`layout`] work out how the file is written; [`body`] and [`columns`]
//! then stream the rest into numbers.

mod body;
mod cell;
mod columns;
mod delimited;
mod dialect;
mod layout;
mod options;
mod read;
mod rows;
mod top;
mod workbook;

use std::collections::{HashMap, HashSet};

pub use options::{Decimal, ReadOptions, Separator};
pub use read::read_table;

use crate::error::{Parsed, listed};
use crate::{Labels, Matrix};

/// Columns of numbers and columns of text, all with distinct names.
#[derive(Debug)]
#[non_exhaustive]
pub struct Table {
    /// Rows × numeric columns. Gaps are NaN, and nothing is infinite.
    pub numbers: Matrix,
    /// The numeric columns' names. Where the file has none they are `column_0`, `column_1`, ….
    pub names: Vec<String>,
    /// The other columns, in the file's order.
    pub text: Vec<TextColumn>,
    /// The names of all columns, in the file's order.
    pub order: Vec<String>,
    /// Whether the names come from the file.
    pub has_header: bool,
    /// How the file was understood, as phrases such as "decimal commas".
    pub notes: Vec<String>,
    /// Choices that the user should check, as sentences.
    pub warnings: Vec<String>,
    /// What the file's rows are called, and where each row of the table came from.
    places: Option<(&'static str, Vec<usize>)>,
}

/// A column that is not among a table's numbers.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct TextColumn {
    /// Its name.
    pub name: String,
    /// Why it is kept as text.
    pub reason: Reason,
    /// Its cells.
    pub cells: Labels,
}

/// Why a column is not among a table's numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reason {
    /// It holds words or dates.
    Text,
    /// It is the unnamed first column that R and pandas write.
    RowNames,
    /// The caller asked for it as text.
    Asked,
    /// All its values are equal.
    Constant,
    /// It has no values.
    Empty,
}

impl Table {
    /// A table of numbers whose columns are `column_0`, `column_1`, ….
    pub fn unnamed(numbers: Matrix) -> Self {
        let names: Vec<_> = (0..numbers.view().ncols()).map(default_name).collect();
        Self {
            numbers,
            order: names.clone(),
            names,
            text: Vec::new(),
            has_header: false,
            notes: Vec::new(),
            warnings: Vec::new(),
            places: None,
        }
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.numbers.view().nrows()
    }

    /// Where `row` is in the file, for a message: its line, its row in a sheet, or
    /// its index in an array.
    pub fn place(&self, row: usize) -> String {
        match &self.places {
            Some(("line", lines)) => {
                format!("line {} (data row {row}, counting from 0)", lines[row])
            }
            Some((unit, lines)) => format!("{unit} {} of the sheet", lines[row]),
            None => format!("row {row} (counting from 0)"),
        }
    }

    /// Moves each numeric column for whose name `reason` gives one to the text columns.
    pub fn set_aside(&mut self, reason: &dyn Fn(&str) -> Option<Reason>) {
        let kept: Vec<_> = (0..self.names.len())
            .filter(|&n| reason(&self.names[n]).is_none())
            .collect();
        self.keep(&kept, &|name| reason(name).unwrap_or(Reason::Asked));
    }

    /// Keeps the distinct numeric `columns`, in the order given, and sets the others aside.
    pub fn select(&mut self, columns: &[usize]) {
        self.keep(columns, &|_| Reason::Asked);
    }

    fn keep(&mut self, columns: &[usize], reason: &dyn Fn(&str) -> Reason) {
        let kept: HashSet<_> = columns.iter().collect();
        for (n, name) in self
            .names
            .iter()
            .enumerate()
            .filter(|(n, _)| !kept.contains(n))
        {
            let mut cells = Labels::default();
            self.numbers
                .view()
                .column(n)
                .for_each(|&value| cells.push_number(value));
            self.text.push(TextColumn {
                name: name.clone(),
                reason: reason(name),
                cells,
            });
        }
        let position: HashMap<_, _> = self.order.iter().zip(0..).collect();
        self.text
            .sort_by_key(|column| position.get(&column.name).copied().unwrap_or(usize::MAX));
        self.names = columns.iter().map(|&n| self.names[n].clone()).collect();
        self.numbers = std::mem::take(&mut self.numbers).select(columns);
    }

    /// Swaps rows and columns. A text column becomes the header, and the header the row names.
    fn transposed(self) -> Parsed<Self> {
        if self.text.len() > 1 {
            let names: Vec<_> = self.text.into_iter().map(|column| column.name).collect();
            return Err(format!(
                "--transpose takes one column of names at most, but {} hold text",
                listed(&names)
            ));
        }
        crate::limits::check_shape(self.names.len(), self.rows())?;
        let (notes, warnings) = (self.notes, self.warnings);
        let mut turned = Self {
            notes,
            warnings,
            ..Self::unnamed(self.numbers.transposed())
        };
        if let Some(column) = self.text.first() {
            let name = |(n, name): (usize, &str)| {
                if name.is_empty() {
                    default_name(n)
                } else {
                    name.to_owned()
                }
            };
            let names: Vec<_> = column.cells.iter().enumerate().map(name).collect();
            turned.names = unique_names(&names, &|name| name == columns::ROW_NAMES);
            turned.order = turned.names.clone();
            turned.has_header = true;
        }
        if self.has_header {
            let (name, cells) = (columns::ROW_NAMES.to_owned(), self.names.iter().collect());
            turned.order.insert(0, name.clone());
            turned.text.push(TextColumn {
                name,
                reason: Reason::RowNames,
                cells,
            });
        }
        Ok(turned)
    }
}

fn default_name(column: usize) -> String {
    format!("column_{column}")
}

/// Makes names distinct, and clear of those that are `reserved`, by adding `_2`, `_3`, … to later
/// ones. A name that is already unique and free is never changed.
///
/// ```
/// let names = ["a", "a", "a_2", "cluster"].map(String::from);
/// let unique = datasets::unique_names(&names, &|name| name == "cluster");
/// assert_eq!(unique, ["a", "a_3", "a_2", "cluster_2"]);
/// ```
pub fn unique_names(names: &[String], reserved: &dyn Fn(&str) -> bool) -> Vec<String> {
    let mut taken: HashSet<String> = names.iter().cloned().collect();
    let mut last_suffix = HashMap::new();
    let unique = |name: &String| {
        let is_first = !last_suffix.contains_key(name);
        let suffix = last_suffix.entry(name.clone()).or_insert(1_usize);
        if is_first && !reserved(name) {
            return name.clone();
        }
        loop {
            *suffix += 1;
            let candidate = format!("{name}_{suffix}");
            if !reserved(&candidate) && taken.insert(candidate.clone()) {
                return candidate;
            }
        }
    };
    names.iter().map(unique).collect()
}
