//! Tables as people save them.
//!
//! Each format ([`delimited`], [`arff`], [`parquet`], [`workbook`]) yields [`rows`] of text. Where
//! the format does not say how the table is written, [`dialect`] and [`layout`] work that out from
//! the first rows. [`body`] and [`columns`] then stream the rest into numbers.

mod arff;
mod body;
mod cell;
mod census;
mod codes;
mod columns;
mod contents;
mod delimited;
mod dialect;
mod layout;
mod names;
mod options;
mod parquet;
mod read;
mod rows;
mod text;
mod top;
mod totals;
mod workbook;

pub use contents::{Reason, Table, TextColumn};
pub use names::unique_names;
pub use options::{Decimal, ReadOptions, Separator};
pub(crate) use read::read_table_keeping_infinities;
pub use read::{read_table, table_from_text};
