//! Splits a text file into rows of cells.
//!
//! The `csv` crate is not used because it cannot split on runs of blanks, passes over blank lines
//! without counting them, and takes an unclosed quote to the end of the file without a word.

use super::options::Separator;
use super::rows::{More, Row, Rows};
use crate::Labels;
use crate::error::Parsed;
use crate::input::{Input, Stream, unreadable};
use crate::limits::MAX_LINE_BYTES;

/// A UTF-8 file, read with one separator.
pub(super) struct Delimited<'a> {
    pub(super) input: &'a Input,
    pub(super) separator: Separator,
    pub(super) skip: usize,
}

impl Rows for Delimited<'_> {
    fn scan(&self, visit: &mut dyn FnMut(&Row) -> Parsed<More>) -> Parsed<()> {
        let mut lines = Lines::new(self.input)?;
        let (mut row, mut bytes) = (Row::default(), Vec::new());
        loop {
            bytes.clear();
            if !lines.append_next(&mut bytes)? {
                return Ok(());
            }
            row.line = lines.count;
            if row.line <= self.skip {
                continue;
            }
            while !split(
                &String::from_utf8_lossy(&bytes),
                self.separator,
                &mut row.cells,
            ) {
                // Only a line with a quote can close the cell, so others need no second look.
                let mut seen = bytes.len();
                while !bytes[seen..].contains(&b'"') {
                    seen = bytes.len();
                    bytes.push(b'\n');
                    if lines.count - row.line > MAX_LINES_IN_CELL
                        || !lines.append_next(&mut bytes)?
                    {
                        return Err(format!(
                            "line {}: a quote opens here and is never closed; close or remove it",
                            row.line
                        ));
                    }
                }
            }
            if !visit(&row)? {
                return Ok(());
            }
        }
    }

    fn unit(&self) -> &'static str {
        "line"
    }
}

/// A quoted cell with more line breaks than this is taken for a stray quote.
const MAX_LINES_IN_CELL: usize = 1000;

/// The byte-order mark.
const UTF_8_MARK: &[u8] = b"\xEF\xBB\xBF";

/// Lines that end in LF, CRLF or CR.
pub(super) struct Lines<'a> {
    stream: Box<dyn Stream + 'a>,
    pub(super) count: usize,
}

impl<'a> Lines<'a> {
    pub(super) fn new(input: &'a Input) -> Parsed<Self> {
        let mut stream = input.stream()?;
        while stream
            .fill_buf()
            .map_err(unreadable)?
            .starts_with(UTF_8_MARK)
        {
            stream.consume(UTF_8_MARK.len());
        }
        Ok(Self { stream, count: 0 })
    }

    /// Appends the next line without its end, or returns false at the end of the file.
    pub(super) fn append_next(&mut self, line: &mut Vec<u8>) -> Parsed<bool> {
        let before = line.len();
        self.count += 1;
        loop {
            let block = self.stream.fill_buf().map_err(unreadable)?;
            if block.is_empty() {
                return Ok(line.len() > before);
            }
            let end = memchr::memchr2(b'\n', b'\r', block);
            let (length, is_return) = match end {
                Some(end) => (end, block[end] == b'\r'),
                None => (block.len(), false),
            };
            if line.len() + length > MAX_LINE_BYTES {
                let (line, limit) = (self.count, MAX_LINE_BYTES >> 20);
                return Err(format!(
                    "line {line} is longer than the limit of {limit} MiB"
                ));
            }
            line.extend_from_slice(&block[..length]);
            self.stream.consume(length + usize::from(end.is_some()));
            if is_return
                && self
                    .stream
                    .fill_buf()
                    .map_err(unreadable)?
                    .starts_with(b"\n")
            {
                self.stream.consume(1);
            }
            if end.is_some() {
                return Ok(true);
            }
        }
    }
}

/// Fills `cells` from `line`, or returns false if the line ends inside quotes.
fn split(line: &str, separator: Separator, cells: &mut Labels) -> bool {
    let blanks = separator == Separator::Blank;
    let padding: &[char] = if separator == Separator::Tab {
        &[' ']
    } else {
        &[' ', '\t']
    };
    let cell_end = |text: &str| match blanks {
        true => memchr::memchr2(b' ', b'\t', text.as_bytes()),
        false => memchr::memchr(separator.byte(), text.as_bytes()),
    };
    let is_comment = line.starts_with("# ");
    let mut rest = if blanks { line.trim_end() } else { line };
    cells.clear();
    loop {
        rest = rest.trim_start_matches(padding);
        let mut inside = None;
        if let Some(opened) = rest.strip_prefix('"') {
            match closing_quote(opened) {
                Some(close) => {
                    inside = Some(&opened[..close]);
                    rest = &opened[close + 1..];
                }
                None if is_comment => {}
                None => return false,
            }
        }
        let end = cell_end(rest);
        let bare = &rest[..end.unwrap_or(rest.len())];
        match inside {
            None => cells.push(bare.trim()),
            // A stray quote that swallowed rows is closed by the opening quote of a later cell.
            Some(inside) if inside.contains('\n') && !bare.trim().is_empty() => return false,
            Some(inside) => cells.push((inside.replace("\"\"", "\"") + bare).trim()),
        }
        match end {
            Some(end) => rest = &rest[end + 1..],
            None => return true,
        }
    }
}

/// The position of the first quote that is not doubled.
fn closing_quote(text: &str) -> Option<usize> {
    let mut from = 0;
    loop {
        let quote = from + text[from..].find('"')?;
        if !text[quote + 1..].starts_with('"') {
            return Some(quote);
        }
        from = quote + 2;
    }
}
