//! Works out a text file's separator and decimal mark.

use super::cell::{any_number, number};
use super::delimited::Delimited;
use super::options::{Decimal, ReadOptions, Separator};
use super::rows::{Row, Rows, usual_width};
use crate::error::{Parsed, quoted};
use crate::file_kind::Input;

/// How well one separator explains the top of a file.
struct Trial {
    separator: Separator,
    sample: Vec<Row>,
    width: usize,
    /// Characters in cells that are numbers, over the rows of the usual width.
    digits: usize,
}

impl Trial {
    fn new(file: &Delimited<'_>) -> Parsed<Self> {
        let sample = file.sample()?;
        let width = usual_width(&sample);
        let usual = sample.iter().filter(|row| row.width() == width);
        let numbers = usual
            .flat_map(Row::filled)
            .filter(|cell| any_number(cell).is_some());
        let digits = numbers.map(str::len).sum();
        Ok(Self {
            separator: file.separator,
            sample,
            width,
            digits,
        })
    }

    /// Whether rows such as `12,05` may be one column with decimal commas rather than two.
    fn may_be_one_column(&self) -> bool {
        let is_digits = |cell: &str| !cell.is_empty() && cell.bytes().all(|c| c.is_ascii_digit());
        let is_pair =
            |row: &Row| is_digits(row.cell(0).trim_start_matches('-')) && is_digits(row.cell(1));
        let Some(first) = self.sample.iter().position(|row| row.width() == 2) else {
            return false;
        };
        let (above, rows) = self.sample.split_at(first);
        let one_name = above.last().is_some_and(|row| !row.is_comment(0));
        let padded = |row: &Row| row.cell(1).len() > 1 && row.cell(1).starts_with('0');
        self.width == 2
            && rows.iter().all(|row| row.width() == 1 || is_pair(row))
            && (one_name || rows.iter().any(padded))
    }
}

/// The separator that leaves the most of the file as numbers in rows of one width.
pub(super) fn separator(input: &Input, options: &ReadOptions) -> Parsed<Separator> {
    use Separator::{Blank, Comma, Pipe, Semicolon, Tab};
    if let Some(separator) = options.separator {
        return Ok(separator);
    }
    let attempt = |separator| {
        Trial::new(&Delimited {
            input,
            separator,
            skip: options.skip,
        })
    };
    let attempts = [Tab, Semicolon, Pipe, Comma].map(attempt);
    let split = attempts.iter().flatten().filter(|trial| trial.width > 1);
    // `max_by_key` takes the last of equals; the rarer character is the likelier separator.
    let best = split.rev().max_by_key(|trial| trial.digits);
    let blank = attempt(Blank);
    let Some(best) = best else {
        // A separator that met an unclosed quote may have been the right one.
        if let Some(unclosed) = attempts.into_iter().find_map(Result::err) {
            return Err(unclosed);
        }
        return blank.map(|_| Blank);
    };
    let blank_is_better = |trial: &Trial| match best.separator {
        Comma => {
            trial.digits > best.digits
                && (trial.width > 1 || options.decimal == Some(Decimal::Comma))
        }
        _ => best.digits == 0 && trial.digits > 0,
    };
    if blank.as_ref().is_ok_and(blank_is_better) {
        return Ok(Blank);
    }
    if best.separator == Comma && options.decimal.is_none() && best.may_be_one_column() {
        return Err(
            "this could be two columns of whole numbers or one with decimal commas; \
                    pass --separator comma or --decimal comma"
                .into(),
        );
    }
    Ok(best.separator)
}

/// The decimal mark that most of the cells which can be read only one way call for.
pub(super) fn decimal(
    rows: &dyn Rows,
    from_line: usize,
    separator: Option<Separator>,
) -> Parsed<Decimal> {
    const ENOUGH_CELLS: usize = 2000;
    let (mut points, mut commas, mut doubtful) = (0, 0, None);
    rows.scan(&mut |row| {
        if row.line < from_line || row.is_comment(row.width()) {
            return Ok(true);
        }
        for cell in row.filled().filter(|cell| cell.contains(['.', ','])) {
            match (number(cell, Decimal::Point), number(cell, Decimal::Comma)) {
                (Some(_), None) => points += 1,
                (None, Some(_)) => commas += 1,
                (Some(_), Some(_)) if doubtful.is_none() && cell.contains(',') => {
                    doubtful = Some((row.line, quoted(cell)));
                }
                _ => {}
            }
        }
        Ok(points + commas < ENOUGH_CELLS)
    })?;
    match doubtful {
        _ if commas > points => Ok(Decimal::Comma),
        // Semicolons are what spreadsheets write where the comma is the decimal mark.
        Some(_) if points == 0 && separator == Some(Separator::Semicolon) => Ok(Decimal::Comma),
        Some((line, cell)) if points == 0 => Err(format!(
            "{} {line}: the comma in {cell} could mark decimals or thousands; \
             pass --decimal comma or --decimal point",
            rows.unit()
        )),
        _ => Ok(Decimal::Point),
    }
}
