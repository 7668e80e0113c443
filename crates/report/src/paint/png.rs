//! A scene as PNG. plotters' bitmap does not smooth edges, so coverage is worked out here.

use ab_glyph::{ScaleFont, point};
use ab_glyph_rasterizer::Rasterizer;
use image::codecs::png::CompressionType;
use plotters::prelude::*;

use super::{Anchor, Area, Picture, Point, Scene, Shape, Text, encode_png, font};

/// Image pixels per CSS pixel: 192 dots per inch.
const SCALE: f64 = 2.0;
/// Long lines are drawn in pieces of this many pixels, whose bounding boxes are nearly all ink.
const PIECE: f64 = 12.0;
/// From the middle of a line of text down to its baseline, in ems, as SVG viewers place it.
const BASELINE: f64 = 0.273;

/// A pixel and the share of it that is inked.
type Ink = (i32, i32, f64);

fn scaled((x, y): Point) -> Point {
    (x * SCALE, y * SCALE)
}

fn pixel(point: Point) -> (i32, i32) {
    let (x, y) = scaled(point);
    (x.round() as i32, y.round() as i32)
}

impl Scene {
    pub(crate) fn to_png(&self) -> Vec<u8> {
        let (width, height) = pixel(self.size);
        let size = (width as u32, height as u32);
        let mut rgb = vec![u8::MAX; 3 * width as usize * height as usize];
        {
            let mut canvas = Canvas(BitMapBackend::with_buffer(&mut rgb, size));
            self.pictures
                .iter()
                .for_each(|picture| canvas.picture(picture));
            self.shapes.iter().for_each(|shape| canvas.shape(shape));
        }
        encode_png(&rgb, size.0, size.1, CompressionType::Fast)
    }
}

struct Canvas<'a>(BitMapBackend<'a>);

impl Canvas<'_> {
    fn shape(&mut self, shape: &Shape) {
        match shape {
            Shape::Rectangle(area, colour) => self.rectangle(*area, *colour),
            Shape::Polygon(points, colour) => {
                cover(points)
                    .into_iter()
                    .for_each(|ink| self.blend(ink, *colour));
            }
            Shape::Line {
                points,
                width,
                colour,
            } => {
                for ends in points.windows(2) {
                    self.segment(
                        scaled(ends[0]),
                        scaled(ends[1]),
                        width * SCALE / 2.0,
                        *colour,
                    );
                }
            }
            Shape::Stamps {
                outline,
                centres,
                colour,
            } => {
                let stamp = cover(outline);
                for (x, y) in centres.iter().copied().map(pixel) {
                    for &(dx, dy, share) in &stamp {
                        self.blend((x + dx, y + dy, share), *colour);
                    }
                }
            }
            Shape::Text(text) => self.text(text),
        }
    }

    fn blend(&mut self, (x, y, share): Ink, colour: RGBAColor) {
        if share > 0.0 {
            let ink = colour.mix(share.min(1.0)).to_backend_color();
            self.0
                .draw_pixel((x, y), ink)
                .expect("drawing into memory cannot fail");
        }
    }

    fn rectangle(&mut self, area: Area, colour: RGBAColor) {
        let (from, to) = (
            pixel((area.left, area.top)),
            pixel((area.right, area.bottom)),
        );
        if from.0 < to.0 && from.1 < to.1 {
            self.0
                .draw_rect(from, to, &colour, true)
                .expect("drawing into memory cannot fail");
        }
    }

    fn picture(&mut self, picture: &Picture) {
        let area = picture.area;
        let (from, to) = (
            pixel((area.left, area.top)),
            pixel((area.right, area.bottom)),
        );
        let (width, height) = ((to.0 - from.0) as usize, (to.1 - from.1) as usize);
        let mut rgb = Vec::with_capacity(3 * width * height);
        for y in 0..height {
            let row = &picture.pixels[y * picture.rows() / height * picture.columns..];
            for x in 0..width {
                let RGBColor(red, green, blue) = row[x * picture.columns / width];
                rgb.extend([red, green, blue]);
            }
        }
        self.0
            .blit_bitmap(from, (width as u32, height as u32), &rgb)
            .expect("drawing into memory cannot fail");
    }

    /// Inks every pixel within `radius` of the segment.
    fn segment(&mut self, from: Point, to: Point, radius: f64, colour: RGBAColor) {
        let (dx, dy) = (to.0 - from.0, to.1 - from.1);
        let length_squared = (dx * dx + dy * dy).max(f64::MIN_POSITIVE);
        let pieces = (length_squared.sqrt() / PIECE).ceil() as usize;
        let along = |t: f64| (from.0 + t * dx, from.1 + t * dy);
        let reach = radius + 0.5;
        for piece in 0..pieces {
            let ends = [piece, piece + 1].map(|end| along(end as f64 / pieces as f64));
            let bounds = Area::between(ends[0], ends[1]);
            for y in (bounds.top - reach) as i32..=(bounds.bottom + reach) as i32 {
                for x in (bounds.left - reach) as i32..=(bounds.right + reach) as i32 {
                    let (px, py) = (f64::from(x) + 0.5, f64::from(y) + 0.5);
                    let t = ((px - from.0) * dx + (py - from.1) * dy) / length_squared;
                    let t = t.clamp(0.0, 1.0);
                    if ((t * pieces as f64) as usize).min(pieces - 1) == piece {
                        let (nx, ny) = along(t);
                        let distance = ((px - nx).powi(2) + (py - ny).powi(2)).sqrt();
                        self.blend((x, y, reach - distance), colour);
                    }
                }
            }
        }
    }

    fn text(&mut self, text: &Text) {
        let size = text.size * SCALE;
        let font = font::at_size(size);
        let before = match text.anchor {
            Anchor::Start => 0.0,
            Anchor::Middle => 0.5,
            Anchor::End => 1.0,
        };
        let mut pen = (-before * font::width(&text.text, size)) as f32;
        let (x, y) = pixel(text.at);
        for c in text.text.chars() {
            let mut glyph = font.scaled_glyph(c);
            glyph.position = point(pen, (BASELINE * size).round() as f32);
            pen += font.h_advance(glyph.id);
            let Some(outline) = font.outline_glyph(glyph) else {
                continue;
            };
            let corner = outline.px_bounds().min;
            outline.draw(|u, v, share| {
                let (u, v) = (corner.x as i32 + u as i32, corner.y as i32 + v as i32);
                let (dx, dy) = if text.upright { (v, -u) } else { (u, v) };
                self.blend((x + dx, y + dy, f64::from(share)), text.colour);
            });
        }
    }
}

/// The pixels under a polygon.
fn cover(polygon: &[Point]) -> Vec<Ink> {
    /// Less than this is the rasteriser's rounding, not ink.
    const FAINTEST: f32 = 0.004;
    let corners: Vec<Point> = polygon.iter().copied().map(scaled).collect();
    let Some(&first) = corners.first() else {
        return Vec::new();
    };
    let (low, high) = corners.iter().fold((first, first), |(low, high), &(x, y)| {
        ((low.0.min(x), low.1.min(y)), (high.0.max(x), high.1.max(y)))
    });
    let (left, top) = (low.0.floor() - 1.0, low.1.floor() - 1.0);
    let mut rasterizer = Rasterizer::new((high.0 - left) as usize + 2, (high.1 - top) as usize + 2);
    let local = |(x, y): Point| point((x - left) as f32, (y - top) as f32);
    for (&from, &to) in corners.iter().zip(corners.iter().cycle().skip(1)) {
        rasterizer.draw_line(local(from), local(to));
    }
    let mut inks = Vec::new();
    rasterizer.for_each_pixel_2d(|x, y, share| {
        if share > FAINTEST {
            inks.push((
                left as i32 + x as i32,
                top as i32 + y as i32,
                f64::from(share),
            ));
        }
    });
    inks
}
