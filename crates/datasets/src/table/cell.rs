//! What one cell holds.

use super::options::Decimal;

/// What statistics packages and spreadsheets write for no value, in any letter case.
const NO_VALUE: &[&str] = &["na", "n/a", "#n/a", "<na>", "null", "none", "."];
/// Marks between groups of three digits, besides the point or comma that is not the decimal mark.
const GROUP_MARKS: &[char] = &[' ', '\u{A0}', '\u{202F}', '\u{2009}', '\'', '’'];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Cell {
    Missing,
    /// Possibly infinite.
    Number(f64),
    Text,
}

/// Reads cells with one decimal mark and one set of codes for no value.
pub(super) struct CellReader<'a> {
    /// Either mark is taken while the file's is not yet known.
    decimal: Option<Decimal>,
    codes: &'a [String],
    numeric_codes: Vec<f64>,
}

impl<'a> CellReader<'a> {
    pub(super) fn new(decimal: Option<Decimal>, codes: &'a [String]) -> Self {
        let numeric_codes = numeric_codes(codes);
        Self {
            decimal,
            codes,
            numeric_codes,
        }
    }

    /// A number written with a decimal comma, which would be text in the files that are written.
    pub(super) fn with_decimal_comma(&self, text: &str) -> Option<f64> {
        let applies = self.decimal == Some(Decimal::Comma) && text.contains(',');
        applies.then(|| number(text, Decimal::Comma))?
    }

    pub(super) fn read(&self, text: &str) -> Cell {
        if text.is_empty() || self.codes.iter().any(|code| code.trim() == text) {
            return Cell::Missing;
        }
        let number = match self.decimal {
            Some(decimal) => number(text, decimal),
            None => any_number(text),
        };
        match number {
            Some(value) if value.is_nan() || self.numeric_codes.contains(&value) => Cell::Missing,
            Some(value) => Cell::Number(value),
            None if NO_VALUE.iter().any(|word| word.eq_ignore_ascii_case(text)) => Cell::Missing,
            None => Cell::Text,
        }
    }
}

/// The codes for no value that are numbers, so that `-99` also finds `-99.0`.
pub(super) fn numeric_codes(codes: &[String]) -> Vec<f64> {
    codes
        .iter()
        .filter_map(|code| any_number(code.trim()))
        .collect()
}

pub(super) fn any_number(text: &str) -> Option<f64> {
    number(text, Decimal::Point).or_else(|| number(text, Decimal::Comma))
}

/// Parses a number that may have grouped thousands, a typographic minus or Fortran's exponent.
pub(super) fn number(text: &str, decimal: Decimal) -> Option<f64> {
    let (mark, other) = match decimal {
        Decimal::Point => ('.', ','),
        Decimal::Comma => (',', '.'),
    };
    if (decimal == Decimal::Point || !text.contains('.'))
        && let Ok(value) = text.parse()
    {
        return Some(value);
    }
    let unsigned = text.strip_prefix(['-', '+', '−']).unwrap_or(text);
    if !unsigned.starts_with(|c: char| c.is_ascii_digit() || c == mark) {
        return None;
    }
    let is_group_mark = |c: char| c == other || GROUP_MARKS.contains(&c);
    let whole_end = unsigned.find(|c: char| !c.is_ascii_digit() && !is_group_mark(c));
    let (whole, rest) = unsigned.split_at(whole_end.unwrap_or(unsigned.len()));
    if whole.contains(is_group_mark) {
        let mut groups = whole.split(is_group_mark);
        let first = groups.next()?;
        if first.len() > 3 || first.starts_with('0') || groups.any(|group| group.len() != 3) {
            return None;
        }
    }
    let mut plain = String::with_capacity(text.len());
    plain.extend(text.starts_with(['-', '−']).then_some('-'));
    plain.extend(whole.chars().filter(char::is_ascii_digit));
    for c in rest.chars() {
        plain.push(match c {
            _ if c == mark => '.',
            _ if c == other => return None,
            'D' | 'd' if rest.starts_with(mark) => 'e',
            '−' => '-',
            _ => c,
        });
    }
    plain.parse().ok()
}

/// Whether text is a measurement with something attached, such as `<0`, `(1.5)` or `2.5 kg`,
/// rather than a name.
pub(super) fn resembles_number(text: &str) -> bool {
    let after_symbols = text.trim_start_matches(|c: char| !c.is_alphanumeric());
    let core = after_symbols.trim_end_matches(|c: char| !c.is_ascii_digit());
    let is_measured = core.contains(['.', ','])
        || text.starts_with(['<', '>', '≤', '≥', '$', '€', '£'])
        || text.ends_with(['%', '€']);
    is_measured && after_symbols.len() - core.len() <= 8 && any_number(core).is_some()
}
