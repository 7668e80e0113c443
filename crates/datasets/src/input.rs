//! A file that can be read more than once, be it a pipe.

use std::fs::File;
use std::io::{BufRead, BufReader, Cursor, Read, Seek};
use std::path::Path;

use encoding_rs::{Encoding, UTF_8};

use crate::encoding::{encoding_of, utf_16};
use crate::error::{Error, Parsed, Result, quoted};
use crate::limits::MAX_BUFFERED_BYTES;

const BLOCK_BYTES: usize = 1 << 16;

/// Bytes that can be read in any order.
pub(crate) trait Stream: BufRead + Seek {}
impl<T: BufRead + Seek> Stream for T {}

pub(crate) enum Input {
    Disk(File),
    /// The contents of a pipe, text after decoding, or a repacked archive.
    Memory(Vec<u8>),
}

impl Input {
    pub(crate) fn open(path: &Path) -> Result<Self> {
        let failed = |cause| Error::io(path, cause);
        let file = File::open(path).map_err(failed)?;
        let about = file.metadata().map_err(failed)?;
        if about.is_dir() {
            return Err(Error::content(path, "this is a folder; name a file in it"));
        }
        if about.is_file() {
            return Ok(Self::Disk(file));
        }
        let bytes = read_whole(file).map_err(|message| Error::content(path, message))?;
        Ok(Self::Memory(bytes))
    }

    /// A reader at the first byte. Readers of one file share its position: use one at a time.
    pub(crate) fn stream(&self) -> Parsed<Box<dyn Stream + '_>> {
        match self {
            Self::Disk(file) => {
                let mut stream = BufReader::with_capacity(BLOCK_BYTES, file);
                stream.rewind().map_err(unreadable)?;
                Ok(Box::new(stream))
            }
            Self::Memory(bytes) => Ok(Box::new(Cursor::new(bytes))),
        }
    }

    /// The first bytes: enough to tell the format.
    pub(crate) fn start(&self) -> Parsed<Vec<u8>> {
        let mut start = Vec::new();
        let read = self.stream()?.take(1024).read_to_end(&mut start);
        read.map(|_| start).map_err(unreadable)
    }

    pub(crate) fn len(&self) -> Parsed<u64> {
        match self {
            Self::Disk(file) => Ok(file.metadata().map_err(unreadable)?.len()),
            Self::Memory(bytes) => Ok(bytes.len() as u64),
        }
    }

    pub(crate) fn zip(&self) -> Parsed<zip::ZipArchive<Box<dyn Stream + '_>>> {
        zip::ZipArchive::new(self.stream()?).map_err(damaged_archive)
    }

    /// The same text in UTF-8, and the encoding that it had. `label` names that, if the user did.
    pub(crate) fn into_utf_8(self, label: Option<&str>) -> Parsed<(Self, &'static Encoding)> {
        let named = label.map(|label| {
            let known = |label: &str| Encoding::for_label_no_replacement(label.as_bytes());
            known(label)
                .or(known(&label.replace('-', "")))
                .ok_or_else(|| {
                    format!(
                        "--encoding {} is unknown; give a name such as utf-8, utf-16le, \
                     windows-1250, macintosh, shift_jis or gbk",
                        quoted(label)
                    )
                })
        });
        let named = named.transpose()?;
        if named.is_none_or(|named| named == UTF_8) && self.is_utf_8()? {
            return Ok((self, UTF_8));
        }
        let bytes = read_whole(self.stream()?)?;
        let (text, encoding, damaged) = named.unwrap_or_else(|| encoding_of(&bytes)).decode(&bytes);
        if damaged && named.is_some() {
            let line = text.lines().take_while(|line| !line.contains('\u{FFFD}'));
            return Err(format!(
                "line {} is not valid {}; name another --encoding, or leave it out",
                line.count() + 1,
                encoding.name()
            ));
        }
        Ok((Self::Memory(text.into_owned().into_bytes()), encoding))
    }

    /// Looks at a block at a time, since UTF-8 text may be larger than memory.
    fn is_utf_8(&self) -> Parsed<bool> {
        if utf_16(&self.start()?).is_some() {
            return Ok(false);
        }
        let (mut stream, mut block) = (self.stream()?, Vec::new());
        loop {
            let more = (&mut stream)
                .take(BLOCK_BYTES as u64)
                .read_to_end(&mut block);
            if more.map_err(unreadable)? == 0 {
                return Ok(block.is_empty());
            }
            block.drain(..Encoding::utf8_valid_up_to(&block));
            if block.len() >= char::MAX.len_utf8() {
                return Ok(false);
            }
        }
    }
}

fn read_whole(stream: impl Read) -> Parsed<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut limited = stream.take(MAX_BUFFERED_BYTES as u64 + 1);
    limited.read_to_end(&mut bytes).map_err(unreadable)?;
    if bytes.len() > MAX_BUFFERED_BYTES {
        return Err(format!(
            "pipes and text that is not UTF-8 are limited to {} GiB; \
             save the data as a UTF-8 or .npy file",
            MAX_BUFFERED_BYTES >> 30
        ));
    }
    Ok(bytes)
}

pub(crate) fn unreadable(cause: std::io::Error) -> String {
    match cause.kind() {
        std::io::ErrorKind::UnexpectedEof => "the file ends early; it may be truncated".into(),
        _ => format!("cannot be read: {cause}"),
    }
}

pub(crate) fn damaged_archive(cause: zip::result::ZipError) -> String {
    format!("the archive is truncated or damaged ({cause})")
}

/// How to open a member of a zip archive. Each member is described twice, and some programs let
/// the two descriptions differ, in their times for instance. The checksum still guards the data.
pub(crate) fn leniently() -> zip::read::ZipReadOptions<'static> {
    zip::read::ZipReadOptions::new().enforce_header_consistency(false)
}
