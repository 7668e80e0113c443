//! The E-step, and passes that apply it to many tasks.

mod bound;
mod classes;
mod e_step;
mod pass;
mod scores;

pub use bound::Bound;
pub(crate) use e_step::Posterior;
pub(crate) use pass::{Memory, infer, statistics};
