//! The header, the width and the first line of a file's table.

use super::cell::any_number;
use super::options::{ReadOptions, Separator};
use super::rows::Row;
use super::top::Top;
use crate::error::Parsed;

/// Where the table is in a file.
pub(super) struct Layout {
    /// One name for each column, some perhaps empty.
    pub(super) header: Option<Vec<String>>,
    /// The data starts on this line.
    pub(super) first_line: usize,
    pub(super) width: usize,
    /// Rows may end after this many cells, since the rest only follow a trailing separator.
    pub(super) least_width: usize,
    /// Lines above the data that are neither blank nor the header.
    pub(super) passed_over: usize,
    pub(super) warnings: Vec<String>,
}

impl Layout {
    /// `separator` is `None` for a sheet.
    pub(super) fn find(
        sample: &[Row],
        separator: Option<Separator>,
        options: &ReadOptions,
    ) -> Parsed<Self> {
        let top = Top::new(sample, options);
        let unit = if separator.is_some() { "line" } else { "row" };
        let (named, first) = top.find(options.header);
        let Some(first_row) = top.rows.get(first) else {
            return Err("there are no rows of data".into());
        };
        let above = &sample[..sample.partition_point(|row| row.line < first_row.line)];
        let mut header: Option<Vec<String>> =
            named.map(|i| top.rows[i].cells.iter().map(str::to_owned).collect());
        let mut least_width = top.least_width();
        if let Some(names) = header.as_mut().filter(|names| names.len() < least_width) {
            if names.len() + 1 == least_width && top.starts_with_row_names(first) {
                names.insert(0, String::new());
            } else if names.len() == 1
                || separator == Some(Separator::Blank) && names.len() + 1 != least_width
            {
                header = None;
            } else {
                return Err(mismatch(top.rows[named.unwrap_or(0)], first_row));
            }
        }
        if let Some(last) = above
            .last()
            .filter(|_| header.is_none() && options.header != Some(false))
        {
            if last.is_comment(top.width) {
                header = commented_header(last, top.width, separator);
            } else if last.filled().count() > 1 && separator != Some(Separator::Blank) {
                return Err(mismatch(last, first_row));
            }
        }
        if let Some(names) = &mut header {
            names.resize(top.width, String::new());
            least_width = least_width.max(
                names
                    .iter()
                    .rposition(|name| !name.is_empty())
                    .map_or(0, |last| last + 1),
            );
        }
        Ok(Self {
            passed_over: above.len() - usize::from(header.is_some()),
            header,
            first_line: first_row.line,
            width: top.width,
            least_width,
            warnings: top.doubts(named, first, options.header.is_some(), unit),
        })
    }
}

/// The names in a comment such as `# x y z`, which is how `numpy.savetxt` writes a header.
fn commented_header(
    comment: &Row,
    width: usize,
    separator: Option<Separator>,
) -> Option<Vec<String>> {
    let mut names: Vec<_> = comment.cells.iter().map(str::to_owned).collect();
    names[0] = names[0].trim_start_matches(['#', ' ']).to_owned();
    if names[0].is_empty() && separator == Some(Separator::Blank) {
        names.remove(0);
    }
    let is_name =
        |name: &String| !name.is_empty() && !name.contains(':') && any_number(name).is_none();
    let corner = usize::from(names.len() > 1 && names[0].is_empty());
    (names.len() == width && names[corner..].iter().all(is_name)).then_some(names)
}

fn mismatch(header: &Row, data: &Row) -> String {
    format!(
        "line {} has {} names, but line {} has {} cells; give each column one name, \
         quote cells that contain the separator, or pass --skip {} if it is a title",
        header.line,
        header.filled_width(),
        data.line,
        data.width(),
        header.line
    )
}
