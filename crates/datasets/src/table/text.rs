//! A text file, as lines.

use std::cell::Cell;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8, WINDOWS_1252};

use crate::error::{Parsed, quoted};
use crate::input::{Input, Stream, read_whole, unreadable};
use crate::limits::MAX_LINE_BYTES;

/// The detector is slow, and is sure long before it has seen this much.
const BYTES_TO_DETECT: usize = 1 << 20;
/// Windows-1252's signs of units and money: €, £, §, °, ±, ², ³, µ and ×. Standing alone they say
/// nothing of the language, and the detector would take them for letters.
const SIGNS: &[u8] = b"\x80\xA3\xA7\xB0\xB1\xB2\xB3\xB5\xD7";
/// So many words show how an encoding reads.
const WORDS_SHOWN: usize = 5;
const EXAMPLES: &str = "such as windows-1252, windows-1250, macintosh or shift_jis";
/// The byte-order mark.
const UTF_8_MARK: &[u8] = b"\xEF\xBB\xBF";

pub(super) struct Text {
    input: Input,
    /// The encoding of a file that was decoded whole. Any other may be larger than memory.
    pub(super) encoding: Option<&'static Encoding>,
    /// Set on meeting a line that is not UTF-8.
    is_foreign: Cell<bool>,
}

impl Text {
    /// `label` is the user's name for the encoding. Without one or a byte-order mark, UTF-8 is tried.
    pub(super) fn new(input: Input, label: Option<&str>) -> Parsed<Self> {
        let marked = Encoding::for_bom(&input.start()?).map(|(encoding, _)| encoding);
        let marked = marked.filter(|&encoding| encoding != UTF_8);
        match label.map(named).transpose()?.or(marked) {
            Some(encoding) => Self::decoded(&read_whole(input.stream()?)?, encoding),
            None => Ok(Self::of(input, None)),
        }
    }

    fn of(input: Input, encoding: Option<&'static Encoding>) -> Self {
        Self {
            input,
            encoding,
            is_foreign: Cell::new(false),
        }
    }

    fn decoded(bytes: &[u8], encoding: &'static Encoding) -> Parsed<Self> {
        let (text, used, is_damaged) = encoding.decode(bytes);
        if is_damaged {
            let sound = text.lines().take_while(|line| !line.contains('\u{FFFD}'));
            let (line, used) = (sound.count() + 1, used.name());
            return Err(format!(
                "line {line} is not valid {used}; correct it, or name the file's --encoding, {EXAMPLES}"
            ));
        }
        Ok(Self::of(
            Input::Memory(text.into_owned().into_bytes()),
            Some(used),
        ))
    }

    /// If the file has turned out not to be UTF-8, the same as Windows-1252, and a warning.
    ///
    /// It is refused if the detector prefers another encoding. That guess is not followed, since
    /// the same bytes are often sound in both: `£` in one is `Ł` in another.
    pub(super) fn as_western(&self) -> Parsed<Option<(Self, String)>> {
        if !self.is_foreign.get() {
            return Ok(None);
        }
        let bytes = read_whole(self.input.stream()?)?;
        let text = Self::decoded(&bytes, WINDOWS_1252)?;
        let western = text.first_foreign_words()?;
        let likeliest = detected(&bytes);
        if likeliest != WINDOWS_1252 {
            let other = Self::decoded(&bytes, likeliest)?.first_foreign_words()?;
            return Err(format!(
                "the file is not UTF-8, so name its encoding: --encoding windows-1252 gives \
                 {western}, and --encoding {} gives {other}",
                likeliest.name()
            ));
        }
        let warning = format!(
            "the file is not UTF-8 and was read as windows-1252, which gives {western}; \
             if that is misspelt, name its --encoding, {EXAMPLES}"
        );
        Ok(Some((text, warning)))
    }

    /// The first cells that are not ASCII, and their line, as a message shows them.
    fn first_foreign_words(&self) -> Parsed<String> {
        let (mut lines, mut line) = (self.lines()?, String::new());
        while line.is_ascii() {
            line.clear();
            if !lines.append_next(&mut line)? {
                break;
            }
        }
        // Related encodings agree on many letters, so one word may be right by chance.
        let cells = line.split([',', ';', '\t', '|']);
        let words = cells.filter(|cell| !cell.is_ascii()).take(WORDS_SHOWN);
        let words = Vec::from_iter(words.map(quoted)).join(", ");
        Ok(format!("{words} on line {}", lines.count))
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
            is_foreign: &self.is_foreign,
        })
    }
}

fn detected(bytes: &[u8]) -> &'static Encoding {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    let end = Encoding::ascii_valid_up_to(bytes) + BYTES_TO_DETECT;
    let runs = bytes[..end.min(bytes.len())].chunk_by(|a, b| a.is_ascii() == b.is_ascii());
    for run in runs.filter(|run| !matches!(run, [byte] if SIGNS.contains(byte))) {
        detector.feed(run, false);
    }
    detector.guess(None, Utf8Detection::Deny)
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
    is_foreign: &'a Cell<bool>,
}

impl Lines<'_> {
    /// Appends the next line without its end, or returns false at the end of the file.
    pub(super) fn append_next(&mut self, text: &mut String) -> Parsed<bool> {
        let is_line = self.read_next(MAX_LINE_BYTES.saturating_sub(text.len()))?;
        let Ok(line) = str::from_utf8(&self.bytes) else {
            self.is_foreign.set(true);
            return Err(format!("line {} is not UTF-8", self.count));
        };
        text.push_str(line);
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
