//! The model's errors in the terms of a configuration and of the user's file.

use datasets::Table;

use crate::Error;

/// For options that lie under the key `section`.
pub(crate) fn under(section: &str, error: vbica::Error) -> Error {
    match error {
        vbica::Error::Setting { key, problem } => {
            Error::setting(format!("{section}.{key}"), problem)
        }
        vbica::Error::Cancelled | vbica::Error::Breakdown => Error::failed(error),
        _ => Error::input(error),
    }
}

/// Like [`under`], with rows and columns named as `table` has them.
pub(crate) fn in_table(table: &Table, section: &str, error: vbica::Error) -> Error {
    match error {
        vbica::Error::Cell { row, column, value } => Error::input(format!(
            "{}, column `{}`: {value:e} is too far from the other values to model; \
             correct it, or name it with --missing",
            table.place(row),
            table.names[column]
        )),
        vbica::Error::Weight { row, .. } => Error::input(format!("{}: {error}", table.place(row))),
        vbica::Error::EmptyColumn { column } => Error::input(format!(
            "column `{}` has no values in the rows being fitted; leave it out with --ignore",
            table.names[column]
        )),
        _ => under(section, error),
    }
}
