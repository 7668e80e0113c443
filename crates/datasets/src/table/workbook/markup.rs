//! Hidden rows and columns, which calamine does not report, and merged cells.

use std::collections::HashMap;
use std::fmt::Display;
use std::io::{BufReader, Read};
use std::iter::successors;
use std::ops::Range;

use calamine::Dimensions;
use quick_xml::events::{BytesStart, Event};

use crate::error::Parsed;
use crate::input::{Input, damaged_archive};

/// Rows and columns count from 0.
#[derive(Default)]
pub(super) struct Markup {
    pub(super) hidden_rows: Vec<Range<u32>>,
    pub(super) hidden_columns: Vec<Range<u32>>,
    pub(super) merged: Vec<Dimensions>,
}

impl Markup {
    pub(super) fn of_xlsx(input: &Input, sheet: &str) -> Parsed<Self> {
        let (mut link, mut target) = (None, None);
        for_each_tag(input, "workbook.xml", &mut |name, tag| {
            if name == "sheet" && text(tag, "name").as_deref() == Some(sheet) {
                link = text(tag, "id");
            }
        })?;
        for_each_tag(input, "workbook.xml.rels", &mut |_, tag| {
            if text(tag, "Id") == link {
                target = text(tag, "Target");
            }
        })?;
        let (mut markup, mut row) = (Self::default(), 0_u32);
        let Some(target) = target else {
            return Ok(markup);
        };
        for_each_tag(
            input,
            target.trim_start_matches(['/', '.']),
            &mut |name, tag| {
                let is_hidden = || matches!(text(tag, "hidden").as_deref(), Some("1" | "true"));
                let from_one = |first: u32, last: u32| first.saturating_sub(1)..last;
                match name {
                    "row" => {
                        row = whole(tag, "r").unwrap_or(row.saturating_add(1));
                        markup
                            .hidden_rows
                            .extend(is_hidden().then(|| from_one(row, row)));
                    }
                    "col" if is_hidden() => {
                        let ends = whole(tag, "min").zip(whole(tag, "max"));
                        markup
                            .hidden_columns
                            .extend(ends.map(|(min, max)| from_one(min, max)));
                    }
                    "mergeCell" => markup.merged.extend(text(tag, "ref").and_then(|cells| {
                        let (start, end) = cells.split_once(':')?;
                        Some(Dimensions::new(position(start)?, position(end)?))
                    })),
                    _ => {}
                }
            },
        )?;
        Ok(markup)
    }

    /// The markup of each sheet, by name, after [`check_extents`].
    pub(super) fn of_ods(input: &Input) -> Parsed<HashMap<String, Self>> {
        let mut sheets: Vec<(String, Self, (u32, u32))> = Vec::new();
        let (mut rows, mut columns, mut written) = (0..0, 0..0, 0);
        for_each_tag(input, "content.xml", &mut |name, tag| {
            if name == "table" {
                sheets.push((
                    text(tag, "name").unwrap_or_default(),
                    Self::default(),
                    (0, 0),
                ));
                (rows, columns) = (0..0, 0..0);
            }
            let Some((_, markup, extent)) = sheets.last_mut() else {
                return;
            };
            let after = |last: u32, key| last..last.saturating_add(whole(tag, key).unwrap_or(1));
            let is_hidden = || text(tag, "visibility").is_some_and(|state| state != "visible");
            match name {
                "table-column" => {
                    columns = after(columns.end, "number-columns-repeated");
                    markup
                        .hidden_columns
                        .extend(is_hidden().then(|| columns.clone()));
                }
                "table-row" => {
                    (rows, columns) = (after(rows.end, "number-rows-repeated"), 0..0);
                    markup.hidden_rows.extend(is_hidden().then(|| rows.clone()));
                }
                "table-cell" | "covered-table-cell" => {
                    columns = after(columns.end, "number-columns-repeated");
                    let last = |first, key| after(first, key).end.saturating_sub(1);
                    let start = (rows.start, columns.start);
                    let end = (
                        last(start.0, "number-rows-spanned"),
                        last(start.1, "number-columns-spanned"),
                    );
                    markup
                        .merged
                        .extend((start != end).then(|| Dimensions::new(start, end)));
                    if ["value-type", "value", "formula"]
                        .iter()
                        .any(|key| text(tag, key).is_some())
                    {
                        (*extent, written) = ((rows.end, extent.1.max(columns.end)), written + 1);
                    }
                }
                _ => {}
            }
        })?;
        check_extents(sheets.iter().map(|&(.., extent)| extent), written)?;
        Ok(sheets
            .into_iter()
            .map(|(name, markup, _)| (name, markup))
            .collect())
    }

    /// The hidden rows and columns of each sheet in turn, after [`check_extents`]. They come from
    /// the records of [MS-XLS]. A file without those is left for calamine to refuse.
    pub(super) fn of_xls(input: &Input) -> Parsed<Vec<Self>> {
        const SHEET: u16 = 0x85;
        const ROW: u16 = 0x208;
        const COLUMNS: u16 = 0x7D;
        const START: u16 = 0x809;
        const END: u16 = 0x0A;
        const RUN_OF_CELLS: u16 = 0xBD;
        const CELLS: [u16; 8] = [0x06, 0xD6, 0xFD, 0x203, 0x204, 0x205, 0x27E, RUN_OF_CELLS];
        let bytes = records_of_xls(input).unwrap_or_default();
        let word = |at: usize| Some(u16::from_le_bytes(*bytes.get(at..)?.first_chunk()?));
        let number = |at: usize| word(at).map_or(0, u32::from);
        // A record is its kind, its length and that many bytes. A sheet's enclose its charts'.
        let records = |start: usize| {
            let starts = successors(Some(start), |at| Some(at + 4 + usize::from(word(at + 2)?)));
            let mut depth = 0;
            let records = starts.map_while(|at| Some((word(at)?, at + 4)));
            records.take_while(move |&(kind, _)| {
                depth += i32::from(kind == START) - i32::from(kind == END);
                kind != END || depth > 0
            })
        };
        let (mut markups, mut extents, mut written) = (Vec::new(), Vec::new(), 0);
        for (_, at) in records(0).filter(|&(kind, _)| kind == SHEET) {
            let (mut markup, mut extent) = (Self::default(), (0, 0));
            for (kind, at) in records((number(at) + (number(at + 2) << 16)) as usize) {
                let through = |last| number(at)..number(last) + 1;
                match kind {
                    ROW if number(at + 12) & 0x20 != 0 => markup.hidden_rows.push(through(at)),
                    COLUMNS if number(at + 8) & 1 != 0 => {
                        markup.hidden_columns.push(through(at + 2));
                    }
                    _ if CELLS.contains(&kind) => {
                        let count = if kind == RUN_OF_CELLS {
                            number(at - 2).saturating_sub(6) / 6
                        } else {
                            1
                        };
                        extent = (
                            extent.0.max(number(at) + 1),
                            extent.1.max(number(at + 2) + count),
                        );
                        written += u64::from(count);
                    }
                    _ => {}
                }
            }
            markups.push(markup);
            extents.push(extent);
        }
        check_extents(extents.into_iter(), written).map(|()| markups)
    }
}

fn records_of_xls(input: &Input) -> Option<Vec<u8>> {
    let mut file = cfb::CompoundFile::open(input.stream().ok()?).ok()?;
    let stream = file
        .open_stream("Workbook")
        .or_else(|_| file.open_stream("Book"));
    let mut bytes = Vec::new();
    let read = stream.ok()?.take(input.len().ok()?).read_to_end(&mut bytes);
    read.ok().map(|_| bytes)
}

/// Refuses a small file that would fill sheets of huge rows × columns, since in `.xls` and `.ods`
/// calamine makes room for every cell between the `written` ones.
fn check_extents(extents: impl Iterator<Item = (u32, u32)>, written: u64) -> Parsed<()> {
    const MOST_CELLS_UNWRITTEN: u64 = 1 << 22;
    let areas = extents.map(|(rows, columns)| u64::from(rows) * u64::from(columns));
    if areas.fold(0, u64::saturating_add) > MOST_CELLS_UNWRITTEN + 16 * written {
        return Err(
            "a sheet has cells very far from the rest; delete them, or export it as CSV".into(),
        );
    }
    Ok(())
}

/// Visits the opening tags, by local name, of the archive's member whose path ends with `path`.
fn for_each_tag(input: &Input, path: &str, visit: &mut dyn FnMut(&str, &BytesStart)) -> Parsed<()> {
    let mut archive = input.zip()?;
    let lengths = archive.file_names_raw().enumerate();
    let found = lengths.filter(|(_, name)| name.ends_with(path.as_bytes()));
    let Some((index, _)) = found.min_by_key(|(_, name)| name.len()) else {
        return Ok(());
    };
    let member = archive.by_index(index).map_err(damaged_archive)?;
    let mut reader = quick_xml::Reader::from_reader(BufReader::new(member));
    reader.config_mut().check_end_names = false;
    let mut buffer = Vec::new();
    loop {
        match reader.read_event_into(&mut buffer).map_err(damaged)? {
            Event::Start(tag) | Event::Empty(tag) => visit(tag.local_name().as_ref(), &tag),
            Event::Eof => return Ok(()),
            _ => {}
        }
        buffer.clear();
    }
}

fn text(tag: &BytesStart, key: &str) -> Option<String> {
    let mut attributes = tag.attributes().map_while(Result::ok);
    let found = attributes.find(|attribute| attribute.key.local_name().as_ref() == key)?;
    Some(quick_xml::escape::unescape(&found.value).ok()?.into_owned())
}

fn whole(tag: &BytesStart, key: &str) -> Option<u32> {
    text(tag, key)?.parse().ok()
}

/// The row and column of a cell such as `AB12`.
fn position(cell: &str) -> Option<(u32, u32)> {
    let (letters, row) = cell.split_at(cell.find(|c: char| c.is_ascii_digit())?);
    let add = |column: u32, letter: char| {
        column
            .checked_mul(26)?
            .checked_add(letter.to_digit(36)? - 9)
    };
    let column = letters.chars().try_fold(0, add)?;
    Some((
        row.parse::<u32>().ok()?.checked_sub(1)?,
        column.checked_sub(1)?,
    ))
}

pub(super) fn damaged(cause: impl Display) -> String {
    format!("the workbook is damaged ({cause})")
}
