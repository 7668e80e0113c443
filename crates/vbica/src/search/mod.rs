//! Searching for the best mixture: over views of the columns, families of blocks, counts and resamples.

mod candidate;
mod committee;
mod counts;
mod elliptical;
mod family;
mod independent;
mod job;
mod moves;
mod outcome;
mod projection;
mod rare;
mod recording;
mod restarts;
mod screening;
mod settle;
mod square;
#[cfg(test)]
mod tests;
mod views;

pub(crate) use job::Job;
pub(crate) use rare::rare_rows;
pub(crate) use views::search;
