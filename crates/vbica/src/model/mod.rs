//! The fitted model, and what can be done with it.

mod apply;
mod file;
mod fitted;
mod impute;
mod readable;
mod rebuild;
mod refine;
mod sample;

pub use apply::Inference;
pub use fitted::Model;
pub use impute::Imputation;
pub use refine::{Refinement, Statistics};
