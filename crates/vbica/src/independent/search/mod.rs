//! Searching for the structure: how many clusters, how many sources in each, and which noise.

mod bimodal;
mod clusters;
mod moves;
mod noise;
mod paper;
mod polish;
mod prices;
mod schedule;
mod sharpen;
mod sources;
mod spacings;
mod state;
mod tails;

pub(crate) use schedule::{finish, search};
pub(crate) use state::Found;
