//! Values shown as colours: heat maps, pictures and maps, and their colour bar.

use plotters::style::{Color, RGBColor, WHITE};

use super::axis::{Axis, Extent, Scale};
use super::plot::{Plot, frame};
use super::style::{LABEL_SIZE, LINE_HEIGHT, Shading, TICK_LENGTH, TICK_SIZE};
use crate::paint::{Anchor, Area, Picture, Point, Scene, Shape, Text, font};
use crate::text::{fixed, format_number};

const BAR_GAP: f64 = 10.0;
const BAR_WIDTH: f64 = 11.0;
const BAR_TICKS: usize = 6;

#[derive(Clone, Debug)]
pub(super) enum Places {
    Grid { columns: usize },
    Tiles { centres: Vec<Point>, side: f64 },
}

impl Places {
    /// Squares as wide as the typical gap between neighbours, so that a regular layout is filled.
    pub(super) fn tiles(centres: Vec<Point>) -> Self {
        let nearest = |a: &Point| {
            let gaps = centres
                .iter()
                .map(|b| (a.0 - b.0).abs().max((a.1 - b.1).abs()));
            gaps.filter(|&gap| gap > 0.0).min_by(f64::total_cmp)
        };
        let mut gaps: Vec<f64> = centres.iter().filter_map(nearest).collect();
        gaps.sort_by(f64::total_cmp);
        let side = gaps.get(gaps.len() / 4).copied().unwrap_or(1.0);
        Self::Tiles { centres, side }
    }
}

#[derive(Clone, Debug)]
pub(super) struct Field {
    pub places: Places,
    values: Vec<f64>,
    pub shading: Shading,
    pub range: Option<(f64, f64)>,
    pub label: String,
    pub annotated: bool,
}

impl Field {
    pub(super) fn new(places: Places, values: Vec<f64>) -> Self {
        let shading = Shading::Sequential;
        Self {
            places,
            values,
            shading,
            range: None,
            label: String::new(),
            annotated: false,
        }
    }

    fn scale(&self) -> Scale {
        let values = self.values.iter().copied();
        let (low, high) = self.range.unwrap_or_else(|| match self.shading {
            Shading::Diverging => Extent::of(values.flat_map(|value| [value, -value])).range(),
            _ => Extent::of(values).range(),
        });
        Scale::linear(low, high)
    }

    /// Opposite corners of the cell of value `index`, in the data's units.
    fn cell(&self, index: usize) -> [Point; 2] {
        let ((x, y), half) = match &self.places {
            Places::Grid { columns } => (((index % columns) as f64, (index / columns) as f64), 0.5),
            Places::Tiles { centres, side } => (centres[index], 0.48 * side),
        };
        [(x - half, y - half), (x + half, y + half)]
    }

    pub(super) fn extend(&self, x: &mut Extent, y: &mut Extent) {
        for (u, v) in (0..self.values.len()).flat_map(|index| self.cell(index)) {
            x.add(u);
            y.add(v);
        }
    }

    pub(super) fn draw(&self, scene: &mut Scene, plot: &Plot) {
        let scale = self.scale();
        let pixels: Vec<RGBColor> = self
            .values
            .iter()
            .map(|&value| self.shading.colour(scale.share(value)))
            .collect();
        let area_of = |index: usize| {
            let [a, b] = self
                .cell(index)
                .map(|corner| plot.area.clamp(plot.place(corner)));
            Area::between(a, b)
        };
        if matches!(self.places, Places::Tiles { .. }) {
            let tiles = pixels.iter().enumerate();
            scene
                .shapes
                .extend(tiles.map(|(i, c)| Shape::Rectangle(area_of(i), c.to_rgba())));
        }
        if self.annotated && !pixels.is_empty() {
            self.annotate(scene, &pixels, area_of);
        }
        if let Places::Grid { columns } = self.places {
            scene.pictures.push(Picture {
                area: plot.area,
                columns,
                pixels,
            });
        }
    }

    fn annotate(&self, scene: &mut Scene, colours: &[RGBColor], area_of: impl Fn(usize) -> Area) {
        const SIZE: f64 = TICK_SIZE - 1.0;
        let cell = area_of(0);
        if cell.height() < SIZE {
            return;
        }
        let power = self.scale().span().log10().round();
        let label = |&value: &f64| match value {
            _ if value.is_nan() => String::new(),
            _ if power.abs() > 4.0 => format_number(value),
            _ => fixed(value, (2.0 - power).max(0.0) as usize),
        };
        let labels: Vec<String> = self.values.iter().map(label).collect();
        if labels
            .iter()
            .any(|label| font::width(label, SIZE) + 2.0 > cell.width())
        {
            return;
        }
        for (index, (label, &RGBColor(red, green, blue))) in labels.iter().zip(colours).enumerate()
        {
            let mut text = Text::new(label, area_of(index).centre(), SIZE, Anchor::Middle);
            if 0.3 * f64::from(red) + 0.59 * f64::from(green) + 0.11 * f64::from(blue) < 125.0 {
                text.colour = WHITE.to_rgba();
            }
            scene.text(text);
        }
    }

    /// The width that the colour bar and its labels need; pictures have none.
    pub(super) fn bar_room(&self) -> f64 {
        if self.shading == Shading::Grey {
            return 0.0;
        }
        let ticks = self.scale().ticks(&Axis::default(), BAR_TICKS);
        let labels = ticks
            .iter()
            .map(|tick| font::width(&tick.label, TICK_SIZE))
            .fold(0.0, f64::max);
        let name = if self.label.is_empty() {
            0.0
        } else {
            LINE_HEIGHT + 2.0
        };
        BAR_GAP + BAR_WIDTH + TICK_LENGTH + labels + name
    }

    pub(super) fn draw_bar(&self, scene: &mut Scene, plot: Area) {
        const STEPS: u8 = 127;
        if self.shading == Shading::Grey {
            return;
        }
        let left = plot.right + BAR_GAP;
        let area = Area {
            left,
            right: left + BAR_WIDTH,
            ..plot
        };
        let shares = (0..=STEPS)
            .rev()
            .map(|step| f64::from(step) / f64::from(STEPS));
        let pixels = shares.map(|share| self.shading.colour(share)).collect();
        scene.pictures.push(Picture {
            area,
            columns: 1,
            pixels,
        });
        frame(scene, area);
        for tick in self.scale().ticks(
            &Axis::default(),
            BAR_TICKS.min((area.height() / LINE_HEIGHT) as usize),
        ) {
            let at = (
                area.right + TICK_LENGTH,
                area.bottom - tick.share * area.height(),
            );
            scene.text(Text::new(&tick.label, at, TICK_SIZE, Anchor::Start));
        }
        let at = (
            plot.right + self.bar_room() - LINE_HEIGHT / 2.0,
            area.centre().1,
        );
        scene.text(Text::new(&self.label, at, LABEL_SIZE, Anchor::Middle).upright());
    }
}
