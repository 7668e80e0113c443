//! Special functions, distributions, linear algebra and SIMD kernels shared by the models.
//!
//! This crate is the models' toolbox rather than an interface for users. Nothing in it is
//! generic over a matrix library, so faer's kernels are compiled once, here.

pub mod archive;
mod assignment;
pub mod dirichlet;
mod gamma;
pub mod gaussian;
mod kmeans;
pub mod linalg;
mod monitor;
mod random;
mod reduce;
pub mod simd;
mod special;

pub use assignment::best_assignment;
pub use gamma::Gamma;
pub use gaussian::Normal;
pub use kmeans::{Clustering, kmeans};
pub use monitor::{Monitor, Silent, Uncounted};
pub use random::{Random, random};
pub use reduce::ordered_reduce;
pub use special::{LN_2PI, digamma, ln_gamma, ln_normal_below, log_sum_exp, softmax, trigamma};
