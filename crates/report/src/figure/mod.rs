//! Figures: panels in a grid, under a title and over a legend.

mod axes;
mod axis;
mod field;
mod legend;
mod marks;
mod panel;
mod plot;
mod series;
mod style;

use std::slice;

pub use panel::{Panel, simplex_point};
pub use series::Series;
pub use style::Colour;

use crate::paint::{Anchor, Area, Scene, Text, font};
use legend::Legend;

const TITLE_SIZE: f64 = 15.0;
const MARGIN: f64 = 6.0;

/// A figure's two files.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Rendered {
    /// An SVG document that can also stand inside HTML.
    pub svg: String,
    /// A PNG image at twice the SVG's size.
    pub png: Vec<u8>,
}

/// Panels in a grid, filled row by row.
#[derive(Clone, Debug)]
pub struct Figure {
    title: String,
    panels: Vec<Panel>,
    columns: usize,
    panel_size: Option<(u32, u32)>,
}

impl Figure {
    /// A figure of up to three panels a row. The title may be empty.
    pub fn new(title: impl Into<String>) -> Self {
        Self {
            title: title.into(),
            panels: Vec::new(),
            columns: 3,
            panel_size: None,
        }
    }

    /// Sets the most panels in a row.
    #[must_use]
    pub fn columns(mut self, columns: usize) -> Self {
        self.columns = columns;
        self
    }

    /// Sets each panel's size in CSS pixels, labels included. By default a row fills a page.
    #[must_use]
    pub fn panel_size(mut self, width: u32, height: u32) -> Self {
        self.panel_size = Some((width.clamp(60, 4000), height.clamp(60, 4000)));
        self
    }

    /// Adds a panel.
    #[must_use]
    pub fn panel(self, panel: Panel) -> Self {
        self.panels([panel])
    }

    /// Adds several panels.
    #[must_use]
    pub fn panels(mut self, panels: impl IntoIterator<Item = Panel>) -> Self {
        self.panels.extend(panels);
        self
    }

    /// Draws the figure.
    pub fn render(&self) -> Rendered {
        let scene = self.scene();
        let (svg, png) = (scene.to_svg(&self.title), scene.to_png());
        Rendered { svg, png }
    }

    fn scene(&self) -> Scene {
        let columns = self.columns.min(self.panels.len()).max(1);
        let (width, height) = self.panel_size.unwrap_or(match columns {
            1 => (620, 360),
            2 => (440, 330),
            3 => (330, 260),
            4 => (255, 215),
            _ => (210, 185),
        });
        let (width, height) = (f64::from(width), f64::from(height));
        let room = columns as f64 * width;
        let middle = MARGIN + room / 2.0;
        let mut scene = Scene::default();
        let mut top = MARGIN;
        for line in font::wrap(&self.title, TITLE_SIZE, room) {
            scene.text(Text::new(
                &line,
                (middle, top + 11.0),
                TITLE_SIZE,
                Anchor::Middle,
            ));
            top += 21.0;
        }
        let shared = Legend::can_share(&self.panels);
        for row in self.panels.chunks(columns) {
            let title_lines = row.iter().map(|panel| panel.title_lines(width).len()).max();
            let mut legend_height = 0.0f64;
            for (column, panel) in row.iter().enumerate() {
                let left = MARGIN + column as f64 * width;
                let cell = Area::between((left, top), (left + width, top + height));
                panel.draw(&mut scene, cell, title_lines.unwrap_or(0));
                if !shared {
                    let legend = Legend::new(slice::from_ref(panel), width);
                    legend.draw(&mut scene, (cell.centre().0, cell.bottom));
                    legend_height = legend_height.max(legend.height());
                }
            }
            top += height + legend_height;
        }
        if shared {
            let legend = Legend::new(&self.panels, room);
            legend.draw(&mut scene, (middle, top));
            top += legend.height();
        }
        scene.size = (room + 2.0 * MARGIN, (top + MARGIN).ceil());
        scene
    }
}
