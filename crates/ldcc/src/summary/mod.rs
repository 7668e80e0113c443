//! Vectors that sum up a task, and what they keep of the training tasks.

mod blocks;
mod geometry;
mod moments;
mod root;

pub(crate) use geometry::{COMPONENTS, Geometry};
pub(crate) use moments::{Calibration, Summariser};
