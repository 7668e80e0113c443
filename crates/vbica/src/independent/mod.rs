//! Clusters of independent sources with noise: the paper's model.

pub(crate) mod describe;
pub(crate) mod file;
mod gaps;
pub(crate) mod kind;
pub(crate) mod pass;
pub(crate) mod posterior;
pub(crate) mod run;
pub(crate) mod search;
pub(crate) mod start;
pub(crate) mod sums;
#[cfg(test)]
mod tests;
mod tried;
