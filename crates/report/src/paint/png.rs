//! A scene as PNG: its SVG, drawn by resvg.

use std::cell::{LazyCell, OnceCell};
use std::collections::HashMap;
use std::slice;
use std::sync::{Arc, LazyLock};

use resvg::tiny_skia::{PixmapMut, Transform};
use resvg::usvg::fontdb::{Database, Source};
use resvg::usvg::{Node, Options, Tree};

use super::encode::encode_png;
use super::font;
use super::scene::{Picture, Point, Scene, Shape};
use super::sprite::Sprite;
use super::svg::{ROOT, UNITS, elements};

/// Image pixels per CSS pixel: 192 dots per inch.
const SCALE: f64 = 2.0;
/// Image pixels per unit of the SVG.
const PER_UNIT: f32 = (SCALE / UNITS) as f32;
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

/// What is drawn of one shape.
enum Layer<'a> {
    Whole(&'a Node),
    Copies(&'a Sprite, &'a [Point]),
}

impl Scene {
    pub(crate) fn to_png(&self) -> Vec<u8> {
        // Each distinct drawing enters the document once, under a number.
        let (mut document, mut numbers) = (String::new(), HashMap::new());
        let mut enter = |shape: &Shape| {
            let next = numbers.len();
            *numbers
                .entry(elements(slice::from_ref(shape)))
                .or_insert_with_key(|drawing| {
                    document += &format!("<g id=\"{next}\">{drawing}</g>");
                    next
                })
        };
        let uses = Vec::from_iter(self.shapes.iter().map(|shape| match shape.as_copies() {
            Some((original, places)) => (enter(&original), Some(places)),
            None => (enter(shape), None),
        }));
        let tree = self.parse(&document);
        let numbered = |node| Some((Node::id(node).parse().ok()?, (node, OnceCell::new())));
        let nodes: HashMap<usize, _> = tree.root().children().iter().filter_map(numbered).collect();
        let layers = uses.iter().filter_map(|(number, places)| {
            let (node, sprite) = nodes.get(number)?;
            let Some(places) = places else {
                return Some(Layer::Whole(node));
            };
            let sprite = sprite.get_or_init(|| Sprite::new(node, PER_UNIT));
            Some(Layer::Copies(sprite.as_ref()?, places))
        });
        self.encode(&Vec::from_iter(layers))
    }

    fn parse(&self, elements: &str) -> Tree {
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
        Tree::from_str(&svg, &options).expect("our SVG is valid")
    }

    fn encode(&self, layers: &[Layer]) -> Vec<u8> {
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
                for layer in layers {
                    layer.draw(&mut strip, width, top);
                }
                rgb.clear();
                rgb.extend(strip.iter().map(|&[r, g, b, _]| [r, g, b]));
                write(rgb.as_flattened());
            }
        })
    }
}

impl Layer<'_> {
    /// Draws what reaches into the `strip` of rows that starts at `top`.
    fn draw(&self, strip: &mut [[u8; 4]], width: usize, top: usize) {
        match *self {
            Self::Copies(sprite, places) => {
                for (x, y) in places.iter().copied().map(pixel) {
                    sprite.stamp(strip, width, (x as i32, y as i32 - top as i32));
                }
            }
            Self::Whole(node) => {
                let (rows, top) = (strip.len() / width, top as f32);
                let Some(layer) = node.abs_layer_bounding_box().filter(|layer| {
                    layer.bottom() * PER_UNIT >= top - 1.0
                        && layer.top() * PER_UNIT <= top + rows as f32 + 1.0
                }) else {
                    return;
                };
                let mut canvas =
                    PixmapMut::from_bytes(strip.as_flattened_mut(), width as u32, rows as u32)
                        .expect("the strip matches its size, which is not zero");
                let place = Transform::from_scale(PER_UNIT, PER_UNIT).post_translate(0.0, -top);
                resvg::render_node(node, place.pre_translate(layer.x(), layer.y()), &mut canvas);
            }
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
