//! From a path to a table, whatever the format.

use std::path::Path;

use super::cell::{CellReader, numeric_codes};
use super::delimited::Delimited;
use super::layout::Layout;
use super::options::{Decimal, ReadOptions, Separator};
use super::rows::Rows;
use super::workbook::Sheet;
use super::{Reason, Table, columns, dialect};
use crate::array::{Npy, array_names, read_member};
use crate::error::{Error, Parsed, Result, listed, quoted};
use crate::file_kind::{FileKind, Input};
use crate::{Matrix, limits};

/// Reads delimited text, a workbook, or an `.npy` or `.npz` array.
///
/// Columns for whose name `as_text` is true are kept as text whatever they hold. Of the others, a
/// column of numbers with a stray cell is an error, and so is an infinite number.
pub fn read_table(
    path: &Path,
    options: &ReadOptions,
    as_text: &dyn Fn(&str) -> bool,
) -> Result<Table> {
    read(Input::open(path)?, options, as_text).map_err(|message| Error::content(path, message))
}

fn read(input: Input, options: &ReadOptions, as_text: &dyn Fn(&str) -> bool) -> Parsed<Table> {
    let kind = input.kind()?;
    if options.sheet.is_some() && kind != FileKind::Xlsx {
        return Err("--sheet was given, but this is not a workbook".into());
    }
    if options.array.is_some() && kind != FileKind::Npz {
        return Err("--array was given, but this is not an .npz file".into());
    }
    // The names of a transposed table are not known until it has been turned.
    let as_text_now = |name: &str| !options.transpose && as_text(name);
    let mut table = match kind {
        FileKind::Text => text(&input.into_narrow_text()?, options, &as_text_now)?,
        FileKind::Xlsx => {
            let sheet = Sheet::open(&input, options)?;
            let decimal = sheet.has_fractions.then_some(Decimal::Point);
            let name = quoted(&sheet.name);
            let read = cells(&sheet, None, decimal, options, &as_text_now);
            let mut table = read.map_err(|message| format!("sheet {name}: {message}"))?;
            table.notes.insert(0, format!("sheet {name}"));
            table
        }
        FileKind::Npy | FileKind::Npz => array(&input, kind, options)?,
        FileKind::Zip => {
            return Err(
                "this zip archive is neither an .xlsx workbook nor an .npz file; \
                        unpack it, or export the table as CSV"
                    .into(),
            );
        }
    };
    if options.transpose {
        if matches!(kind, FileKind::Text | FileKind::Xlsx) {
            table = table.transposed()?;
        }
        table.notes.push("transposed".into());
    }
    limits::check_shape(table.rows(), table.order.len())?;
    table.set_aside(&|name| as_text(name).then_some(Reason::Asked));
    refuse_infinity(&table)?;
    Ok(table)
}

fn text(input: &Input, options: &ReadOptions, as_text: &dyn Fn(&str) -> bool) -> Parsed<Table> {
    let separator = dialect::separator(input, options)?;
    let file = Delimited {
        input,
        separator,
        skip: options.skip,
    };
    let mut table = cells(&file, Some(separator), None, options, as_text)?;
    if table.order.len() > 1 {
        table
            .notes
            .insert(0, format!("separated by {}", separator.plural()));
    }
    Ok(table)
}

fn cells(
    rows: &dyn Rows,
    separator: Option<Separator>,
    known_decimal: Option<Decimal>,
    options: &ReadOptions,
    as_text: &dyn Fn(&str) -> bool,
) -> Parsed<Table> {
    let layout = Layout::find(&rows.sample()?, separator, options)?;
    if !options.transpose {
        limits::check_shape(1, layout.width)?;
    }
    let decimal = match known_decimal.or(options.decimal) {
        Some(decimal) => decimal,
        None => dialect::decimal(rows, layout.first_line, separator)?,
    };
    let reader = CellReader::new(Some(decimal), &options.missing);
    let mut table = columns::read(rows, &layout, &reader, as_text)?;
    if decimal == Decimal::Comma {
        table.notes.insert(0, "decimal commas".into());
    }
    if !table.has_header {
        table.notes.insert(0, "no header".into());
    }
    Ok(table)
}

fn array(input: &Input, kind: FileKind, options: &ReadOptions) -> Parsed<Table> {
    let mut notes = Vec::new();
    let (mut numbers, rounded) = if kind == FileKind::Npz {
        let name = match (&options.array, &array_names(input)?[..]) {
            (Some(name), _) | (None, [name]) => name.clone(),
            (None, names) => {
                return Err(format!(
                    "the file holds several arrays ({}); name one with --array",
                    listed(names)
                ));
            }
        };
        notes.push(format!("array {}", quoted(&name)));
        read_member(input, &name, |array| {
            let rounded = array.rounding();
            Ok((array.matrix()?, rounded))
        })?
    } else {
        let mut stream = input.stream()?;
        let array = Npy::open(&mut stream, input.len()?)?;
        let (rows, columns) = array.table_shape()?;
        match options.transpose {
            true => limits::check_shape(columns, rows)?,
            false => limits::check_shape(rows, columns)?,
        }
        let rounded = array.rounding();
        let mapped = match input {
            Input::Disk(file) => array.mapped(file),
            Input::Memory(_) => None,
        };
        (mapped.map_or_else(|| array.matrix(), Ok)?, rounded)
    };
    if options.transpose {
        numbers = numbers.transposed();
    }
    let (rows, columns) = numbers.view().dim();
    limits::check_shape(rows, columns)?;
    let codes: Vec<_> = numeric_codes(&options.missing)
        .into_iter()
        .map(rounded)
        .collect();
    if !codes.is_empty() && numbers.values().iter().any(|value| codes.contains(value)) {
        let mut values = numbers.into_values();
        values
            .iter_mut()
            .filter(|value| codes.contains(value))
            .for_each(|value| *value = f64::NAN);
        numbers = Matrix::new((rows, columns), values);
    }
    Ok(Table {
        notes,
        ..Table::unnamed(numbers)
    })
}

fn refuse_infinity(table: &Table) -> Parsed<()> {
    let values = table.numbers.values();
    let Some(at) = values.iter().position(|value| value.is_infinite()) else {
        return Ok(());
    };
    let (row, column) = (at / table.names.len(), at % table.names.len());
    Err(format!(
        "{}, column {}: the value is infinite; correct it, or pass --missing={} to treat it as a gap",
        table.place(row),
        quoted(&table.names[column]),
        values[at]
    ))
}
