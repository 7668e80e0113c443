//! Elliptical clusters: Student-t laws with full covariances, under priors that they share.
//!
//! Their covariances are integrated out whole, so a cluster costs far less evidence than one of
//! independent sources. That suits real tables, whose groups have few rows and no clean sources.

mod censored;
mod climb;
mod cuts;
mod ellipse;
mod file;
mod gaps;
mod groups;
mod kernels;
mod kind;
mod ladder;
mod law;
mod mixture;
mod points;
mod prior;
mod search;
mod space;
#[cfg(test)]
mod tests;
mod warp;
mod warping;

pub(crate) use climb::Climb;
pub(crate) use kind::Elliptical;
pub(crate) use search::Search;
