//! The commands that work on a user's data: their inputs, tables, figures and pages.

pub(crate) mod ldcc;
mod reading;
pub(crate) mod vbica;
