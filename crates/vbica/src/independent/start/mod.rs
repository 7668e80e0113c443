//! First guesses: groups of rows, and a cluster for a group. They only propose; the bound decides.

mod density;
mod factors;
mod group;
mod partition;
mod rotation;

pub(crate) use density::Histogram;
pub(crate) use factors::Spectrum;
pub(crate) use group::Group;
pub(crate) use partition::{Cloud, Groups};
