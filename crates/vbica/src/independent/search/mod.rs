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
mod state;
mod tails;

pub(crate) use bimodal::real_valley;
pub(crate) use schedule::{Lead, evidence, finish, neighbours, search};
pub(crate) use state::Found;
