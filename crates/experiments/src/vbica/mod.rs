//! The `vbica` commands and experiments.
//!
//! [`Fit`] and [`Apply`] work on a user's table; [`studies`] holds the paper's experiments.

mod apply;
mod command;
mod errors;
mod figures;
mod fit;
mod fitted;
mod held_out;
mod input;
mod page;
mod panels;
mod plane;
mod positions;
mod rows;
mod studies;
mod summary;
mod suspects;
mod words;

pub(crate) use apply::Apply;
pub(crate) use command::Command;
pub(crate) use fit::Fit;
pub(crate) use fitted::Fitted;
pub(crate) use page::write_report;
pub(crate) use studies::agreement::adjusted_rand_index;
pub(crate) use studies::{Glaucoma, Synthetic, Trial};
