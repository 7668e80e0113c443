//! Tells formats apart by their contents, since extensions are often wrong or absent.

use std::path::Path;

use crate::encoding::utf_16;
use crate::error::{Error, Parsed, Result};
use crate::input::Input;

/// The format of a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FileKind {
    /// Delimited text, or ARFF.
    Text,
    /// One NumPy array.
    Npy,
    /// A zip archive of NumPy arrays.
    Npz,
    /// An Excel workbook.
    Xlsx,
    /// Any other zip archive.
    Zip,
    /// A workbook of Excel 97 to 2003.
    Xls,
    /// An OpenDocument workbook.
    Ods,
    /// An Apache Parquet table.
    Parquet,
}

/// Formats that people try, by their first bytes, with what to do instead.
const UNREAD: &[(&[u8], &str)] = &[
    (b"\x1F\x8B", "gzip-compressed; unpack it first"),
    (b"\x89HDF", "an HDF5 file; export it as CSV or .npy"),
    (b"ARROW1", "a Feather file; save it as Parquet"),
    (b"MATLAB 5.0 MAT", MATLAB),
    (b"MATLAB 7.3 MAT", MATLAB),
    (b"%PDF-", "a PDF document; export the table as CSV"),
    (b"<?xml", "an XML document; save it as .xlsx or CSV"),
    (b"<html", "a web page; save its table as .xlsx or CSV"),
    (b"<!DOCTYPE", "a web page; save its table as .xlsx or CSV"),
    (b"\xFF\xFE\0\0", "UTF-32 text; save it as UTF-8"),
];
const MATLAB: &str = "a MATLAB file; export it as CSV or .npy. \
    If it is an EEGLAB recording, read it with MNE in Python and call varmix.mne.fit_ica(raw)";

impl FileKind {
    /// Looks at the start of the file at `path`. Formats that no reader takes are refused by name.
    pub fn of(path: &Path) -> Result<Self> {
        let kind = Self::of_input(&Input::open(path)?, false);
        kind.map_err(|message| Error::content(path, message))
    }

    /// Whether such a file has columns with names, rather than arrays or other files.
    pub fn is_table(self) -> bool {
        !matches!(self, Self::Npy | Self::Npz | Self::Zip)
    }

    /// With `has_encoding`, the user has said that it is text, whatever it looks like.
    pub(crate) fn of_input(input: &Input, has_encoding: bool) -> Parsed<Self> {
        let start = input.start()?;
        if let Some(format) = recording(&start) {
            return Err(format!(
                "this is {format} recording, not a table; in Python, read it with \
                 raw = mne.io.read_raw(path, preload=True) and call varmix.mne.fit_ica(raw)"
            ));
        }
        if let Some((_, what)) = UNREAD.iter().find(|(magic, _)| start.starts_with(magic)) {
            return Err(format!("this is {what}"));
        }
        let controls = start.iter().filter(|&&byte| byte < 8).count();
        match start[..] {
            [] => Err("the file is empty".into()),
            [0x93, b'N', b'U', b'M', b'P', b'Y', ..] => Ok(Self::Npy),
            [0xD0, 0xCF, 0x11, 0xE0, ..] => Ok(Self::Xls),
            [b'P', b'A', b'R', b'1', ..] if controls > 0 => Ok(Self::Parquet),
            [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => {
                let archive = input.zip()?;
                let has = |end: &[u8]| archive.file_names_raw().any(|name| name.ends_with(end));
                let kinds = [
                    (has(b"workbook.xml"), Self::Xlsx),
                    (has(b"content.xml") && has(b"mimetype"), Self::Ods),
                    (has(b".npy"), Self::Npz),
                ];
                let found = kinds.into_iter().find(|&(found, _)| found);
                Ok(found.map_or(Self::Zip, |(_, kind)| kind))
            }
            _ if has_encoding || utf_16(&start).is_some() || 50 * controls <= start.len() => {
                Ok(Self::Text)
            }
            _ => Err(
                "this is binary data; the formats read are delimited text, ARFF, .xlsx, \
                      .xls, .ods, Parquet, .npy and .npz. If it is text, name its --encoding"
                    .into(),
            ),
        }
    }
}

/// The format of an EEG or MEG recording that starts with these bytes, with its article.
fn recording(start: &[u8]) -> Option<&'static str> {
    // EDF opens with a zero and blanks, as a table may. Its date and time, dd.mm.yyhh.mm.ss, tell.
    let has_date = || [170, 173, 178, 181].map(|at| start.get(at)) == [Some(&b'.'); 4];
    let text = start.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(start);
    let first_line = String::from_utf8_lossy(text.split(|&byte| byte == b'\n').next()?);
    let words = first_line.replace(' ', "");
    if start.starts_with(b"0       ") && has_date() && first_line.len() >= 256 {
        Some("an EDF")
    } else if start.starts_with(b"\xFFBIOSEMI") {
        Some("a BDF")
    } else if start.starts_with(b"GDF 1.") || start.starts_with(b"GDF 2.") {
        Some("a GDF")
    } else if start.starts_with(b"\0\0\0\x64\0\0\0\x1F") {
        Some("a FIF")
    } else if words.starts_with("BrainVision") && words.contains("File") {
        Some("part of a BrainVision")
    } else {
        None
    }
}
