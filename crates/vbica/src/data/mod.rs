//! The user's table, and what is known of it before any model.

mod moments;
mod rows;
mod sample;
mod scaling;
mod table;

pub(crate) use moments::Moments;
pub(crate) use moments::NOISE_FLOOR;
pub(crate) use rows::{Row, Rows, background};
pub(crate) use sample::Sample;
pub(crate) use scaling::Scaling;
pub use table::Data;
pub(crate) use table::{MOST_COLUMNS, MOST_ROWS};
