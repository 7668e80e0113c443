//! From a path to a table, whatever the format.

use std::path::Path;

use super::arff::Arff;
use super::cell::number;
use super::codes::Codes;
use super::contents::Table;
use super::delimited::Delimited;
use super::layout::Layout;
use super::options::{Decimal, ReadOptions, Separator};
use super::parquet::{Contents, Parquet};
use super::rows::Rows;
use super::text::Text;
use super::text_column::Reason;
use super::workbook::Shown;
use super::{columns, dialect, frame, totals, workbook};
use crate::array::{Npy, array_names, read_member};
use crate::error::{Error, Parsed, Result, guarded, listed, quoted};
use crate::file_kind::FileKind;
use crate::input::Input;
use crate::unpack::unpacked;
use crate::{Labels, limits};

/// Reads delimited text, ARFF, a workbook, Parquet or a folder of it, or an `.npy` or `.npz` array.
/// Any of the files may be compressed with gzip or zstd.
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
    let read = match path.is_dir() {
        true => reader.folder(path),
        false => unpacked(Input::open(path)?).and_then(|input| reader.file(input)),
    };
    let read = read.and_then(|mut table| {
        table
            .notes
            .extend(options.transpose.then(|| "transposed".into()));
        limits::check_shape(table.rows(), table.order.len())?;
        table.set_aside(&|name| as_text(name).then_some(Reason::Asked));
        Ok(table)
    });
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
    let column =
        |(name, cells): (_, &Labels)| frame::Column::new(name, frame::Values::Text(cells.clone()));
    frame::table_from_columns(
        names.iter().zip(columns).map(column).collect(),
        &[],
        &|_| false,
    )
}

struct Reader<'a> {
    options: &'a ReadOptions,
    as_text: &'a dyn Fn(&str) -> bool,
    codes: Codes<'a>,
}

impl Reader<'_> {
    fn folder(&self, path: &Path) -> Parsed<Table> {
        if !FileKind::is_folder_of_parts(path) {
            return Err("this is a folder, and not one of Parquet parts; name a file in it".into());
        }
        self.parquet(|reader| reader.folder(path))
    }

    fn file(&self, input: Input) -> Parsed<Table> {
        use FileKind::{Npy, Npz, Ods, Xls, Xlsx, Zip};
        let options = self.options;
        let kind = FileKind::of_input(&input, options.encoding.is_some())?;
        if options.sheet.is_some() && !matches!(kind, Xlsx | Xls | Ods) {
            return Err("--sheet was given, but this is not a workbook".into());
        }
        if options.array.is_some() && kind != Npz {
            return Err("--array was given, but this is not an .npz file".into());
        }
        match kind {
            FileKind::Text => {
                let text = Text::new(input, options.encoding.as_deref())?;
                let table = self.text(&text);
                match text.as_western()? {
                    Some((text, warning)) => with_warnings(self.text(&text), vec![warning]),
                    None => table,
                }
            }
            Xlsx | Xls | Ods => self.sheet(&input, kind),
            FileKind::Parquet => self.parquet(|reader| reader.file(input)),
            Npy | Npz => self.array(&input, kind),
            Zip => Err("this zip archive is not an .xlsx, .ods or .npz file; \
                        unpack it, or export the table as CSV"
                .into()),
        }
    }

    fn parquet(&self, read: impl FnOnce(Parquet<'_>) -> Parsed<Contents>) -> Parsed<Table> {
        let transpose = self.options.transpose;
        // The names of a transposed table are not known until it has been turned.
        let as_text = &|name: &str| !transpose && (self.as_text)(name);
        let contents = guarded("Parquet file", || read(Parquet { transpose, as_text }))?;
        let table = frame::read(contents.columns, self.options.decimal, &self.codes, as_text);
        let mut table = with_warnings(table, contents.warnings)?;
        table.notes.splice(..0, contents.notes);
        self.finish(table, &frame::as_single)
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
            let table = self.find_table(&|_| &file, Some(separator))?;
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
        let views =
            [None, Some(Decimal::Point), Some(Decimal::Comma)].map(|mark| Shown(&sheet, mark));
        let shown = |mark| {
            views
                .iter()
                .find(|view| view.1 == mark)
                .expect("every mark has a view") as &dyn Rows
        };
        let table = with_warnings(self.find_table(&shown, None), sheet.warnings.clone());
        let mut table = table.map_err(|message| format!("{name}: {message}"))?;
        table.notes.insert(0, name);
        Ok(table)
    }

    /// Reads rows that may have titles, names and units above the data. `rows` gives them with any
    /// stored numbers written with a decimal mark, or with only the cells that are stored as text.
    fn find_table<'r>(
        &self,
        rows: &dyn Fn(Option<Decimal>) -> &'r dyn Rows,
        separator: Option<Separator>,
    ) -> Parsed<Table> {
        let layout = Layout::find(
            &rows(Some(Decimal::Point)).sample()?,
            separator,
            self.options,
        )?;
        let decimal = match self.options.decimal {
            Some(decimal) => decimal,
            None => dialect::decimal(rows(None), layout.first_line, separator)?,
        };
        let mut table = self.cells(rows(Some(decimal)), &layout, decimal, &|code| {
            number(code, decimal)
        })?;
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
        let as_text = |name: &str| !transpose && (self.as_text)(name);
        self.finish(
            columns::read(rows, layout, decimal, &self.codes, &as_text)?,
            stored,
        )
    }

    /// `stored` gives the number that this file would hold for a code.
    fn finish(&self, mut table: Table, stored: &dyn Fn(&str) -> Option<f64>) -> Parsed<Table> {
        if self.options.transpose {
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
            (array.matrix()?, rounded)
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

pub(super) fn refuse_infinity(table: &Table) -> Parsed<()> {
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
