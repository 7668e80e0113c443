//! What a panel shows: one set of values, and how it is drawn.

use super::axis::Extent;
use super::style::{Colour, Dash, Style};
use crate::paint::Point;

/// A position x with a low and a high y.
pub(super) type Interval = (f64, f64, f64);

#[derive(Clone, Debug)]
pub(super) enum Marks {
    Line {
        points: Vec<Point>,
        markers: bool,
    },
    Scatter(Vec<Point>),
    Bars {
        tops: Vec<Point>,
        width: f64,
        opacity: f64,
    },
    ErrorBars(Vec<Interval>),
    Band(Vec<Interval>),
    Events(Vec<f64>),
    Level(f64),
    Text(Point, String),
}

/// Values to draw in a [`Panel`](super::Panel). Those that are not finite are left out.
#[derive(Clone, Debug)]
pub struct Series {
    pub(super) marks: Marks,
    pub(super) style: Style,
    pub(super) label: Option<String>,
}

impl Series {
    fn new(marks: Marks) -> Self {
        let style = Style {
            colour: Colour::nth(0),
            marker: 0,
            dash: Dash::Solid,
            size: 1.0,
            crowded: false,
        };
        Self {
            marks,
            style,
            label: None,
        }
    }

    /// A line through the points, broken where one is not finite.
    pub fn line(points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        Self::new(Marks::Line {
            points: points.into_iter().collect(),
            markers: false,
        })
    }

    /// A marker at each point. A dense cloud is thinned where its markers would overlap.
    pub fn scatter(points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        Self::new(Marks::Scatter(points.into_iter().collect()))
    }

    /// A scatter whose markers have one size, however many points it has beside the others.
    pub fn cloud(points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        let mut series = Self::scatter(points);
        series.style.crowded = true;
        series
    }

    /// A bar from zero to each (x, height), 0.8 wide times [`size`](Self::size).
    pub fn bars(tops: impl IntoIterator<Item = (f64, f64)>) -> Self {
        Self::new(Marks::Bars {
            tops: tops.into_iter().collect(),
            width: 0.8,
            opacity: 1.0,
        })
    }

    /// A histogram of unit area, so that a density can be drawn over it.
    pub fn histogram(values: impl IntoIterator<Item = f64>, bins: usize) -> Self {
        let values: Vec<f64> = values
            .into_iter()
            .filter(|value| value.is_finite())
            .collect();
        let (low, high) = Extent::of(values.iter().copied()).range();
        let mut counts = vec![0.0; bins.max(1)];
        let (width, last) = ((high - low) / counts.len() as f64, counts.len() - 1);
        for value in &values {
            counts[(((value - low) / width) as usize).min(last)] += 1.0;
        }
        let tops = counts.iter().enumerate().map(|(bin, count)| {
            (
                low + (bin as f64 + 0.5) * width,
                count / (values.len() as f64 * width),
            )
        });
        Self::new(Marks::Bars {
            tops: tops.collect(),
            width,
            opacity: 0.5,
        })
    }

    /// A capped vertical bar for each (x, low, high).
    pub fn error_bars(intervals: impl IntoIterator<Item = (f64, f64, f64)>) -> Self {
        Self::new(Marks::ErrorBars(intervals.into_iter().collect()))
    }

    /// A pale band through each (x, low, high).
    pub fn band(intervals: impl IntoIterator<Item = (f64, f64, f64)>) -> Self {
        Self::new(Marks::Band(intervals.into_iter().collect()))
    }

    /// A vertical rule at each x, with a marker on top.
    pub fn events(positions: impl IntoIterator<Item = f64>) -> Self {
        Self::new(Marks::Events(positions.into_iter().collect())).dotted()
    }

    /// A horizontal rule across the panel.
    pub fn level(y: f64) -> Self {
        Self::new(Marks::Level(y))
    }

    /// Text centred on a point.
    pub fn text(x: f64, y: f64, text: impl Into<String>) -> Self {
        Self::new(Marks::Text((x, y), text.into())).colour(Colour::BLACK)
    }

    /// Names the series in the legend.
    #[must_use]
    pub fn label(mut self, label: impl Into<String>) -> Self {
        self.label = Some(label.into());
        self
    }

    /// Takes the colour and marker shape of group `index`.
    #[must_use]
    pub fn group(mut self, index: usize) -> Self {
        self.style.marker = index;
        self.colour(Colour::nth(index))
    }

    /// Sets the colour alone.
    #[must_use]
    pub fn colour(mut self, colour: Colour) -> Self {
        self.style.colour = colour;
        self
    }

    /// Draws lines in dashes.
    #[must_use]
    pub fn dashed(mut self) -> Self {
        self.style.dash = Dash::Dashed;
        self
    }

    /// Draws lines in dots.
    #[must_use]
    pub fn dotted(mut self) -> Self {
        self.style.dash = Dash::Dotted;
        self
    }

    /// Adds a marker at each point of a line.
    #[must_use]
    pub fn markers(mut self) -> Self {
        if let Marks::Line { markers, .. } = &mut self.marks {
            *markers = true;
        }
        self
    }

    /// Scales the width of lines and bars, and the size of markers and text.
    #[must_use]
    pub fn size(mut self, factor: f64) -> Self {
        if factor > 0.0 {
            self.style.size = factor.min(20.0);
        }
        self
    }

    /// Widens the extents to hold the series.
    pub(super) fn extend(&self, x: &mut Extent, y: &mut Extent) {
        let mut add = |(u, v): Point| {
            if x.accepts(u) && y.accepts(v) {
                x.add(u);
                y.add(v);
            }
        };
        match &self.marks {
            Marks::Line { points, .. } | Marks::Scatter(points) => {
                points.iter().copied().for_each(add);
            }
            Marks::Bars { tops, width, .. } => {
                let half = width * self.style.size / 2.0;
                for &(u, v) in tops {
                    [(u - half, v), (u + half, v), (u, 0.0)]
                        .into_iter()
                        .for_each(&mut add);
                }
            }
            Marks::ErrorBars(intervals) | Marks::Band(intervals) => {
                intervals
                    .iter()
                    .flat_map(|&(u, low, high)| [(u, low), (u, high)])
                    .for_each(add);
            }
            Marks::Text(point, _) => add(*point),
            Marks::Events(positions) => positions.iter().for_each(|&u| x.add(u)),
            Marks::Level(level) => y.add(*level),
        }
    }
}
