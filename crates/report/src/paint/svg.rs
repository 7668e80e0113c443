//! A scene as SVG.

use base64::prelude::{BASE64_STANDARD, Engine};
use image::codecs::png::CompressionType;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::{Anchor, Picture, Point, Scene, Shape, encode_png};
use crate::text::{escape_html, one_line};

/// plotters draws on whole coordinates, so the drawing is this much finer than a pixel.
const UNITS: f64 = 10.0;
/// plotters divides font sizes by this before it writes them.
const FONT_FACTOR: f64 = 1.24;
const FONT_FAMILY: &str = "DejaVu Sans, Verdana, sans-serif";

fn units((x, y): Point) -> (i32, i32) {
    ((x * UNITS).round() as i32, (y * UNITS).round() as i32)
}

impl Scene {
    pub(crate) fn to_svg(&self, title: &str) -> String {
        let (width, height) = units(self.size);
        let mut drawn = String::new();
        {
            let mut backend = SVGBackend::with_string(&mut drawn, (width as u32, height as u32));
            for shape in &self.shapes {
                draw(&mut backend, shape);
            }
        }
        // plotters' own opening tag would show the drawing at its fine scale.
        let (_, shapes) = drawn
            .split_once('>')
            .expect("an SVG document opens with a tag");
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{}\" height=\"{}\" \
             viewBox=\"0 0 {width} {height}\" role=\"img\" aria-label=\"{}\" \
             stroke-linejoin=\"round\" stroke-linecap=\"round\">\n\
             <rect width=\"{width}\" height=\"{height}\" fill=\"#fff\"/>{}{shapes}",
            self.size.0,
            self.size.1,
            escape_html(&one_line(title)),
            self.pictures.iter().map(image_element).collect::<String>(),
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
            let turn = if text.upright {
                FontTransform::Rotate270
            } else {
                FontTransform::None
            };
            let style = (FONT_FAMILY, text.size * UNITS * FONT_FACTOR)
                .into_font()
                .transform(turn)
                .color(&text.colour)
                .pos(Pos::new(side, VPos::Center));
            backend.draw_text(&text.text, &style, units(text.at))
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
    let mut rgb = Vec::new();
    for row in picture.pixels.chunks(columns) {
        let line: Vec<u8> = row
            .iter()
            .flat_map(|c| [c.0, c.1, c.2].repeat(across))
            .collect();
        rgb.extend(line.repeat(down));
    }
    let png = encode_png(
        &rgb,
        (columns * across) as u32,
        (rows * down) as u32,
        CompressionType::Default,
    );
    let (x, y) = units((picture.area.left, picture.area.top));
    let (width, height) = units((picture.area.width(), picture.area.height()));
    format!(
        "\n<image x=\"{x}\" y=\"{y}\" width=\"{width}\" height=\"{height}\" \
         preserveAspectRatio=\"none\" style=\"image-rendering:pixelated\" \
         href=\"data:image/png;base64,{}\"/>",
        BASE64_STANDARD.encode(png)
    )
}
