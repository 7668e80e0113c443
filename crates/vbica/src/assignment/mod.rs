//! Turning rows' scores under the clusters into their shares: for rows that are independent, in a
//! sequence, or of known classes. Nothing here knows what kind of cluster gave the scores.

mod chain;
mod lines;
mod mixed;
mod rule;

pub(crate) use lines::{Assigned, Lines, Parameters, most_likely};
pub(crate) use rule::Assignment;
