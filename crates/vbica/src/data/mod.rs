//! The user's table, and what is known of it before any model.

mod basis;
mod columns;
mod dependences;
mod extra;
mod input;
mod moments;
mod ranks;
mod resample;
mod resolution;
mod rows;
mod sample;
mod scaling;
mod scatter;
mod table;
mod time;

pub(crate) use basis::Basis;
pub use columns::{Column, ColumnType};
pub use input::Data;
pub(crate) use input::{MOST_COLUMNS, MOST_ROWS};
pub(crate) use moments::{Moments, NOISE_FLOOR};
pub(crate) use ranks::{mid_ranks, quantile};
pub(crate) use resample::resample;
pub(crate) use resolution::{Cell, PointMass, Resolution};
pub(crate) use rows::{Row, Rows, WILD, background};
pub(crate) use sample::Sample;
pub(crate) use scaling::Scaling;
pub(crate) use scatter::Scatter;
pub(crate) use table::{Subtable, Table};
pub(crate) use time::{ROWS_PER_SCALE, row_weight};
