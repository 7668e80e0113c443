//! Elliptical components: Student-t laws with full covariances, under priors that they share.
//!
//! Their covariances are integrated out whole, so a component costs far less evidence than one of
//! independent sources. That suits real tables, whose groups have few rows and no clean sources.

mod block;
mod censored;
mod conditional;
mod curving;
mod ellipse;
mod file;
mod fitting;
mod kernels;
mod law;
mod mixture;
mod points;
mod prior;
mod space;
mod tails;
#[cfg(test)]
mod tests;
mod warp;
mod warping;

pub(crate) use block::Elliptical;
