//! The area that holds the data, and its frame.

use super::axis::Scale;
use super::style::Colour;
use crate::paint::{Area, Point, Scene};

/// The data keeps this much room however long the labels are.
pub(super) const SMALLEST_SIDE: f64 = 20.0;

/// The area that holds a panel's data, and the way into it.
pub(super) struct Plot {
    pub area: Area,
    pub x: Scale,
    pub y: Scale,
}

impl Plot {
    pub(super) fn place(&self, (x, y): Point) -> Point {
        self.at((self.x.share(x), self.y.share(y)))
    }

    pub(super) fn at(&self, (across, up): Point) -> Point {
        (
            self.area.left + across * self.area.width(),
            self.area.bottom - up * self.area.height(),
        )
    }

    /// Gives both axes the same unit, by widening a range or else by shrinking the area.
    pub(super) fn equalise(&mut self, shrink: bool) {
        let (width, height) = (self.area.width(), self.area.height());
        let excess = (self.x.span() / width) / (self.y.span() / height);
        if shrink {
            let half_width = (width * excess.min(1.0)).max(SMALLEST_SIDE) / 2.0;
            let half_height = (height / excess.max(1.0)).max(SMALLEST_SIDE) / 2.0;
            let (x, top) = (self.area.centre().0, self.area.top);
            self.area = Area::between(
                (x - half_width, top),
                (x + half_width, top + 2.0 * half_height),
            );
        } else {
            (self.x, self.y) = (self.x.widened(1.0 / excess), self.y.widened(excess));
        }
    }
}

pub(super) fn frame(
    scene: &mut Scene,
    Area {
        left,
        top,
        right,
        bottom,
    }: Area,
) {
    let corners = vec![
        (left, top),
        (right, top),
        (right, bottom),
        (left, bottom),
        (left, top),
    ];
    scene.line(corners, 0.8, Colour::BLACK.with_opacity(0.8));
}
