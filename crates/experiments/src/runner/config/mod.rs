//! From flags and TOML to a checked configuration.

mod base;
mod draft;
mod explain;
mod plan;
mod value;

pub(crate) use draft::{Draft, Origin, Setting};
pub(crate) use explain::suggest;
pub(crate) use plan::{Plan, absolute};
pub(crate) use value::{Table, Value, is_within};
