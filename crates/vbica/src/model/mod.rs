//! The fitted model, and what can be done with it.

mod apply;
mod describe;
mod draws;
mod experts;
mod file;
mod fitted;
mod impute;
mod migrate;
mod readable;
mod rebuild;
mod refine;
mod sample;

pub use apply::Inference;
pub(crate) use describe::portraits;
pub use fitted::Model;
pub use impute::Imputation;
pub use refine::{Refinement, Statistics};
