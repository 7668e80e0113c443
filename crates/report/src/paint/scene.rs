//! Shapes, text and pictures at their places.

use plotters::style::{RGBAColor, RGBColor};

use crate::text::one_line;

pub(crate) type Point = (f64, f64);

/// A rectangle with sides along the axes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Area {
    pub left: f64,
    pub top: f64,
    pub right: f64,
    pub bottom: f64,
}

impl Area {
    pub(crate) fn between(a: Point, b: Point) -> Self {
        Self {
            left: a.0.min(b.0),
            top: a.1.min(b.1),
            right: a.0.max(b.0),
            bottom: a.1.max(b.1),
        }
    }

    pub(crate) fn width(&self) -> f64 {
        self.right - self.left
    }

    pub(crate) fn height(&self) -> f64 {
        self.bottom - self.top
    }

    pub(crate) fn centre(&self) -> Point {
        (
            self.left.midpoint(self.right),
            self.top.midpoint(self.bottom),
        )
    }

    pub(crate) fn clamp(&self, (x, y): Point) -> Point {
        (
            x.max(self.left).min(self.right),
            y.max(self.top).min(self.bottom),
        )
    }

    /// Whether `point` is inside, or within rounding of an edge.
    pub(crate) fn contains(&self, point: Point) -> bool {
        let (x, y) = self.clamp(point);
        (x - point.0).abs() + (y - point.1).abs() < 1e-6
    }
}

/// Which part of a text lies at its position; vertically it is always the middle.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Anchor {
    Start,
    Middle,
    End,
}

#[derive(Clone, Debug)]
pub(crate) struct Text {
    pub at: Point,
    pub text: String,
    pub size: f64,
    pub anchor: Anchor,
    /// Whether it reads from bottom to top.
    pub upright: bool,
    pub colour: RGBAColor,
}

impl Text {
    pub(crate) fn new(text: &str, at: Point, size: f64, anchor: Anchor) -> Self {
        let colour = RGBAColor(0x1b, 0x1b, 0x1b, 1.0);
        Self {
            at,
            text: one_line(text),
            size,
            anchor,
            upright: false,
            colour,
        }
    }

    pub(crate) fn upright(self) -> Self {
        Self {
            upright: true,
            ..self
        }
    }
}

#[derive(Debug)]
pub(crate) enum Shape {
    Rectangle(Area, RGBAColor),
    Polygon(Vec<Point>, RGBAColor),
    Line {
        points: Vec<Point>,
        width: f64,
        colour: RGBAColor,
        /// The lengths of a dash and of the gap after it.
        dashes: Option<Point>,
    },
    /// Copies of one small polygon around each centre.
    Stamps {
        outline: Vec<Point>,
        centres: Vec<Point>,
        colour: RGBAColor,
    },
    Text(Text),
}

/// Row-major pixels stretched over an area.
#[derive(Debug)]
pub(crate) struct Picture {
    pub area: Area,
    pub columns: usize,
    pub pixels: Vec<RGBColor>,
}

impl Picture {
    pub(super) fn rows(&self) -> usize {
        self.pixels.len() / self.columns
    }
}

/// Pictures, with shapes over them in the order given.
#[derive(Debug, Default)]
pub(crate) struct Scene {
    pub size: Point,
    pub pictures: Vec<Picture>,
    pub shapes: Vec<Shape>,
}

impl Scene {
    pub(crate) fn line(&mut self, points: Vec<Point>, width: f64, colour: RGBAColor) {
        self.shapes.push(Shape::Line {
            points,
            width,
            colour,
            dashes: None,
        });
    }

    pub(crate) fn text(&mut self, text: Text) {
        if !text.text.is_empty() {
            self.shapes.push(Shape::Text(text));
        }
    }
}
