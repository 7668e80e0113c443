//! Seeded generators and file loaders.
//!
//! [`read_table`] reads rows and columns from text, workbooks, Parquet and NumPy files, and [`Archive`]
//! reads the named arrays of an `.npz` file. `docs/inputs.md` describes the formats and limits.

mod array;
mod encoding;
mod error;
mod file_kind;
mod input;
mod labels;
pub mod limits;
mod matrix;
pub mod mixture;
mod table;
pub mod tasks;

pub use array::Archive;
pub use encoding::decode_text;
pub use error::{Error, Result};
pub use file_kind::FileKind;
pub use labels::{Groups, Labels};
pub use matrix::Matrix;
pub use table::{
    Decimal, ReadOptions, Reason, Separator, Table, TextColumn, read_table, table_from_text,
    unique_names,
};
