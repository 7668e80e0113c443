//! How the clusters differ, worked out on a sample of the rows.

mod axes;
mod contour;
mod profile;
mod sample;

pub(crate) use axes::Axes;
pub(crate) use contour::Shape;
pub(crate) use profile::Profiles;
pub(crate) use sample::Sample;
