//! The `ldcc` commands and experiments.

pub(crate) mod classes;
mod command;
mod compared;
mod distance;
mod draw;
mod embed;
pub(crate) mod errors;
pub(crate) mod figures;
pub(crate) mod fit;
pub(crate) mod input;
pub(crate) mod page;
mod select;
pub(crate) mod task_file;

pub(crate) use command::Command;
pub(crate) use distance::Distance;
pub(crate) use draw::Draw;
pub(crate) use embed::Embed;
pub(crate) use fit::Fit;
pub(crate) use select::Select;
