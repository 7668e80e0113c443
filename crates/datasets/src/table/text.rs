//! A text file, as lines.

use std::cell::OnceCell;

use encoding_rs::{Encoding, UTF_8};

use crate::encoding::{narrow, utf_16};
use crate::error::{Parsed, quoted};
use crate::input::{Input, Stream, read_whole, unreadable};
use crate::limits::MAX_LINE_BYTES;

const EXAMPLES: &str = "such as utf-8, windows-1250, macintosh, shift_jis or gbk";
/// The byte-order mark.
const UTF_8_MARK: &[u8] = b"\xEF\xBB\xBF";

pub(super) struct Text {
    input: Input,
    /// The encoding of a file that was decoded whole. Any other may be larger than memory.
    pub(super) encoding: Option<&'static Encoding>,
    /// Tells of the first line that was not UTF-8.
    pub(super) warning: OnceCell<String>,
}

impl Text {
    /// `label` is the user's name for the encoding.
    pub(super) fn new(mut input: Input, label: Option<&str>) -> Parsed<Self> {
        let mut encoding = label.map(named).transpose()?.or(utf_16(&input.start()?));
        if let Some(encoding) = &mut encoding {
            let bytes = read_whole(input.stream()?)?;
            let (text, used, is_damaged) = encoding.decode(&bytes);
            if is_damaged && label.is_some() {
                let sound = text.lines().take_while(|line| !line.contains('\u{FFFD}'));
                let (line, used) = (sound.count() + 1, used.name());
                return Err(format!(
                    "line {line} is not valid {used}; name another --encoding, {EXAMPLES}"
                ));
            }
            (*encoding, input) = (used, Input::Memory(text.into_owned().into_bytes()));
        }
        Ok(Self {
            input,
            encoding,
            warning: OnceCell::new(),
        })
    }

    pub(super) fn lines(&self) -> Parsed<Lines<'_>> {
        let mut stream = self.input.stream()?;
        while (stream.fill_buf().map_err(unreadable)?).starts_with(UTF_8_MARK) {
            stream.consume(UTF_8_MARK.len());
        }
        Ok(Lines {
            stream,
            bytes: Vec::new(),
            count: 0,
            warning: &self.warning,
        })
    }
}

fn named(label: &str) -> Parsed<&'static Encoding> {
    let known = |label: &str| Encoding::for_label_no_replacement(label.as_bytes());
    let unknown = || {
        format!(
            "--encoding {} is unknown; give a name {EXAMPLES}",
            quoted(label)
        )
    };
    known(label)
        .or(known(&label.replace('-', "")))
        .ok_or_else(unknown)
}

/// Lines that end in LF, CRLF or CR.
pub(super) struct Lines<'a> {
    stream: Box<dyn Stream + 'a>,
    bytes: Vec<u8>,
    pub(super) count: usize,
    warning: &'a OnceCell<String>,
}

impl Lines<'_> {
    /// Appends the next line without its end, or returns false at the end of the file.
    pub(super) fn append_next(&mut self, text: &mut String) -> Parsed<bool> {
        let is_line = self.read_next(MAX_LINE_BYTES.saturating_sub(text.len()))?;
        let encoding = narrow(&self.bytes);
        let (line, _) = encoding.decode_without_bom_handling(&self.bytes);
        if encoding != UTF_8 {
            self.warning.get_or_init(|| {
                let word = line
                    .split([',', ';', '\t', '|', ' '])
                    .find(|word| !word.is_ascii());
                format!(
                    "line {} is not UTF-8 and was read as Windows-1252, which gives {}; \
                     if that is misspelt, name the file's --encoding, {EXAMPLES}",
                    self.count,
                    quoted(word.unwrap_or(&line))
                )
            });
        }
        text.push_str(&line);
        Ok(is_line)
    }

    /// Fills `self.bytes`, which may hold `room`, or returns false at the end of the file.
    fn read_next(&mut self, room: usize) -> Parsed<bool> {
        let line = &mut self.bytes;
        line.clear();
        self.count += 1;
        loop {
            let block = self.stream.fill_buf().map_err(unreadable)?;
            if block.is_empty() {
                return Ok(!line.is_empty());
            }
            let end = memchr::memchr2(b'\n', b'\r', block);
            let (length, is_return) = match end {
                Some(end) => (end, block[end] == b'\r'),
                None => (block.len(), false),
            };
            if line.len() + length > room {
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
