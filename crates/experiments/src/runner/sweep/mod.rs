//! Sweeps: one configuration run over a grid of settings, resumably.

mod axis;
mod gather;
mod grid;
mod plots;
mod record;
mod remote;
mod schedule;
mod shard;
mod state;
mod summary;

pub use record::BUILD;
pub use remote::{Parcel, Returned};
pub(crate) use shard::Shard;
pub use state::Sweep;
pub(crate) use summary::Estimate;
