//! The user's table, and what is known of it before any model.

mod basis;
mod extra;
mod grain;
mod moments;
mod rows;
mod sample;
mod scaling;
mod scatter;
mod table;

pub(crate) use basis::Basis;
pub(crate) use grain::{Cell, Grain, Pile, quantile};
pub(crate) use moments::{Moments, NOISE_FLOOR};
pub(crate) use rows::{Row, Rows, background};
pub(crate) use sample::Sample;
pub(crate) use scaling::Scaling;
pub(crate) use scatter::Scatter;
pub use table::Data;
pub(crate) use table::{MOST_COLUMNS, MOST_ROWS};
