//! How to read a table where the file alone does not say.

use serde::{Deserialize, Serialize};

/// Settings for [`read_table`](crate::read_table). The defaults work everything out from the file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct ReadOptions {
    /// Codes that stand for no value, such as `-99` or `<0`, besides empty cells, `NA` and `NaN`.
    /// `answer=99` is a code for the column `answer` alone.
    #[serde(deserialize_with = "codes")]
    pub missing: Vec<String>,
    /// Whether the file has one observation in each column rather than each row.
    pub transpose: bool,
    /// Whether the first row holds the columns' names.
    pub header: Option<bool>,
    /// What separates the cells of a text file.
    pub separator: Option<Separator>,
    /// The decimal mark.
    pub decimal: Option<Decimal>,
    /// Lines, or rows of a sheet, to pass over at the top.
    pub skip: usize,
    /// The sheet of a workbook.
    pub sheet: Option<String>,
    /// The array of an `.npz` file.
    pub array: Option<String>,
    /// The encoding of a text file, such as `windows-1250`.
    pub encoding: Option<String>,
    /// Whether to keep rows that are empty, start with `#` or look like a summary.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub keep_rows: bool,
}

/// What separates cells.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Separator {
    /// `,`
    Comma,
    /// `;`
    Semicolon,
    /// One tab.
    Tab,
    /// `|`
    Pipe,
    /// Any run of spaces and tabs.
    Blank,
}

impl Separator {
    pub(super) fn byte(self) -> u8 {
        match self {
            Self::Comma => b',',
            Self::Semicolon => b';',
            Self::Tab => b'\t',
            Self::Pipe => b'|',
            Self::Blank => b' ',
        }
    }

    pub(super) fn plural(self) -> &'static str {
        match self {
            Self::Comma => "commas",
            Self::Semicolon => "semicolons",
            Self::Tab => "tabs",
            Self::Pipe => "pipes",
            Self::Blank => "blanks",
        }
    }
}

/// The mark between a number's whole part and its fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Decimal {
    /// `1,234.5`
    Point,
    /// `1.234,5`
    Comma,
}

/// Takes `[-99, "<0"]` as well as `["-99", "<0"]`.
fn codes<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "expected a number or text")]
    enum Code {
        Number(f64),
        Text(String),
    }
    let text = |code| match code {
        Code::Number(number) => number.to_string(),
        Code::Text(text) => text,
    };
    Ok(Vec::<Code>::deserialize(deserializer)?
        .into_iter()
        .map(text)
        .collect())
}
