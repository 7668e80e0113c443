//! The E-step, and passes that apply it to many tasks.

mod bound;
mod classes;
mod e_step;
mod gibbs;
mod pass;
mod scores;
#[cfg(test)]
mod tests;

pub use bound::Bound;
pub(crate) use e_step::Posterior;
pub(crate) use gibbs::corrected_alpha;
pub(crate) use pass::{Memory, infer, statistics};
