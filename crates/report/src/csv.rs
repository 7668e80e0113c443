//! Streaming CSV whose numbers round-trip and whose text no spreadsheet evaluates.

use std::io::{self, Write};
use std::ops::{Deref, DerefMut};

use rayon::prelude::*;

/// Bytes gathered before they are handed to the underlying writer.
const FLUSH_BYTES: usize = 1 << 16;
/// Rows that one thread formats at a time.
const CHUNK_ROWS: usize = 1024;
/// Chunks held in memory at once.
const BATCH_CHUNKS: usize = 16;

/// The cells of a CSV line, added from left to right.
#[derive(Debug, Default)]
pub struct CsvLine {
    bytes: Vec<u8>,
    cells: usize,
    line_start: usize,
}

impl CsvLine {
    /// Adds text. Text that a spreadsheet would run as a formula gets a leading apostrophe.
    pub fn text(&mut self, text: &str) -> &mut Self {
        self.blank();
        let quoted = text.contains([',', '"', '\n', '\r', ';', '\t']);
        if quoted {
            self.bytes.push(b'"');
        }
        if is_formula(text) {
            self.bytes.push(b'\'');
        }
        if quoted {
            self.bytes.extend(text.replace('"', "\"\"").bytes());
            self.bytes.push(b'"');
        } else {
            self.bytes.extend(text.bytes());
        }
        self
    }

    /// Adds the shortest digits that read back as `value`. NaN leaves the cell blank.
    pub fn number(&mut self, value: f64) -> &mut Self {
        self.blank();
        if !value.is_nan() {
            let mut buffer = zmij::Buffer::new();
            match buffer.format(value) {
                large if value.abs() >= 1e16 => self.bytes.extend(large.replace('+', "").bytes()),
                text => self.bytes.extend_from_slice(text.as_bytes()),
            }
        }
        self
    }

    /// Adds a count or an index.
    pub fn integer(&mut self, value: usize) -> &mut Self {
        self.blank();
        write!(self.bytes, "{value}").expect("writing to memory cannot fail");
        self
    }

    /// Adds an empty cell.
    pub fn blank(&mut self) -> &mut Self {
        if self.cells > 0 {
            self.bytes.push(b',');
        }
        self.cells += 1;
        self
    }

    fn end(&mut self) {
        // Readers skip an empty line, which would lose a row of one blank cell.
        if self.bytes.len() == self.line_start {
            self.bytes.extend_from_slice(b"\"\"");
        }
        self.bytes.push(b'\n');
        self.cells = 0;
        self.line_start = self.bytes.len();
    }
}

fn is_formula(text: &str) -> bool {
    let trimmed = text.trim();
    let is_number = || trimmed.replacen(',', ".", 1).parse::<f64>().is_ok();
    trimmed.starts_with(['=', '@'])
        || (trimmed.starts_with(['+', '-']) && trimmed.len() > 1 && !is_number())
}

/// Writes CSV line by line. Cells are added through the methods of [`CsvLine`].
#[derive(Debug)]
pub struct CsvWriter<W: Write> {
    output: W,
    line: CsvLine,
}

impl<W: Write> CsvWriter<W> {
    /// A writer into `output`. Call [`finish`](Self::finish) at the end.
    pub fn new(output: W) -> Self {
        Self {
            output,
            line: CsvLine::default(),
        }
    }

    /// Writes a whole line of column names.
    pub fn header(&mut self, names: impl IntoIterator<Item = impl AsRef<str>>) -> io::Result<()> {
        for name in names {
            self.line.text(name.as_ref());
        }
        self.end_row()
    }

    /// Ends the current line.
    pub fn end_row(&mut self) -> io::Result<()> {
        self.line.end();
        if self.line.bytes.len() >= FLUSH_BYTES {
            self.output.write_all(&self.line.bytes)?;
            self.line.bytes.clear();
            self.line.line_start = 0;
        }
        Ok(())
    }

    /// Writes the lines still held in memory.
    pub fn finish(mut self) -> io::Result<()> {
        self.output.write_all(&self.line.bytes)
    }
}

impl<W: Write> Deref for CsvWriter<W> {
    type Target = CsvLine;

    fn deref(&self) -> &CsvLine {
        &self.line
    }
}

impl<W: Write> DerefMut for CsvWriter<W> {
    fn deref_mut(&mut self) -> &mut CsvLine {
        &mut self.line
    }
}

/// Writes `count` lines in order, formatting them on all threads. `fill` adds the cells of a row.
pub fn write_rows(
    output: &mut dyn Write,
    count: usize,
    fill: impl Fn(usize, &mut CsvLine) + Sync,
) -> io::Result<()> {
    let starts: Vec<usize> = (0..count).step_by(CHUNK_ROWS).collect();
    let format_chunk = |&start: &usize| {
        let mut line = CsvLine::default();
        for row in start..count.min(start + CHUNK_ROWS) {
            fill(row, &mut line);
            line.end();
        }
        line.bytes
    };
    for batch in starts.chunks(BATCH_CHUNKS) {
        for bytes in batch.par_iter().map(format_chunk).collect::<Vec<_>>() {
            output.write_all(&bytes)?;
        }
    }
    Ok(())
}
