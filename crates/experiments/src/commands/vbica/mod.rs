//! The `vbica` commands and experiments.
//!
//! [`Fit`] and [`Apply`] work on a user's table.

mod alternatives;
pub(crate) mod annotations;
mod apply;
pub(crate) mod classes;
pub(crate) mod clock;
mod command;
mod comparison;
mod contrast;
mod copies;
mod differences;
pub(crate) mod errors;
pub(crate) mod figures;
pub(crate) mod fit;
mod fitted;
pub(crate) mod folds;
mod held_out;
pub(crate) mod input;
mod names;
pub(crate) mod page;
pub(crate) mod panels;
pub(crate) mod plane;
pub(crate) mod positions;
pub(crate) mod rows;
mod stays;
pub(crate) mod summary;
mod tally;
pub(crate) mod words;

pub(crate) use apply::Apply;
pub(crate) use command::Command;
pub(crate) use fit::Fit;
pub(crate) use fitted::Fitted;
