//! Clusters of independent sources with noise: the paper's model.

pub(crate) mod ascent;
pub(crate) mod pass;
pub(crate) mod posterior;
pub(crate) mod run;
pub(crate) mod search;
pub(crate) mod start;
pub(crate) mod sums;
#[cfg(test)]
mod tests;
mod tried;
