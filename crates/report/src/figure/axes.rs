//! Lays a panel out: its title, its axes and the area left for data.

use super::axis::{Axis, Extent, Scale, Tick};
use super::field::Field;
use super::panel::Panel;
use super::plot::{Plot, SMALLEST_SIDE, frame};
use super::series::Marks;
use super::style::{Colour, LABEL_SIZE, LINE_HEIGHT, TICK_LENGTH, TICK_SIZE};
use crate::paint::{Anchor, Area, Scene, Text, font};

const TITLE_SIZE: f64 = 13.0;
const PADDING: f64 = 7.0;
/// Longer names of categories are cut short.
const WIDEST_TICK_LABEL: f64 = 130.0;

/// The labels along one axis.
struct Labels {
    ticks: Vec<Tick>,
    widest: f64,
    upright: bool,
}

impl Labels {
    fn new(axis: &Axis, scale: Scale, most: usize) -> Self {
        let mut ticks = scale.ticks(axis, most);
        for tick in &mut ticks {
            tick.label = font::shorten(&tick.label, TICK_SIZE, WIDEST_TICK_LABEL);
        }
        let widths = ticks.iter().map(|tick| font::width(&tick.label, TICK_SIZE));
        Self {
            widest: widths.fold(0.0, f64::max),
            ticks,
            upright: false,
        }
    }

    fn vertical(axis: &Axis, scale: Scale, length: f64) -> Self {
        let spacing = if axis.categories.is_empty() {
            26.0
        } else {
            TICK_SIZE + 1.0
        };
        Self::new(axis, scale, (length / spacing) as usize)
    }

    /// As many labels as fit side by side. Names that don't fit are turned upright instead.
    fn horizontal(axis: &Axis, scale: Scale, length: f64) -> Self {
        let fits = |labels: &Self| {
            let mut gaps = labels
                .ticks
                .windows(2)
                .map(|pair| (pair[1].share - pair[0].share).abs());
            gaps.all(|gap| gap * length >= labels.widest + 6.0)
        };
        let named = axis
            .categories
            .iter()
            .enumerate()
            .any(|(i, name)| *name != i.to_string());
        if named {
            let labels = Self::vertical(axis, scale, length);
            return Self {
                upright: !fits(&labels),
                ..labels
            };
        }
        let spacing = if axis.categories.is_empty() {
            36.0
        } else {
            TICK_SIZE
        };
        let mut fewer = (3..=(length / spacing) as usize)
            .rev()
            .map(|most| Self::new(axis, scale, most));
        fewer
            .find(fits)
            .unwrap_or_else(|| Self::new(axis, scale, 2))
    }
}

impl Panel {
    pub(super) fn title_lines(&self, width: f64) -> Vec<String> {
        font::wrap(&self.title, TITLE_SIZE, width - PADDING)
    }

    /// Draws the panel into `cell`, whose top `title_lines` lines are kept for the title.
    pub(super) fn draw(&self, scene: &mut Scene, cell: Area, title_lines: usize) {
        let top = cell.top + PADDING + title_lines as f64 * LINE_HEIGHT + 2.0;
        let (plot, labels) = self.lay_out(Area { top, ..cell });
        let lines = self.title_lines(cell.width());
        for (above, line) in lines.iter().rev().enumerate() {
            let half = font::width(line, TITLE_SIZE) / 2.0;
            let x = plot
                .area
                .centre()
                .0
                .min(cell.right - half)
                .max(cell.left + half);
            let y = top - 3.0 - (above as f64 + 0.5) * LINE_HEIGHT;
            scene.text(Text::new(line, (x, y), TITLE_SIZE, Anchor::Middle));
        }
        if !self.bare && self.field.is_none() {
            self.draw_grid(scene, &plot, &labels);
        }
        if let Some(field) = &self.field {
            field.draw(scene, &plot);
            field.draw_bar(scene, plot.area);
        }
        for series in &self.series {
            series.draw(scene, &plot);
        }
        if !self.bare || self.field.is_some() {
            frame(scene, plot.area);
        }
        if !self.bare {
            self.draw_labels(scene, &plot, &labels, cell);
        }
    }

    fn scales(&self) -> (Scale, Scale) {
        let (mut x, mut y) = (Extent::new(self.x.log), Extent::new(self.y.log));
        self.series
            .iter()
            .for_each(|series| series.extend(&mut x, &mut y));
        self.field
            .iter()
            .for_each(|field| field.extend(&mut x, &mut y));
        let bars = self
            .series
            .iter()
            .any(|series| matches!(series.marks, Marks::Bars { .. }));
        (
            Scale::new(&self.x, x, false),
            Scale::new(&self.y, y, bars && !self.y.log),
        )
    }

    /// Margins depend on the labels and labels on the room left, so this goes round a few times.
    fn lay_out(&self, cell: Area) -> (Plot, [Labels; 2]) {
        let (x, y) = self.scales();
        let name_room = |axis: &Axis| {
            if axis.label.is_empty() {
                0.0
            } else {
                LINE_HEIGHT + 2.0
            }
        };
        let bar_room = self.field.as_ref().map_or(0.0, Field::bar_room);
        let fit = |[left, right, bottom]: [f64; 3]| {
            let left = cell.left + PADDING + left;
            let right = (cell.right - PADDING - right.max(bar_room)).max(left + SMALLEST_SIDE);
            let bottom = (cell.bottom - PADDING - bottom).max(cell.top + SMALLEST_SIDE);
            let mut plot = Plot {
                area: Area {
                    left,
                    right,
                    bottom,
                    ..cell
                },
                x,
                y,
            };
            if self.equal_aspect {
                plot.equalise(self.field.is_some() || self.x.range.or(self.y.range).is_some());
            }
            let across = Labels::horizontal(&self.x, plot.x, plot.area.width());
            let up = Labels::vertical(&self.y, plot.y, plot.area.height());
            (plot, [across, up])
        };
        let mut margins = [0.0f64; 3];
        for _ in 0..if self.bare { 0 } else { 3 } {
            let (plot, [across, up]) = fit(margins);
            let beyond = across
                .ticks
                .last()
                .map_or(0.0, |tick| (1.0 - tick.share) * plot.area.width());
            let (overhang, depth) = if across.upright {
                (0.0, across.widest)
            } else {
                (across.widest / 2.0, TICK_SIZE)
            };
            // A common least width lines up the axes of panels above one another.
            let labels = up.widest.max(26.0);
            margins = [
                margins[0].max(name_room(&self.y) + labels + 2.0 * TICK_LENGTH),
                margins[1].max(overhang - beyond).max(4.0),
                margins[2].max(name_room(&self.x) + depth + 2.0 * TICK_LENGTH),
            ];
        }
        fit(margins)
    }

    fn draw_grid(&self, scene: &mut Scene, plot: &Plot, [across, up]: &[Labels; 2]) {
        let colour = Colour::GREY.with_opacity(0.2);
        for tick in across.ticks.iter().filter(|_| self.x.categories.is_empty()) {
            scene.line(
                vec![plot.at((tick.share, 0.0)), plot.at((tick.share, 1.0))],
                0.7,
                colour,
            );
        }
        for tick in up.ticks.iter().filter(|_| self.y.categories.is_empty()) {
            scene.line(
                vec![plot.at((0.0, tick.share)), plot.at((1.0, tick.share))],
                0.7,
                colour,
            );
        }
    }

    fn draw_labels(&self, scene: &mut Scene, plot: &Plot, [across, up]: &[Labels; 2], cell: Area) {
        const GAP: f64 = TICK_LENGTH + 3.0;
        let ink = Colour::BLACK.solid();
        for tick in &across.ticks {
            let (x, y) = plot.at((tick.share, 0.0));
            scene.line(vec![(x, y), (x, y + TICK_LENGTH)], 0.8, ink);
            scene.text(if across.upright {
                Text::new(&tick.label, (x, y + GAP), TICK_SIZE, Anchor::End).upright()
            } else {
                Text::new(
                    &tick.label,
                    (x, y + GAP + TICK_SIZE / 2.0),
                    TICK_SIZE,
                    Anchor::Middle,
                )
            });
        }
        for tick in &up.ticks {
            let (x, y) = plot.at((0.0, tick.share));
            scene.line(vec![(x - TICK_LENGTH, y), (x, y)], 0.8, ink);
            scene.text(Text::new(&tick.label, (x - GAP, y), TICK_SIZE, Anchor::End));
        }
        let (x, y) = plot.area.centre();
        let depth = if across.upright {
            across.widest
        } else {
            TICK_SIZE
        };
        let below = plot.area.bottom + GAP + depth + LINE_HEIGHT / 2.0 + 2.0;
        let beside = plot.area.left - GAP - up.widest - LINE_HEIGHT / 2.0 - 4.0;
        let name = font::shorten(&self.x.label, LABEL_SIZE, 2.0 * (cell.right - x));
        scene.text(Text::new(&name, (x, below), LABEL_SIZE, Anchor::Middle));
        let name = font::shorten(&self.y.label, LABEL_SIZE, 2.0 * (y - cell.top));
        scene.text(Text::new(&name, (beside, y), LABEL_SIZE, Anchor::Middle).upright());
    }
}
