//! A column of text.

use std::collections::HashMap;

/// One piece of text for each row, stored without an allocation for each.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Labels {
    text: String,
    ends: Vec<usize>,
}

/// Rows grouped by their label.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Groups {
    /// The distinct labels, in order of first appearance.
    pub names: Vec<String>,
    /// For each row, the index of its label in `names`.
    pub of_row: Vec<usize>,
}

impl Labels {
    /// The number of rows.
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    /// The text of `row`. Panics past the last row.
    pub fn get(&self, row: usize) -> &str {
        let start = row.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.text[start..self.ends[row]]
    }

    /// The text of each row.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &str> + DoubleEndedIterator + Clone {
        (0..self.len()).map(|row| self.get(row))
    }

    /// Adds a row.
    pub fn push(&mut self, label: &str) {
        self.text.push_str(label);
        self.ends.push(self.text.len());
    }

    /// Groups the rows that have the same label.
    pub fn groups(&self) -> Groups {
        let mut names = Vec::new();
        let mut known = HashMap::new();
        let group = |label| {
            *known.entry(label).or_insert_with(|| {
                names.push(str::to_owned(label));
                names.len() - 1
            })
        };
        let of_row = self.iter().map(group).collect();
        Groups { names, of_row }
    }

    /// Adds a row that holds a number, or nothing for NaN.
    pub(crate) fn push_number(&mut self, value: f64) {
        use std::fmt::Write;
        let written = match value.abs() {
            size if size.is_nan() => Ok(()),
            0.0 | 1e-5..1e16 => write!(self.text, "{value}"),
            _ => write!(self.text, "{value:e}"),
        };
        written.expect("writing to a string cannot fail");
        self.ends.push(self.text.len());
    }

    pub(crate) fn clear(&mut self) {
        self.text.clear();
        self.ends.clear();
    }

    pub(crate) fn bytes(&self) -> usize {
        self.text.len() + size_of_val(&self.ends[..])
    }
}

impl<S: AsRef<str>> FromIterator<S> for Labels {
    fn from_iter<I: IntoIterator<Item = S>>(labels: I) -> Self {
        let mut all = Self::default();
        labels
            .into_iter()
            .for_each(|label| all.push(label.as_ref()));
        all
    }
}
