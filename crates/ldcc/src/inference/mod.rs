//! The E-step, and passes that apply it to many tasks.

mod classes;
mod e_step;
mod gibbs;
mod pass;
mod posterior;
mod scores;
#[cfg(test)]
mod tests;

pub(crate) use gibbs::corrected_alpha;
pub(crate) use pass::{Memory, infer, statistics};
pub(crate) use posterior::Posterior;
