//! From flags and TOML to keys and values, and where each came from.

mod base;
mod draft;
mod explain;
mod value;

pub(crate) use draft::{Draft, Origin, Setting};
pub(crate) use explain::{Mismatch, parse, suggest};
pub(crate) use value::{Table, Value, is_within};
