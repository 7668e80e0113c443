//! A finished drawing as plain shapes, and its two outputs. Lengths are CSS pixels, y downwards.

mod encode;
pub(crate) mod font;
mod png;
mod scene;
mod svg;

pub(crate) use scene::{Anchor, Area, Picture, Point, Scene, Shape, Text};

impl Scene {
    /// The drawing as an SVG document and as a PNG file.
    pub(crate) fn render(&self, title: &str) -> (String, Vec<u8>) {
        let elements = self.elements();
        (self.to_svg(title, &elements), self.to_png(&elements))
    }
}
