//! One sheet of an `.xlsx` workbook, as rows of text cells.

use calamine::{DataRef, Reader, SheetType, SheetVisible, Xlsx};

use super::cell::any_number;
use super::options::ReadOptions;
use super::rows::{More, Row, Rows};
use crate::Labels;
use crate::error::{Parsed, listed, quoted};
use crate::file_kind::{Input, Stream};
use crate::limits::{self, MAX_BUFFERED_BYTES};

/// A sheet with fewer rows of numbers is a cover or notes, if another has more.
const ROWS_OF_A_TABLE: usize = 3;
/// Excel's own limits.
const SHEET_SHAPE: (u32, u32) = (1 << 20, 1 << 14);

type Workbook<'a> = Xlsx<Box<dyn Stream + 'a>>;

/// The filled cells of a sheet. Storing only those keeps a stray far cell from costing memory.
pub(super) struct Sheet {
    pub(super) name: String,
    /// Whether it stores fractions as numbers, which then show a decimal point here.
    pub(super) has_fractions: bool,
    /// Row and column, in reading order, and the index in `cells`.
    positions: Vec<((u32, u32), usize)>,
    cells: Labels,
}

impl Sheet {
    /// The sheet that `options` names, or else the only one that holds a table.
    pub(super) fn open(input: &Input, options: &ReadOptions) -> Parsed<Self> {
        if input
            .zip()?
            .decompressed_size()
            .is_some_and(|bytes| bytes > MAX_BUFFERED_BYTES as u128)
        {
            let limit = MAX_BUFFERED_BYTES >> 30;
            return Err(format!(
                "the workbook unpacks to more than the limit of {limit} GiB; export the sheet as CSV"
            ));
        }
        let mut workbook = Xlsx::new(input.stream()?).map_err(damaged)?;
        if let Some(wanted) = &options.sheet {
            let names = workbook.sheet_names();
            return match names
                .iter()
                .find(|name| name.to_lowercase() == wanted.to_lowercase())
            {
                Some(name) => Self::read(&mut workbook, name, options.skip),
                None => Err(format!(
                    "there is no sheet {}; the workbook has {}",
                    quoted(wanted),
                    listed(&names)
                )),
            };
        }
        let mut sheets = Vec::new();
        for about in workbook.sheets_metadata().to_vec() {
            if about.typ == SheetType::WorkSheet && about.visible == SheetVisible::Visible {
                let sheet = Self::read(&mut workbook, &about.name, options.skip)?;
                sheets.push((sheet.rows_with_numbers(), sheet));
            }
        }
        let tables = sheets.iter().filter(|(rows, _)| *rows >= ROWS_OF_A_TABLE);
        let names: Vec<_> = tables.map(|(_, sheet)| sheet.name.clone()).collect();
        if names.len() > 1 {
            return Err(format!(
                "several sheets hold tables ({}); name one with --sheet",
                listed(&names)
            ));
        }
        let fullest = sheets.into_iter().rev().max_by_key(|(rows, _)| *rows);
        Ok(fullest
            .ok_or("the workbook has no visible sheet; name one with --sheet")?
            .1)
    }

    fn read(workbook: &mut Workbook<'_>, name: &str, skip: usize) -> Parsed<Self> {
        let (mut positions, mut cells, mut has_fractions) = (Vec::new(), Labels::default(), false);
        let mut reader = workbook.worksheet_cells_reader(name).map_err(damaged)?;
        while let Some(cell) = reader.next_cell().map_err(damaged)? {
            let (row, column) = cell.get_position();
            if row >= SHEET_SHAPE.0 || column >= SHEET_SHAPE.1 || cells.bytes() > MAX_BUFFERED_BYTES
            {
                return Err(format!(
                    "sheet {} is larger than a workbook allows",
                    quoted(name)
                ));
            }
            match cell.get_value() {
                _ if (row as usize) < skip => continue,
                DataRef::Empty => continue,
                DataRef::Int(value) => cells.push(&value.to_string()),
                DataRef::Float(value) => {
                    has_fractions |= value.fract() != 0.0;
                    cells.push_number(*value);
                }
                DataRef::SharedString(text) => cells.push(text.trim()),
                DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
                    cells.push(text.trim())
                }
                DataRef::Bool(value) => cells.push(if *value { "TRUE" } else { "FALSE" }),
                DataRef::DateTime(moment) => cells.push(&date_text(moment)),
                DataRef::Error(error) => cells.push(&error.to_string()),
            }
            positions.push(((row, column), cells.len() - 1));
        }
        positions.sort_by_key(|&(position, _)| position);
        positions.dedup_by_key(|&mut (position, _)| position);
        Ok(Self {
            name: name.to_owned(),
            has_fractions,
            positions,
            cells,
        })
    }

    fn by_row(&self) -> impl Iterator<Item = &[((u32, u32), usize)]> {
        self.positions.chunk_by(|a, b| a.0.0 == b.0.0)
    }

    fn rows_with_numbers(&self) -> usize {
        let is_number = |&(_, cell): &(_, usize)| any_number(self.cells.get(cell)).is_some();
        self.by_row()
            .filter(|row| row.iter().any(is_number))
            .count()
    }
}

impl Rows for Sheet {
    fn scan(&self, visit: &mut dyn FnMut(&Row) -> Parsed<More>) -> Parsed<()> {
        let columns = || self.positions.iter().map(|&((_, column), _)| column);
        let columns = columns().min().unwrap_or(0)..columns().max().map_or(0, |last| last + 1);
        limits::check_shape(self.by_row().count(), columns.len())?;
        let mut row = Row::default();
        let mut next_line = None;
        for filled in self.by_row() {
            let line = filled[0].0.0 as usize + 1;
            row.cells.clear();
            for blank in next_line.unwrap_or(line)..line {
                row.line = blank;
                visit(&row)?;
            }
            (row.line, next_line) = (line, Some(line + 1));
            let mut filled = filled.iter().peekable();
            for column in columns.clone() {
                let here = filled.next_if(|((_, at), _)| *at == column);
                row.cells
                    .push(here.map_or("", |&(_, cell)| self.cells.get(cell)));
            }
            if !visit(&row)? {
                break;
            }
        }
        Ok(())
    }

    fn unit(&self) -> &'static str {
        "row"
    }
}

/// A date in ISO 8601, or a time or duration as hours, minutes and seconds.
fn date_text(moment: &calamine::ExcelDateTime) -> String {
    const LAST_DAY: f64 = 2_958_465.0;
    let days = moment.as_f64();
    if moment.is_duration() || !(1.0..LAST_DAY).contains(&days) {
        let seconds = (days * 86_400.0).round() as i64;
        let (sign, seconds) = (if seconds < 0 { "-" } else { "" }, seconds.unsigned_abs());
        return format!(
            "{sign}{:02}:{:02}:{:02}",
            seconds / 3600,
            seconds / 60 % 60,
            seconds % 60
        );
    }
    let (year, month, day, hour, minute, second, milli) = moment.to_ymd_hms_milli();
    let date = format!("{year:04}-{month:02}-{day:02}");
    match (hour, minute, second, milli) {
        (0, 0, 0, 0) => date,
        (.., 0) => format!("{date} {hour:02}:{minute:02}:{second:02}"),
        _ => format!("{date} {hour:02}:{minute:02}:{second:02}.{milli:03}"),
    }
}

fn damaged(cause: calamine::XlsxError) -> String {
    format!("the workbook is damaged ({cause})")
}
