//! Vectors that sum up a task, and what they keep of the training tasks.

mod moments;
mod root;

pub(crate) use moments::{Calibration, Summariser};
