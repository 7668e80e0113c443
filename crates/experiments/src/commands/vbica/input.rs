//! From a user's table to the columns and weights that are modelled.

use std::collections::HashMap;
use std::path::Path;

use datasets::{ReadOptions, Reason, Table};
use vbica::{Note, Screening};

use super::annotations::Annotations;
use super::errors::in_table;
use super::names::{column_meant, could_mean, text_meant};
use super::words::{counted, joined, named};
use crate::{Error, Result, Run};

/// What the user said about columns.
#[derive(Clone, Copy, Default)]
pub(crate) struct Roles<'a> {
    pub ignore: &'a [String],
    pub weights: Option<&'a str>,
    /// Columns that the run needs as text, each with the key that named it.
    pub labels: &'a [(&'a str, &'a str)],
}

/// A table whose numeric columns are exactly those to be modelled.
pub(crate) struct Prepared {
    pub table: Table,
    pub annotations: Annotations,
    /// One sentence on what was read.
    pub description: String,
}

impl Prepared {
    pub(crate) fn data(&self) -> vbica::Data<'_> {
        self.annotations.data(self.table.numbers.view())
    }
}

fn weighted<'a>(table: &'a Table, weights: Option<&'a [f64]>) -> vbica::Data<'a> {
    let data = vbica::Data::new(table.numbers.view());
    weights.map_or(data, |weights| data.with_weights(weights.into()))
}

/// Reads a table for a fit, and tells the user what was understood.
pub(crate) fn prepare(
    path: &Path,
    options: &ReadOptions,
    roles: Roles<'_>,
    run: &Run,
) -> Result<Prepared> {
    let ignored = roles.ignore.iter().map(|name| ("ignore", name.as_str()));
    let as_text: Vec<_> = ignored.chain(roles.labels.iter().copied()).collect();
    // A first reading keeps every column that a name could mean, so that an ignored column can hold
    // anything. If that catches a namesake in another letter case, a second reading frees it.
    let loosely = |column: &str| as_text.iter().any(|(_, name)| could_mean(name, column));
    let mut table = datasets::read_table(path, options, &loosely)?;
    let meant = as_text
        .iter()
        .map(|(key, name)| column_meant(&table, key, name).cloned());
    let meant = meant.collect::<Result<Vec<_>>>()?;
    if table
        .order
        .iter()
        .any(|column| loosely(column) && !meant.contains(column))
    {
        let exactly = |column: &str| meant.iter().any(|name| name == column);
        table = datasets::read_table(path, options, &exactly)?;
    }

    let refuse = |message: String| Error::input(format!("{}: {message}", path.display()));
    let mut weights = None;
    if let Some(name) = roles.weights {
        let name = column_meant(&table, "weights", name)?.clone();
        weights = Some(take_weights(&mut table, &name).map_err(refuse)?);
    }
    let rows = weights.as_ref().map_or(table.rows(), |weights: &Vec<f64>| {
        weights.iter().filter(|&&weight| weight > 0.0).count()
    });
    let mut screening = Screening::default();
    if !table.names.is_empty() {
        screening = Screening::of(weighted(&table, weights.as_deref()))
            .map_err(|error| in_table(&table, "model", error))?;
    }
    let constant = screening.constant.iter().map(|&n| (n, Reason::Constant));
    let idle: HashMap<_, _> = (screening.empty.iter().map(|&n| (n, Reason::Empty)))
        .chain(constant)
        .map(|(n, reason)| (table.names[n].clone(), reason))
        .collect();
    table.set_aside(&|name| idle.get(name).copied());

    let description = announce(path, &table, run);
    if rows < 2 {
        return Err(refuse(format!(
            "there is only 1 row to fit, and a fit needs several{}",
            if table.order.len() > 2 {
                "; if each column is one observation, pass --transpose"
            } else {
                ""
            }
        )));
    }
    if table.names.is_empty() {
        return Err(refuse(match !screening.constant.is_empty() {
            true => "all rows hold the same numbers, so there is nothing to model".into(),
            false => "no column of numbers is left to model; if the file has some, \
                      check --ignore, --separator and --decimal"
                .into(),
        }));
    }
    // These come before the fit, which may be long and not worth waiting for.
    let doubts = Screening::doubts(weighted(&table, weights.as_deref()), &table.names);
    let mut doubts = doubts.map_err(|error| in_table(&table, "model", error))?;
    doubts.extend(padded_codes(&table, &doubts));
    for doubt in doubts {
        run.warn(doubt.worded(&table.names));
    }
    let annotations = Annotations {
        weights,
        censored: table.censored().map(|marks| marks.to_owned()),
        ..Annotations::default()
    };
    Ok(Prepared {
        table,
        annotations,
        description,
    })
}

/// Numbers written with leading zeros are codes, which only the file's text shows.
fn padded_codes(table: &Table, doubts: &[Note]) -> Option<Note> {
    let is_doubted = |n: &usize| {
        doubts.iter().any(|note| {
            matches!(note, Note::Counters(which) | Note::Identifiers(which) | Note::FewValues(which) if which.contains(n))
        })
    };
    let padded = (0..table.names.len()).filter(|&n| table.zero_padded.contains(&table.names[n]));
    let which: Vec<_> = padded.filter(|n| !is_doubted(n)).collect();
    (!which.is_empty()).then_some(Note::Identifiers(which))
}

/// Says on standard error what was read and which columns are not modelled, and returns the same.
pub(crate) fn announce(path: &Path, table: &Table, run: &Run) -> String {
    let mut notes = table.notes.clone();
    notes.extend(gaps_in_words(table));
    let mut text = format!(
        "Read {} from {}{}. Modelling {}{}.",
        counted(table.rows(), "row"),
        path.file_name().unwrap_or_default().display(),
        if notes.is_empty() {
            String::new()
        } else {
            format!(" ({})", notes.join("; "))
        },
        counted(table.names.len(), "column"),
        if table.has_header && !table.names.is_empty() {
            format!(": {}", named(&table.names))
        } else {
            String::new()
        },
    );
    run.note(&text);
    table.warnings.iter().for_each(|warning| run.warn(warning));
    let aside: Vec<_> = table.text.iter().map(|own| own.name.clone()).collect();
    let reasons = [
        Reason::Text,
        Reason::RowNames,
        Reason::Constant,
        Reason::Empty,
        Reason::Asked,
    ];
    for reason in reasons {
        let has_reason = |&n: &usize| table.text[n].reason == reason;
        let which: Vec<_> = (0..aside.len()).filter(has_reason).collect();
        let names = named(which.iter().map(|&n| &aside[n]));
        match reason {
            _ if which.is_empty() => {}
            Reason::Text => run.warn(Note::TextColumns(which).worded(&aside)),
            Reason::Constant => run.warn(Note::ConstantColumns(which).worded(&aside)),
            Reason::Empty => run.warn(Note::EmptyColumns(which).worded(&aside)),
            Reason::RowNames => run.warn(format!(
                "The row names in {names} are set aside, not modelled."
            )),
            _ => {
                run.note(format!("Set aside: {names}."));
                text += &format!(" Set aside: {names}.");
            }
        }
    }
    text
}

/// How many cells are missing, and in which columns.
fn gaps_in_words(table: &Table) -> Option<String> {
    let mut gaps = vec![0; table.names.len()];
    for row in table.numbers.view().outer_iter() {
        let cells = gaps.iter_mut().zip(row);
        cells.for_each(|(gaps, value)| *gaps += usize::from(value.is_nan()));
    }
    let total: usize = gaps.iter().sum();
    let columns = gaps.iter().zip(&table.names).filter(|(gaps, _)| **gaps > 0);
    let columns = joined(columns.map(|(gaps, name)| format!("{gaps} in `{name}`")));
    (total > 0).then(|| format!("{}: {columns}", counted(total, "missing cell")))
}

/// The cells of a column that [`Roles::labels`] listed, none of which may be empty.
pub(crate) fn labels<'a>(table: &'a Table, key: &str, name: &str) -> Result<&'a datasets::Labels> {
    let cells = text_meant(table, key, name)?;
    match cells.iter().position(str::is_empty) {
        Some(row) => Err(Error::setting(
            key,
            format!("column `{name}` is empty at {}", table.place(row)),
        )),
        None => Ok(cells),
    }
}

fn take_weights(table: &mut Table, name: &str) -> Result<Vec<f64>, String> {
    let weights: Vec<f64> = match table.names.iter().position(|column| column == name) {
        Some(column) => table.numbers.view().column(column).to_vec(),
        None => {
            let column = table.text.iter().find(|column| column.name == name);
            let cells = column.expect("a column is numbers or text").cells.iter();
            cells.map(|cell| cell.parse().unwrap_or(f64::NAN)).collect()
        }
    };
    if let Some(row) = weights
        .iter()
        .position(|weight| !(0.0..f64::INFINITY).contains(weight))
    {
        let fault = if weights[row] < 0.0 {
            "negative"
        } else {
            "missing or not a number"
        };
        return Err(format!(
            "{}, column `{name}`: the weight is {fault}; weights count rows, so use 0 to leave a row out",
            table.place(row)
        ));
    }
    if weights.iter().all(|&weight| weight == 0.0) {
        return Err(format!("every weight in column `{name}` is 0"));
    }
    table.set_aside(&|column| (column == name).then_some(Reason::Asked));
    Ok(weights)
}
