//! A scene as SVG.

use base64::prelude::{BASE64_STANDARD, Engine};
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::encode::encode_png;
use super::scene::{Anchor, Picture, Point, Scene, Shape};
use crate::text::{escape_html, one_line};

/// plotters draws on whole coordinates, so the drawing is this much finer than a pixel.
pub(super) const UNITS: f64 = 10.0;
/// plotters divides font sizes by this before it writes them.
const FONT_FACTOR: f64 = 1.24;
/// From the middle of a line of text down to its baseline, in ems. plotters' own way to say this,
/// `dy`, moves only the last letter of Arabic or Hebrew, so it is taken out.
const BASELINE: f64 = 0.273;
const FONT_FAMILY: &str = "DejaVu Sans, Verdana, sans-serif";
/// The attributes that every drawing's `svg` element has.
pub(super) const ROOT: &str =
    r#"xmlns="http://www.w3.org/2000/svg" stroke-linejoin="round" stroke-linecap="round""#;

fn units((x, y): Point) -> (i32, i32) {
    ((x * UNITS).round() as i32, (y * UNITS).round() as i32)
}

/// The shapes as groups of SVG elements, in [`UNITS`].
pub(super) fn elements(shapes: &[Shape]) -> String {
    let dashes = |shape: &Shape| match shape {
        Shape::Line { dashes, .. } => dashes.map(units),
        _ => None,
    };
    let mut elements = String::new();
    for shapes in shapes.chunk_by(|a, b| dashes(a) == dashes(b)) {
        let mut drawn = String::new();
        let mut backend = SVGBackend::with_string(&mut drawn, (0, 0));
        shapes.iter().for_each(|shape| draw(&mut backend, shape));
        drop(backend);
        let (_, inside) = drawn.split_once(">\n").expect("SVG opens with a tag");
        let inside = inside.trim_end().trim_end_matches("</svg>");
        elements += &match dashes(&shapes[0]) {
            Some((on, off)) => format!("<g stroke-dasharray=\"{on} {off}\">\n{inside}</g>\n"),
            None => format!("<g>\n{inside}</g>\n"),
        };
    }
    // An element's own opacity would make a viewer draw it on a layer of its own. Text cannot
    // be taken for these, since its quotation marks are escaped.
    (elements.replace("fill=\"none\" opacity=", "fill=\"none\" stroke-opacity="))
        .replace("\" opacity=", "\" fill-opacity=")
        .replace("<polygon opacity=", "<polygon fill-opacity=")
        .replace(" dy=\"0.5ex\"", "")
        .replace("<rect ", "<rect shape-rendering=\"crispEdges\" ")
}

impl Scene {
    pub(crate) fn to_svg(&self, title: &str) -> String {
        let elements = elements(&self.shapes);
        let (width, height) = units(self.size);
        let pictures: String = self.pictures.iter().map(image_element).collect();
        format!(
            "<svg {ROOT} width=\"{}\" height=\"{}\" viewBox=\"0 0 {width} {height}\" role=\"img\" \
             aria-label=\"{}\">\n<rect width=\"{width}\" height=\"{height}\" fill=\"#fff\"/>\
             {pictures}\n{elements}</svg>\n",
            self.size.0,
            self.size.1,
            escape_html(&one_line(title)),
        )
    }
}

fn draw(backend: &mut SVGBackend, shape: &Shape) {
    let drawn = match shape {
        Shape::Rectangle(area, colour) => {
            let (from, to) = (
                units((area.left, area.top)),
                units((area.right, area.bottom)),
            );
            backend.draw_rect(from, to, colour, true)
        }
        Shape::Polygon(points, colour) => {
            backend.fill_polygon(points.iter().copied().map(units), colour)
        }
        Shape::Line {
            points,
            width,
            colour,
            ..
        } => {
            let style = colour.stroke_width((width * UNITS).round() as u32);
            backend.draw_path(points.iter().copied().map(units), &style)
        }
        Shape::Stamps {
            outline,
            centres,
            colour,
        } => centres.iter().try_for_each(|&(x, y)| {
            backend.fill_polygon(
                outline.iter().map(|(dx, dy)| units((x + dx, y + dy))),
                colour,
            )
        }),
        Shape::Text(text) => {
            let side = match text.anchor {
                Anchor::Start => HPos::Left,
                Anchor::Middle => HPos::Center,
                Anchor::End => HPos::Right,
            };
            let ((x, y), drop) = (text.at, BASELINE * text.size);
            let (turn, at) = match text.upright {
                true => (FontTransform::Rotate270, (x + drop, y)),
                false => (FontTransform::None, (x, y + drop)),
            };
            let style = (FONT_FAMILY, text.size * UNITS * FONT_FACTOR)
                .into_font()
                .transform(turn)
                .color(&text.colour)
                .pos(Pos::new(side, VPos::Center));
            backend.draw_text(&text.text, &style, units(at))
        }
    };
    drawn.expect("drawing into a string cannot fail");
}

fn image_element(picture: &Picture) -> String {
    // Some viewers blur small images whatever the style says, so each pixel becomes a block.
    const SHARP_SIDE: usize = 256;
    let (columns, rows) = (picture.columns, picture.rows());
    let block = |pixels: usize| {
        if pixels == 1 {
            1
        } else {
            (SHARP_SIDE / pixels).max(1)
        }
    };
    let (across, down) = (block(columns), block(rows));
    let png = encode_png((columns * across, rows * down), &mut |write| {
        for row in picture.pixels.chunks(columns) {
            let line = row.iter().flat_map(|c| [c.0, c.1, c.2].repeat(across));
            write(&Vec::from_iter(line).repeat(down));
        }
    });
    let (x, y) = units((picture.area.left, picture.area.top));
    let (width, height) = units((picture.area.width(), picture.area.height()));
    format!(
        "\n<image x=\"{x}\" y=\"{y}\" width=\"{width}\" height=\"{height}\" \
         preserveAspectRatio=\"none\" style=\"image-rendering:pixelated\" \
         href=\"data:image/png;base64,{}\"/>",
        BASE64_STANDARD.encode(png)
    )
}
