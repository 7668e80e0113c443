//! The fitted model, and what can be done with it.

mod apply;
mod describe;
mod file;
mod fitted;
mod refine;
mod sample;

pub use apply::Inference;
pub use describe::{Cluster, Gaussian, Source};
pub use fitted::Model;
pub use refine::{Refinement, Statistics};
