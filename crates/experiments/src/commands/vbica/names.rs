//! Which column a user means by a name.

use datasets::{Labels, Table};
use vbica::Model;

use super::words::named;
use crate::{Error, Result};

/// The model's names for its columns, or `column_0`, `column_1`, ….
pub(crate) fn column_names(model: &Model) -> Vec<String> {
    match model.column_names() {
        Some(names) => names.to_vec(),
        None => (0..model.columns())
            .map(|n| format!("column_{n}"))
            .collect(),
    }
}

/// The position of a column that its file did not name.
pub(crate) fn unnamed_position(name: &str) -> Option<usize> {
    name.strip_prefix("column_")?.parse().ok()
}

/// Whether the user's `name` matches a column in any letter case, or is the index of an unnamed one.
pub(crate) fn could_mean(name: &str, column: &str) -> bool {
    plain(name) == plain(column) || column.strip_prefix("column_") == Some(name.trim())
}

/// A name with single spaces between its words.
pub(crate) fn respaced(name: &str) -> String {
    name.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// A name without its differences of letter case and spacing.
pub(crate) fn plain(name: &str) -> String {
    respaced(name).to_lowercase()
}

/// The column that the setting `key` means by `name`.
pub(crate) fn column_meant<'a>(table: &'a Table, key: &str, name: &str) -> Result<&'a String> {
    let exact = table.order.iter().find(|column| *column == name);
    exact
        .or_else(|| table.order.iter().find(|column| could_mean(name, column)))
        .ok_or_else(|| {
            Error::setting(
                key,
                format!(
                    "there is no column `{name}`; the table has {}",
                    named(&table.order)
                ),
            )
        })
}

/// The cells of a column that was read as text.
pub(crate) fn text_meant<'a>(table: &'a Table, key: &str, name: &str) -> Result<&'a Labels> {
    let name = column_meant(table, key, name)?;
    let column = table.text.iter().find(|column| column.name == *name);
    let problem = || Error::setting(key, format!("column `{name}` is one that is modelled"));
    column.map(|column| &column.cells).ok_or_else(problem)
}

/// Of some settings that may name a column, the keys and names of those that do.
pub(crate) fn given<'a, const N: usize>(
    settings: [(&'a str, &'a Option<String>); N],
) -> Vec<(&'a str, &'a str)> {
    let named = |(key, name): (_, &'a Option<String>)| Some((key, name.as_deref()?));
    settings.into_iter().filter_map(named).collect()
}
