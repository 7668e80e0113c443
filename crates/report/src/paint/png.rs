//! A scene as PNG: its SVG, drawn by resvg.

use std::cell::LazyCell;
use std::sync::{Arc, LazyLock};

use resvg::tiny_skia::{PixmapMut, Transform};
use resvg::usvg::fontdb::{Database, Source};
use resvg::usvg::{Options, Tree};

use super::encode::encode_png;
use super::font;
use super::scene::{Picture, Point, Scene, Shape};
use super::svg::{ROOT, UNITS};

/// Image pixels per CSS pixel: 192 dots per inch.
const SCALE: f64 = 2.0;
/// Rows drawn at a time. Fresh memory for a whole picture would cost more than the drawing.
const STRIP_ROWS: usize = 128;

static EMBEDDED: LazyLock<Arc<Database>> = LazyLock::new(|| {
    let mut fonts = Database::new();
    fonts.load_font_source(Source::Binary(Arc::new(dejavu::sans::regular())));
    Arc::new(fonts)
});

/// Looking through the system's fonts is slow and differs between machines, so it waits for a
/// character that the embedded font lacks.
static WITH_SYSTEM: LazyLock<Arc<Database>> = LazyLock::new(|| {
    let mut fonts = Database::clone(&EMBEDDED);
    fonts.load_system_fonts();
    Arc::new(fonts)
});

fn pixel((x, y): Point) -> (usize, usize) {
    ((x * SCALE).round() as usize, (y * SCALE).round() as usize)
}

impl Scene {
    pub(super) fn to_png(&self, elements: &str) -> Vec<u8> {
        let is_covered = |shape: &Shape| match shape {
            Shape::Text(text) => font::covers(&text.text),
            _ => true,
        };
        let options = Options {
            fontdb: Arc::clone(match self.shapes.iter().all(is_covered) {
                true => &EMBEDDED,
                false => &WITH_SYSTEM,
            }),
            ..Options::default()
        };
        let svg = format!("<svg {ROOT} width=\"1\" height=\"1\">{elements}</svg>");
        let tree = Tree::from_str(&svg, &options).expect("our SVG is valid");
        let (width, height) = pixel(self.size);
        let (mut strip, mut rgb) = (Vec::new(), Vec::new());
        encode_png((width, height), &mut |write| {
            for top in (0..height).step_by(STRIP_ROWS) {
                strip.clear();
                strip.resize(width * STRIP_ROWS.min(height - top), [u8::MAX; 4]);
                // resvg would need four image decoders for these, and they are pixels already.
                for picture in &self.pictures {
                    stretch(picture, &mut strip, width, top);
                }
                draw(&tree, &mut strip, width, top);
                rgb.clear();
                rgb.extend(strip.iter().map(|&[r, g, b, _]| [r, g, b]));
                write(rgb.as_flattened());
            }
        })
    }
}

/// Draws the elements that reach into the `strip` of rows that starts at `top`.
fn draw(tree: &Tree, strip: &mut [[u8; 4]], width: usize, top: usize) {
    let (scale, rows) = ((SCALE / UNITS) as f32, strip.len() / width);
    let mut canvas = PixmapMut::from_bytes(strip.as_flattened_mut(), width as u32, rows as u32)
        .expect("the strip matches its size, which is not zero");
    let place = Transform::from_scale(scale, scale).post_translate(0.0, -(top as f32));
    for node in tree.root().children() {
        let bounds = node.abs_stroke_bounding_box();
        let is_near = bounds.bottom() * scale >= top as f32 - 1.0
            && bounds.top() * scale <= (top + rows) as f32 + 1.0;
        if let Some(layer) = node.abs_layer_bounding_box().filter(|_| is_near) {
            // resvg moves a lone node to the origin, so it is moved back.
            resvg::render_node(node, place.pre_translate(layer.x(), layer.y()), &mut canvas);
        }
    }
}

fn stretch(picture: &Picture, strip: &mut [[u8; 4]], stride: usize, strip_top: usize) {
    let (left, top) = pixel((picture.area.left, picture.area.top));
    let (right, bottom) = pixel((picture.area.right, picture.area.bottom));
    let columns = (0..right - left).map(|x| x * picture.columns / (right - left));
    let columns = LazyCell::new(|| Vec::from_iter(columns));
    let lines = (strip_top..).zip(strip.chunks_mut(stride));
    for (y, line) in lines.filter(|(y, _)| (top..bottom).contains(y)) {
        let row = &picture.pixels[(y - top) * picture.rows() / (bottom - top) * picture.columns..];
        for (pixel, &column) in line.iter_mut().skip(left).zip(&*columns) {
            *pixel = [row[column].0, row[column].1, row[column].2, u8::MAX];
        }
    }
}
