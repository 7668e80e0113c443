//! The rows of data under the header.

use super::layout::Layout;
use super::rows::{Row, Rows};
use crate::error::{Parsed, quoted};

/// First cells that mark a last row as a summary of the others.
const TOTALS: &[&str] = &["total", "totals", "grand total", "sum", "average", "mean"];

/// What was left out on the way through the data.
#[derive(Default)]
pub(super) struct Skipped {
    blank: usize,
    comments: usize,
    /// The line of a last row of totals.
    totals: Option<usize>,
}

impl Skipped {
    /// Notes on what was routinely skipped, and warnings about what may have been data.
    pub(super) fn describe(&self, layout: &Layout, unit: &str) -> (Vec<String>, Vec<String>) {
        let mut notes = Vec::new();
        let counts = [
            (
                layout.passed_over,
                "title, comment or unit",
                " above the data",
            ),
            (self.comments, "comment", ""),
            (self.blank, "blank", ""),
        ];
        for (count, kind, place) in counts.into_iter().filter(|&(count, ..)| count > 0) {
            let plural = if count == 1 { "" } else { "s" };
            notes.push(format!("{count} {kind} {unit}{plural}{place} skipped"));
        }
        let mut warnings = layout.warnings.clone();
        warnings.extend(self.totals.map(|line| {
        format!("{unit} {line} looks like a summary of the rows above it and was left out; if it is data, rename it")
    }));
        (notes, warnings)
    }
}

/// Visits each row of data, after checking its width.
pub(super) fn for_each_row(
    rows: &dyn Rows,
    layout: &Layout,
    visit: &mut dyn FnMut(&Row) -> Parsed<()>,
) -> Parsed<Skipped> {
    let mut skipped = Skipped::default();
    let mut checked = |row: &Row| check_width(row, layout, rows.unit()).and_then(|()| visit(row));
    // A row that looks like totals waits here until it is known whether it is the last.
    let mut totals: Option<Row> = None;
    let mut after_other_label = false;
    rows.scan(&mut |row| {
        if row.is_blank() {
            skipped.blank += 1;
        } else if row.line < layout.first_line {
        } else if row.is_comment(layout.width) {
            skipped.comments += 1;
        } else {
            if let Some(ordinary) = totals.take() {
                after_other_label = true;
                checked(&ordinary)?;
            }
            let label = row.filled().next().unwrap_or("").trim_end_matches(':');
            match !after_other_label && TOTALS.iter().any(|word| word.eq_ignore_ascii_case(label)) {
                true => totals = Some(row.clone()),
                false => checked(row)?,
            }
        }
        Ok(true)
    })?;
    skipped.totals = totals.map(|row| row.line);
    Ok(skipped)
}

fn check_width(row: &Row, layout: &Layout, unit: &str) -> Parsed<()> {
    if row.width() >= layout.least_width && row.filled_width() <= layout.width {
        return Ok(());
    }
    let remedy = match row.width() < layout.width {
        true => "write an empty cell or NA for each gap, and start a note with #",
        false => "quote cells that contain the separator",
    };
    Err(format!(
        "{unit} {} (starting {}) has {} cells, but the table has {} columns; {remedy}",
        row.line,
        quoted(row.cell(0)),
        row.width(),
        layout.width
    ))
}
