//! From a path to a table, whatever the format.

use std::path::Path;

use super::arff::Arff;
use super::cell::number;
use super::codes::Codes;
use super::contents::{Reason, Table};
use super::delimited::Delimited;
use super::layout::Layout;
use super::options::{Decimal, ReadOptions, Separator};
use super::parquet::Parquet;
use super::rows::Rows;
use super::text::Text;
use super::{columns, dialect, totals, workbook};
use crate::array::{Npy, array_names, read_member};
use crate::error::{Error, Parsed, Result, guarded, listed, quoted};
use crate::file_kind::FileKind;
use crate::input::Input;
use crate::{Labels, limits};

/// Reads delimited text, ARFF, a workbook, Parquet, or an `.npy` or `.npz` array.
///
/// Columns for whose name `as_text` is true are kept as text whatever they hold. Of the others, a
/// column of numbers with a stray cell is an error, and so is an infinite number. A cell such as
/// `<0.05` is read as its number, and marked in [`Table::censored`].
pub fn read_table(
    path: &Path,
    options: &ReadOptions,
    as_text: &dyn Fn(&str) -> bool,
) -> Result<Table> {
    let table = read_table_keeping_infinities(path, options, as_text)?;
    refuse_infinity(&table).map_err(|message| Error::content(path, message))?;
    Ok(table)
}

/// [`read_table`], for a caller with its own advice about infinite numbers.
pub(crate) fn read_table_keeping_infinities(
    path: &Path,
    options: &ReadOptions,
    as_text: &dyn Fn(&str) -> bool,
) -> Result<Table> {
    let reader = Reader {
        options,
        as_text,
        codes: Codes::new(&options.missing),
    };
    let read = reader.read(Input::open(path)?);
    read.map_err(|message| Error::content(path, message))
}

/// Sorts `columns` of text into numbers and text by the rules for a file, keeping every row.
///
/// ```
/// let shares = datasets::Labels::from_iter(["<5%", "12%", "NA"]);
/// let table = datasets::table_from_text(&["share".into()], &[shares])?;
/// assert_eq!(table.numbers.view()[[1, 0]], 12.0);
/// assert_eq!(table.censored().unwrap()[[0, 0]], -1);
/// # Ok::<(), datasets::Error>(())
/// ```
pub fn table_from_text(names: &[String], columns: &[Labels]) -> Result<Table> {
    let read = || {
        let is_even = columns
            .iter()
            .all(|column| column.len() == columns[0].len());
        if names.len() != columns.len() || !is_even {
            return Err("each column needs one name, and as many cells as the others".into());
        }
        let (layout, codes) = (Layout::declared(names.to_vec()), Codes::new(&[]));
        let decimal = dialect::decimal(&columns, 0, None)?;
        let table = columns::read(&columns, &layout, decimal, &codes, &|_| false)?;
        refuse_infinity(&table).map(|()| table)
    };
    read().map_err(|message| Error::content(Path::new("the table"), message))
}

struct Reader<'a> {
    options: &'a ReadOptions,
    as_text: &'a dyn Fn(&str) -> bool,
    codes: Codes<'a>,
}

impl Reader<'_> {
    fn read(&self, input: Input) -> Parsed<Table> {
        use FileKind::{Npy, Npz, Ods, Xls, Xlsx, Zip};
        let options = self.options;
        let kind = FileKind::of_input(&input, options.encoding.is_some())?;
        if options.sheet.is_some() && !matches!(kind, Xlsx | Xls | Ods) {
            return Err("--sheet was given, but this is not a workbook".into());
        }
        if options.array.is_some() && kind != Npz {
            return Err("--array was given, but this is not an .npz file".into());
        }
        let mut table = match kind {
            FileKind::Text => {
                let text = Text::new(input, options.encoding.as_deref())?;
                let table = self.text(&text);
                with_warnings(table, Vec::from_iter(text.warning.into_inner()))?
            }
            Xlsx | Xls | Ods => self.sheet(&input, kind)?,
            FileKind::Parquet => guarded("Parquet file", || {
                let (file, layout) = Parquet::open(input, options.transpose)?;
                let single = |code: &str| Some(f64::from(code.parse::<f32>().ok()?));
                self.cells(&file, &layout, Decimal::Point, &single)
            })?,
            Npy | Npz => self.array(&input, kind)?,
            Zip => {
                return Err("this zip archive is not an .xlsx, .ods or .npz file; \
                            unpack it, or export the table as CSV"
                    .into());
            }
        };
        table
            .notes
            .extend(options.transpose.then(|| "transposed".into()));
        limits::check_shape(table.rows(), table.order.len())?;
        table.set_aside(&|name| (self.as_text)(name).then_some(Reason::Asked));
        Ok(table)
    }

    fn text(&self, text: &Text) -> Parsed<Table> {
        let mut notes = Vec::from_iter(text.encoding.map(|encoding| encoding.name().into()));
        let mut table = if let Some((file, layout)) = Arff::open(text)? {
            notes.push("ARFF".into());
            self.cells(&file, &layout, Decimal::Point, &|_| None)?
        } else {
            let separator = dialect::separator(text, self.options)?;
            let file = Delimited {
                text,
                separator,
                skip: self.options.skip,
            };
            let table = self.find_table(&file, Some(separator), None)?;
            notes.extend(
                (table.order.len() > 1).then(|| format!("separated by {}", separator.plural())),
            );
            table
        };
        table.notes.splice(..0, notes);
        Ok(table)
    }

    fn sheet(&self, input: &Input, kind: FileKind) -> Parsed<Table> {
        let sheet = guarded("workbook", || workbook::open(input, kind, self.options))?;
        let name = format!("sheet {}", quoted(&sheet.name));
        let decimal = sheet.has_fractions.then_some(Decimal::Point);
        let table = with_warnings(self.find_table(&sheet, None, decimal), sheet.warnings);
        let mut table = table.map_err(|message| format!("{name}: {message}"))?;
        table.notes.insert(0, name);
        Ok(table)
    }

    /// Reads rows that may have titles, names and units above the data.
    fn find_table(
        &self,
        rows: &dyn Rows,
        separator: Option<Separator>,
        known_decimal: Option<Decimal>,
    ) -> Parsed<Table> {
        let layout = Layout::find(&rows.sample()?, separator, self.options)?;
        let decimal = match known_decimal.or(self.options.decimal) {
            Some(decimal) => decimal,
            None => dialect::decimal(rows, layout.first_line, separator)?,
        };
        let mut table = self.cells(rows, &layout, decimal, &|code| number(code, decimal))?;
        if !self.options.keep_rows {
            table.warnings.extend(totals::warning(&table));
        }
        if decimal == Decimal::Comma {
            table.notes.insert(0, "decimal commas".into());
        }
        if layout.header.is_none() {
            table.notes.insert(0, "no header".into());
        }
        Ok(table)
    }

    /// `stored` gives the number that this file would hold for a code.
    fn cells(
        &self,
        rows: &dyn Rows,
        layout: &Layout,
        decimal: Decimal,
        stored: &dyn Fn(&str) -> Option<f64>,
    ) -> Parsed<Table> {
        let transpose = self.options.transpose;
        if !transpose {
            limits::check_shape(1, layout.width)?;
        }
        // The names of a transposed table are not known until it has been turned.
        let as_text = |name: &str| !transpose && (self.as_text)(name);
        let mut table = columns::read(rows, layout, decimal, &self.codes, &as_text)?;
        if transpose {
            table = table.transposed()?;
        }
        self.codes.blank_out(&mut table, stored);
        Ok(table)
    }

    fn array(&self, input: &Input, kind: FileKind) -> Parsed<Table> {
        let options = self.options;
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
        let mut table = Table {
            notes,
            ..Table::unnamed(numbers)
        };
        self.codes
            .blank_out(&mut table, &|code| code.parse().ok().map(&rounded));
        Ok(table)
    }
}

/// Adds warnings about a file to its table, or to the refusal that they may explain.
fn with_warnings(table: Parsed<Table>, warnings: Vec<String>) -> Parsed<Table> {
    let explain = |message| [vec![message], warnings.clone()].concat().join(". Also, ");
    let mut table = table.map_err(explain)?;
    table.warnings.extend(warnings);
    Ok(table)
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
