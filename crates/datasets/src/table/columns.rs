//! Sorts the columns of a text file or sheet into numbers and text.

use super::body::for_each_row;
use super::cell::{Cell, CellReader, resembles_number};
use super::layout::Layout;
use super::rows::Rows;
use super::{Reason, Table, TextColumn, unique_names};
use crate::error::{Parsed, quoted};
use crate::{Labels, Matrix, limits};

/// The name given to a first column that has none.
pub(super) const ROW_NAMES: &str = "row_name";

/// What one column was found to hold.
#[derive(Clone, Default)]
struct Census {
    numbers: usize,
    words: usize,
    /// Words such as `<0` and `2.5 kg`.
    near_numbers: usize,
    first_word: Option<(usize, String)>,
    words_differ: bool,
    /// Whether any cell has anything in it, be it only `NA`.
    written: bool,
}

impl Census {
    fn add_word(&mut self, line: usize, word: &str) {
        self.words += 1;
        self.near_numbers += usize::from(resembles_number(word));
        let (_, first) = self
            .first_word
            .get_or_insert_with(|| (line, word.to_owned()));
        self.words_differ |= first != word;
    }

    /// Refuses a column that is meant to be numbers but has other cells, naming the first.
    fn check(&self, name: &str, unit: &str, layout: &Layout) -> Parsed<()> {
        let one_code = self.numbers > 1 && !self.words_differ;
        let meant_as_numbers =
            one_code || 2 * (self.numbers + self.near_numbers) >= self.numbers + self.words;
        let Some((line, word)) = self.first_word.as_ref().filter(|_| meant_as_numbers) else {
            return Ok(());
        };
        let others = match self.words - 1 {
            0 => String::new(),
            more => format!(" (nor are {more} more in this column)"),
        };
        let remedy = if word == name {
            "remove the repeated header"
        } else if layout.header.is_none() && *line == layout.first_line && self.near_numbers == 0 {
            "pass --header true if this row holds the names, or name the cell with --missing if it stands for no value"
        } else if self.numbers == 0 && self.words_differ {
            "write plain numbers with one decimal mark, or leave the column out with --ignore"
        } else {
            "correct it, name it with --missing if it stands for no value, or leave the column out with --ignore"
        };
        let (name, word) = (quoted(name), quoted(word));
        Err(format!(
            "{unit} {line}, column {name}: {word} is not a number{others}; {remedy}"
        ))
    }
}

/// Reads the data. Numbers take one pass, and text columns, once they are known, a second.
pub(super) fn read(
    rows: &dyn Rows,
    layout: &Layout,
    cells: &CellReader<'_>,
    as_text: &dyn Fn(&str) -> bool,
) -> Parsed<Table> {
    let mut census = vec![Census::default(); layout.width];
    let (mut values, mut lines) = (Vec::new(), Vec::new());
    let skipped = for_each_row(rows, layout, &mut |row| {
        limits::check_shape(lines.len() + 1, 1)?;
        limits::reserve(&mut values, layout.width)?;
        lines.push(row.line);
        values.extend(census.iter_mut().enumerate().map(|(column, census)| {
            let text = row.cell(column);
            census.written |= !text.is_empty();
            match cells.read(text) {
                Cell::Number(value) => {
                    census.numbers += 1;
                    return value;
                }
                Cell::Text => census.add_word(row.line, text),
                Cell::Missing => {}
            }
            f64::NAN
        }));
        Ok(())
    })?;
    if lines.is_empty() {
        return Err("there are no rows of data".into());
    }

    // Unnamed, empty columns at the edges come from margins and trailing separators.
    let given = |column: usize| layout.header.as_ref().map_or("", |names| &names[column]);
    let is_used = |&column: &usize| census[column].written || !given(column).is_empty();
    let first = (0..layout.width).find(is_used).unwrap_or(0);
    let end = (0..layout.width).rfind(is_used).map_or(0, |last| last + 1);
    let has_row_names = layout.header.is_some() && ["", "Unnamed: 0"].contains(&given(first));
    let wanted: Vec<_> = (first..end)
        .map(|column| match given(column) {
            "" if has_row_names && column == first => ROW_NAMES.to_owned(),
            "" => super::default_name(column - first),
            name => name.split_whitespace().collect::<Vec<_>>().join(" "),
        })
        .collect();
    let order = unique_names(&wanted, &|_| false);

    let (mut numeric, mut names, mut text) = (Vec::new(), Vec::new(), Vec::new());
    for (column, name) in (first..end).zip(&order) {
        let reason = if has_row_names && column == first {
            Reason::RowNames
        } else if as_text(name) {
            Reason::Asked
        } else if census[column].words > 0 {
            census[column].check(name, rows.unit(), layout)?;
            Reason::Text
        } else {
            numeric.push(column);
            names.push(name.clone());
            continue;
        };
        text.push((
            column,
            TextColumn {
                name: name.clone(),
                reason,
                cells: Labels::default(),
            },
        ));
    }
    if !text.is_empty() {
        for_each_row(rows, layout, &mut |row| {
            for (column, kept) in &mut text {
                let cell = row.cell(*column);
                match cells
                    .with_decimal_comma(cell)
                    .filter(|_| census[*column].words == 0)
                {
                    Some(value) => kept.cells.push_number(value),
                    None => kept.cells.push(cell),
                }
            }
            Ok(())
        })?;
    }
    if text
        .iter()
        .any(|(_, column)| column.cells.len() != lines.len())
    {
        return Err("the file changed while it was being read".into());
    }

    let (notes, mut warnings) = skipped.describe(layout, rows.unit());
    for (wanted, name) in wanted
        .iter()
        .zip(&order)
        .filter(|(wanted, name)| wanted != name)
    {
        warnings.push(format!(
            "another column is named {}, so a later one is called {}",
            quoted(wanted),
            quoted(name)
        ));
    }
    Ok(Table {
        numbers: Matrix::new((lines.len(), layout.width), values).select(&numeric),
        names,
        text: text.into_iter().map(|(_, column)| column).collect(),
        order,
        has_header: layout.header.is_some(),
        notes,
        warnings,
        places: Some((rows.unit(), lines)),
    })
}
