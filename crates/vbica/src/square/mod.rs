//! Square clusters: an independent source for every dimension, and no noise.
//!
//! Nothing about a row is hidden but its cluster, so these are fitted by maximum likelihood, far
//! faster than clusters with noise, and pay ½ ln n for each parameter. A model holds them as
//! independent clusters whose noise is negligible.

mod cells;
mod cluster;
mod fit;
mod kind;

pub(crate) use fit::Squares;
pub(crate) use kind::Noiseless;
