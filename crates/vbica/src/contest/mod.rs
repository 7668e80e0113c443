//! The contest between the kinds of cluster, and between the restarts of each.

mod decomposition;
mod entry;
mod field;
mod finish;
mod verdict;

pub(crate) use field::Field;
pub(crate) use verdict::Verdict;
