//! A finished drawing as plain shapes, and its two outputs. Lengths are CSS pixels, y downwards.

mod encode;
pub(crate) mod font;
mod png;
mod scene;
mod sprite;
mod svg;

pub(crate) use scene::{Anchor, Area, Picture, Point, Scene, Shape, Text};
