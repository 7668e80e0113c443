//! Small shapes that recur, drawn once and then copied. Most of a figure's shapes are such.

use resvg::tiny_skia::{Pixmap, Transform};
use resvg::usvg::Node;

use super::scene::{Point, Shape, Text};

impl Shape {
    /// If this is text, markers, or a tick or grid line: one copy at the origin, and its places.
    pub(super) fn as_copies(&self) -> Option<(Self, Vec<Point>)> {
        let origin = (0.0, 0.0);
        match *self {
            Self::Text(ref text) => {
                let moved = Text {
                    at: origin,
                    ..text.clone()
                };
                Some((Self::Text(moved), vec![text.at]))
            }
            Self::Stamps {
                ref outline,
                ref centres,
                colour,
            } => Some((Self::Polygon(outline.clone(), colour), centres.clone())),
            Self::Line {
                ref points,
                width,
                colour,
                dashes,
            } => match points[..] {
                [from, to] if from.0 == to.0 || from.1 == to.1 => {
                    let points = vec![origin, (to.0 - from.0, to.1 - from.1)];
                    Some((
                        Self::Line {
                            points,
                            width,
                            colour,
                            dashes,
                        },
                        vec![from],
                    ))
                }
                _ => None,
            },
            _ => None,
        }
    }
}

/// A shape's pixels, with colours multiplied by their opacity.
pub(super) struct Sprite {
    pixels: Pixmap,
    /// Where the top left pixel lies, from the shape's origin.
    corner: (i32, i32),
}

impl Sprite {
    /// Returns `None` if there is nothing to see.
    pub(super) fn new(node: &Node, scale: f32) -> Option<Self> {
        let (layer, scaling) = (
            node.abs_layer_bounding_box()?,
            Transform::from_scale(scale, scale),
        );
        let bounds = layer
            .transform(scaling)?
            .to_rect()
            .outset(1.0, 1.0)?
            .round_out()?;
        let mut pixels = Pixmap::new(bounds.width(), bounds.height())?;
        let corner = (bounds.x(), bounds.y());
        let place = scaling.post_translate(-corner.0 as f32, -corner.1 as f32);
        // resvg moves a lone node to the origin, so it is moved back.
        resvg::render_node(
            node,
            place.pre_translate(layer.x(), layer.y()),
            &mut pixels.as_mut(),
        );
        Some(Self { pixels, corner })
    }

    /// Lays the shape over an opaque `canvas` that is `width` pixels wide, with its origin at (x, y).
    pub(super) fn stamp(&self, canvas: &mut [[u8; 4]], width: usize, (x, y): (i32, i32)) {
        let (left, top) = (x + self.corner.0, y + self.corner.1);
        let skipped = |start: i32| start.max(0) as usize;
        let own_rows = self.pixels.pixels().chunks(self.pixels.width() as usize);
        let rows = canvas.chunks_mut(width).skip(skipped(top));
        for (row, own) in rows.zip(own_rows.skip(skipped(-top))) {
            let under = row.iter_mut().skip(skipped(left));
            for (under, over) in under.zip(own.iter().skip(skipped(-left))) {
                let clear = u16::from(u8::MAX - over.alpha());
                for (under, over) in under
                    .iter_mut()
                    .zip([over.red(), over.green(), over.blue()])
                {
                    *under = over.saturating_add(((u16::from(*under) * clear + 127) / 255) as u8);
                }
            }
        }
    }
}
