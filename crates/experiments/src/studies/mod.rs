//! The papers' experiments, and their metrics.

pub(crate) mod ldcc;
pub(crate) mod vbica;
