//! Tells formats apart by their contents, since extensions are often wrong or absent.

use std::fs::File;
use std::io::{BufRead, BufReader, Cursor, Read, Seek};
use std::path::Path;

use crate::encoding::{decode_text, utf_16};
use crate::error::{Error, Parsed, Result};
use crate::limits::MAX_BUFFERED_BYTES;

/// The format of a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FileKind {
    /// Delimited text.
    Text,
    /// One NumPy array.
    Npy,
    /// A zip archive of NumPy arrays.
    Npz,
    /// An Excel workbook.
    Xlsx,
    /// Any other zip archive.
    Zip,
}

/// Formats that people try, by their first bytes, with what to do instead.
const UNREAD: &[(&[u8], &str)] = &[
    (b"\x1F\x8B", "gzip-compressed; unpack it first"),
    (
        b"\xD0\xCF\x11\xE0",
        "an old (.xls) or encrypted workbook; save it as plain .xlsx or CSV",
    ),
    (b"PAR1\x15", "a Parquet file; export it as CSV or .npy"),
    (b"\x89HDF", "an HDF5 file; export it as CSV or .npy"),
    (b"MATLAB 5.0 MAT", "a MATLAB file; export it as CSV or .npy"),
    (b"MATLAB 7.3 MAT", "a MATLAB file; export it as CSV or .npy"),
    (b"%PDF-", "a PDF document; export the table as CSV"),
    (b"\xFF\xFE\0\0", "UTF-32 text; save it as UTF-8"),
];

impl FileKind {
    /// Looks at the start of the file at `path`. Formats that no reader takes are refused by name.
    pub fn of(path: &Path) -> Result<Self> {
        let kind = Input::open(path)?.kind();
        kind.map_err(|message| Error::content(path, message))
    }
}

/// Bytes that can be read in any order.
pub(crate) trait Stream: BufRead + Seek {}
impl<T: BufRead + Seek> Stream for T {}

/// A file that can be read more than once.
pub(crate) enum Input {
    Disk(File),
    /// The contents of a pipe, or text after decoding.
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
                let mut stream = BufReader::with_capacity(1 << 16, file);
                stream.rewind().map_err(unreadable)?;
                Ok(Box::new(stream))
            }
            Self::Memory(bytes) => Ok(Box::new(Cursor::new(bytes))),
        }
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

    pub(crate) fn kind(&self) -> Parsed<FileKind> {
        let mut stream = self.stream()?;
        let start = stream.fill_buf().map_err(unreadable)?;
        if start.is_empty() {
            return Err("the file is empty".into());
        }
        if start.starts_with(b"\x93NUMPY") {
            return Ok(FileKind::Npy);
        }
        if start.starts_with(b"PK\x03\x04") || start.starts_with(b"PK\x05\x06") {
            let archive = self.zip()?;
            let has = |end: &[u8]| archive.file_names_raw().any(|name| name.ends_with(end));
            return Ok(match (has(b"workbook.xml"), has(b".npy")) {
                (true, _) => FileKind::Xlsx,
                (_, true) => FileKind::Npz,
                _ => FileKind::Zip,
            });
        }
        if let Some((_, what)) = UNREAD.iter().find(|(magic, _)| start.starts_with(magic)) {
            return Err(format!("this is {what}"));
        }
        let start = &start[..start.len().min(1024)];
        let controls = start.iter().filter(|&&byte| byte < 8).count();
        if utf_16(start).is_none() && 50 * controls > start.len() {
            return Err("this is binary data; the formats read are delimited text, \
                        .xlsx, .npy and .npz"
                .into());
        }
        Ok(FileKind::Text)
    }

    /// The same text with one byte for each ASCII character, so that it can be split bytewise.
    pub(crate) fn into_narrow_text(self) -> Parsed<Self> {
        if utf_16(self.stream()?.fill_buf().map_err(unreadable)?).is_none() {
            return Ok(self);
        }
        let bytes = read_whole(self.stream()?)?;
        Ok(Self::Memory(decode_text(&bytes).into_owned().into_bytes()))
    }
}

fn read_whole(stream: impl Read) -> Parsed<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut limited = stream.take(MAX_BUFFERED_BYTES as u64 + 1);
    limited.read_to_end(&mut bytes).map_err(unreadable)?;
    if bytes.len() > MAX_BUFFERED_BYTES {
        return Err(format!(
            "pipes and UTF-16 text are limited to {} GiB; save the data as a UTF-8 or .npy file",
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
