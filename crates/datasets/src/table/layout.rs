//! Finds the header and the first row of data under any titles, comments and units.

use std::collections::HashSet;

use super::cell::{Cell, CellReader, any_number, resembles_number};
use super::options::{ReadOptions, Separator};
use super::rows::{Row, usual_width};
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
    pub(super) warning: Option<String>,
}

/// The top of a file, and which of its columns hold mostly numbers.
struct Top<'a> {
    rows: Vec<&'a Row>,
    width: usize,
    numeric: Vec<usize>,
    cells: CellReader<'a>,
}

/// What a row has in the numeric columns.
struct Tally {
    numbers: Vec<f64>,
    words: usize,
}

impl<'a> Top<'a> {
    fn new(sample: &'a [Row], options: &'a ReadOptions) -> Self {
        let width = usual_width(sample);
        let rows: Vec<_> = sample.iter().filter(|row| !row.is_comment(width)).collect();
        let cells = CellReader::new(None, &options.missing);
        let usual: Vec<_> = rows.iter().filter(|row| row.width() == width).collect();
        let is_numeric = |&column: &usize| {
            let (mut numbers, mut words) = (0, 0);
            for text in usual.iter().map(|row| row.cell(column)) {
                match cells.read(text) {
                    Cell::Missing => {}
                    Cell::Text if !resembles_number(text) => words += 1,
                    _ => numbers += 1,
                }
            }
            numbers > 0 && numbers >= words
        };
        let numeric = (0..width).filter(is_numeric).collect();
        Self {
            rows,
            width,
            numeric,
            cells,
        }
    }

    fn tally(&self, row: &Row) -> Tally {
        let mut tally = Tally {
            numbers: Vec::new(),
            words: 0,
        };
        // R leaves the name of its column of row names out, which shifts the header.
        let shift = usize::from(row.width() + 1 == self.width);
        for column in self
            .numeric
            .iter()
            .filter_map(|column| column.checked_sub(shift))
        {
            let text = row.cell(column);
            match self.cells.read(text) {
                Cell::Number(value) => tally.numbers.push(value),
                Cell::Text if !resembles_number(text) => tally.words += 1,
                _ => {}
            }
        }
        tally
    }

    fn is_surely_data(&self, row: &Row) -> bool {
        row.width() == self.width && 2 * self.tally(row).numbers.len() > self.numeric.len()
    }

    /// Whether the row has words over the columns of numbers.
    fn is_names(&self, row: &Row) -> bool {
        let Tally { numbers, words } = self.tally(row);
        let is_title =
            row.filled().count() == 1 && !row.cell(0).is_empty() && row.width() + 1 != self.width;
        let fits = row.filled_width() <= self.width && row.width() + 1 >= self.least_width();
        fits && (self.width == 1 || !is_title)
            && words > 0
            && 2 * (words + numbers.len() + 1) > self.numeric.len()
            && (words > numbers.len() || numbers.iter().all(|value| value.fract() == 0.0))
    }

    fn is_title(&self, row: &Row) -> bool {
        let has_words = row
            .filled()
            .any(|cell| self.cells.read(cell) == Cell::Text && !resembles_number(cell));
        has_words && (row.width() != self.width || row.filled().count() == 1)
    }

    fn least_width(&self) -> usize {
        let usual = self.rows.iter().filter(|row| row.width() == self.width);
        usual.map(|row| row.filled_width()).max().unwrap_or(0)
    }

    /// Whether a row of numbers names the columns: pandas' 0, 1, 2, or years, or wavelengths.
    fn is_numbered_header(&self, index: usize) -> bool {
        let row = self.rows[index];
        let Tally { numbers, words } = self.tally(row);
        let below: Vec<_> = self.rows[index + 1..]
            .iter()
            .map(|row| self.tally(row).numbers)
            .collect();
        let no_corner = row.cell(0).is_empty()
            && self.rows[index + 1..]
                .iter()
                .all(|row| !row.cell(0).is_empty());
        let complete = numbers.len() + words + usize::from(no_corner) >= self.numeric.len();
        if numbers.len() < 2 || below.len() < 2 || !complete {
            return false;
        }
        let steps: Vec<_> = numbers.windows(2).map(|pair| pair[1] - pair[0]).collect();
        let even = steps.iter().all(|step| (step / steps[0] - 1.0).abs() < 0.2);
        let rising = steps.iter().all(|&step| step > 0.0);
        let is_whole = |values: &[f64]| values.iter().all(|value| value.fract() == 0.0);
        let is_short = numbers.iter().all(|value| value.abs() < 1e9);
        let alone_whole = is_short
            && is_whole(&numbers)
            && below.iter().all(|row| row.is_empty() || !is_whole(row));
        let counts =
            (numbers[0] == 0.0 || numbers[0] == 1.0) && steps.iter().all(|&step| step == 1.0);
        let is_outside = |&column: &usize| {
            let Some(name) = any_number(row.cell(column)) else {
                return true;
            };
            let values = || {
                self.rows[index + 1..]
                    .iter()
                    .filter_map(|row| any_number(row.cell(column)))
            };
            values().all(|value| value < name) || values().all(|value| value > name)
        };
        let outside = numbers.len() > 2 && below.len() > 3 && self.numeric.iter().all(is_outside);
        (counts && (alone_whole || no_corner))
            || (rising && alone_whole && (no_corner || words > 0))
            || (outside && ((even && below.len() > 10) || (rising && alone_whole)))
    }

    /// Whether the first column can be the row names that R writes without a header cell.
    fn starts_with_row_names(&self, first: usize) -> bool {
        let names = || self.rows[first..].iter().map(|row| row.cell(0));
        let distinct = names().collect::<HashSet<_>>().len() == names().len();
        distinct && names().all(|name| any_number(name).is_none_or(|value| value.fract() == 0.0))
    }

    /// The index of the header, if it is a row of its own, and of the first row of data.
    fn find(&self, header: Option<bool>) -> (Option<usize>, usize) {
        let data = self.rows.iter().position(|row| self.is_surely_data(row));
        let above = &self.rows[..data.unwrap_or(self.rows.len().min(1))];
        let titles = above.iter().take_while(|row| self.is_title(row)).count();
        if header == Some(false) {
            return (None, titles);
        }
        // Under a row of words alone, a row with any number is data that has a bad cell.
        let only_words = |row: &&Row| self.is_names(row) && self.tally(row).numbers.is_empty();
        let last = above.iter().rposition(only_words);
        if let Some(last) = last.or_else(|| above.iter().position(|row| self.is_names(row))) {
            // Of group names, column names and units, the column names vary most. Units come after
            // them, and a title that happens to be as wide comes before.
            let adjoins = |&i: &usize| {
                self.is_names(above[i]) && above[i].line + last - i == above[last].line
            };
            let run = (0..=last).rev().take_while(adjoins);
            let variety = |&i: &usize| {
                (
                    above[i].width() == self.width,
                    above[i].filled().collect::<HashSet<_>>().len(),
                )
            };
            let best = run.max_by_key(variety).unwrap_or(last);
            if header.is_none()
                || self.rows.get(last + 1).is_none()
                || !self.is_numbered_header(last + 1)
            {
                return (Some(best), last + 1);
            }
            return (Some(last + 1), last + 2);
        }
        match titles < self.rows.len() && (header.is_some() || self.numeric.is_empty()) {
            true => (Some(titles), titles + 1),
            false => (None, titles),
        }
    }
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
        let (mut named, mut first) = top.find(options.header);
        let mut warning = None;
        let undecided = named.is_none() && options.header.is_none();
        if undecided && first < top.rows.len() && top.is_numbered_header(first) {
            warning = Some(format!(
                "the numbers on {unit} {} were taken for column names; if they are data, pass --header false",
                top.rows[first].line
            ));
            (named, first) = (Some(first), first + 1);
        }
        if let Some(units) = named.map(|header| header + 1).filter(|&next| next < first) {
            warning = Some(format!(
                "{unit} {} has words where numbers belong, so it was taken for units and skipped; \
                 if they stand for no value, name them with --missing",
                top.rows[units].line
            ));
        }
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
            warning,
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
