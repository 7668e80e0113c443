//! The `ldcc` commands and experiments.

mod command;
mod compare;
mod embed;
pub(crate) mod errors;
pub(crate) mod figures;
pub(crate) mod fit;
pub(crate) mod input;
pub(crate) mod page;

pub(crate) use command::Command;
pub(crate) use compare::{Distance, Select};
pub(crate) use embed::Embed;
pub(crate) use fit::Fit;
pub(crate) use page::{figures, write_report};
