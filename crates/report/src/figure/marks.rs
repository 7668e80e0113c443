//! Turns a series into shapes: cut to the plot, thinned and dashed.

use std::collections::HashSet;

use super::plot::Plot;
use super::series::{Interval, Marks, Series};
use super::style::{Dash, Style, TICK_SIZE, marker_outline};
use crate::paint::{Anchor, Area, Point, Scene, Shape, Text};

pub(super) const LINE_WIDTH: f64 = 1.6;
pub(super) const MARKER_RADIUS: f64 = 3.2;
pub(super) const BAND_OPACITY: f64 = 0.22;
/// A scatter with more points than this keeps one per small square.
const MOST_MARKERS: usize = 1500;
/// Points of a line closer than this to the last one drawn are skipped.
const FINEST_STEP: f64 = 0.4;

impl Series {
    pub(super) fn draw(&self, scene: &mut Scene, plot: &Plot) {
        let (style, area) = (self.style, plot.area);
        let place = |points: &[Point]| points.iter().map(|&p| plot.place(p)).collect::<Vec<_>>();
        match &self.marks {
            Marks::Line { points, markers } => {
                let points = place(points);
                style.stroke(scene, &points, area, LINE_WIDTH);
                if *markers || points.len() == 1 {
                    style.scatter(scene, points, area);
                }
            }
            Marks::Scatter(points) => style.scatter(scene, place(points), area),
            Marks::Bars {
                tops,
                width,
                opacity,
            } => {
                let half = width * style.size / 2.0;
                for &(x, y) in tops {
                    let (top, foot) = (plot.place((x - half, y)), plot.place((x + half, 0.0)));
                    if is_finite(top) {
                        let bar = Area::between(area.clamp(top), area.clamp(foot));
                        scene
                            .shapes
                            .push(Shape::Rectangle(bar, style.colour.with_opacity(*opacity)));
                    }
                }
            }
            Marks::ErrorBars(intervals) => {
                for [(x, low), (_, high)] in ends(intervals, plot) {
                    let cap = |y: f64| [(x - 3.0, y), (x + 3.0, y)];
                    for line in [[(x, low), (x, high)], cap(low), cap(high)] {
                        style.stroke(scene, &line, area, 1.1);
                    }
                }
            }
            Marks::Band(intervals) => {
                let ends = ends(intervals, plot);
                let outline = ends
                    .iter()
                    .map(|end| end[0])
                    .chain(ends.iter().rev().map(|end| end[1]));
                let outline = outline.map(|point| area.clamp(point)).collect();
                scene.shapes.push(Shape::Polygon(
                    outline,
                    style.colour.with_opacity(BAND_OPACITY),
                ));
            }
            Marks::Events(positions) => {
                let mut tops: Vec<Point> = positions
                    .iter()
                    .map(|&x| (plot.place((x, 1.0)).0.round(), area.top))
                    .collect();
                tops.dedup();
                for &(x, top) in &tops {
                    style.stroke(scene, &[(x, top), (x, area.bottom)], area, 0.9);
                }
                style.scatter(scene, tops, area);
            }
            Marks::Level(level) => {
                let (_, y) = plot.place((1.0, *level));
                style.stroke(scene, &[(area.left, y), (area.right, y)], area, LINE_WIDTH);
            }
            Marks::Text(point, text) if area.contains(plot.place(*point)) => {
                let text = Text::new(
                    text,
                    plot.place(*point),
                    TICK_SIZE * style.size,
                    Anchor::Middle,
                );
                scene.text(Text {
                    colour: style.colour.solid(),
                    ..text
                });
            }
            Marks::Text(..) => {}
        }
    }
}

impl Style {
    /// Draws the parts of a line that lie in `area`.
    pub(super) fn stroke(&self, scene: &mut Scene, points: &[Point], area: Area, width: f64) {
        let width = width * self.size;
        let dashes = match self.dash {
            Dash::Solid => None,
            Dash::Dashed => Some((5.0, 2.5 + width)),
            Dash::Dotted => Some((0.6, 2.2 + width)),
        };
        let line = |points| Shape::Line {
            points,
            width,
            colour: self.colour.solid(),
            dashes,
        };
        let parts = visible_parts(points, area);
        scene.shapes.extend(parts.into_iter().map(line));
    }

    /// Draws a marker at each point in `area`: smaller and paler when there are many.
    pub(super) fn scatter(&self, scene: &mut Scene, mut centres: Vec<Point>, area: Area) {
        centres.retain(|&centre| area.contains(centre));
        let (shrink, opacity) = if self.crowded || centres.len() > 40 {
            (0.62, 0.7)
        } else {
            (1.0, 1.0)
        };
        let mut square = 1.0;
        while centres.len() > MOST_MARKERS {
            let mut taken = HashSet::new();
            centres.retain(|(x, y)| taken.insert(((x / square) as i32, (y / square) as i32)));
            square *= 1.3;
        }
        let outline = marker_outline(self.marker, MARKER_RADIUS * shrink * self.size);
        let colour = self.colour.with_opacity(opacity);
        scene.shapes.push(Shape::Stamps {
            outline,
            centres,
            colour,
        });
    }
}

fn is_finite((x, y): Point) -> bool {
    x.is_finite() && y.is_finite()
}

fn distance(a: Point, b: Point) -> f64 {
    (a.0 - b.0).hypot(a.1 - b.1)
}

fn between(from: Point, to: Point, share: f64) -> Point {
    (
        from.0 + share * (to.0 - from.0),
        from.1 + share * (to.1 - from.1),
    )
}

/// The placed ends of the intervals that can be drawn.
fn ends(intervals: &[Interval], plot: &Plot) -> Vec<[Point; 2]> {
    let placed = intervals
        .iter()
        .map(|&(x, low, high)| [plot.place((x, low)), plot.place((x, high))]);
    placed
        .filter(|ends| ends.iter().copied().all(is_finite))
        .collect()
}

/// The part of a segment inside `area` (Liang and Barsky's method).
fn clip(from: Point, to: Point, area: Area) -> Option<[Point; 2]> {
    let (dx, dy) = (to.0 - from.0, to.1 - from.1);
    let (mut enter, mut leave) = (0.0f64, 1.0f64);
    let edges = [
        (-dx, from.0 - area.left),
        (dx, area.right - from.0),
        (-dy, from.1 - area.top),
        (dy, area.bottom - from.1),
    ];
    for (speed, room) in edges {
        if speed < 0.0 {
            enter = enter.max(room / speed);
        } else if speed > 0.0 {
            leave = leave.min(room / speed);
        } else if room < -1e-6 {
            return None;
        }
    }
    (is_finite((dx, dy)) && enter <= leave)
        .then(|| [enter, leave].map(|share| area.clamp(between(from, to, share))))
}

fn visible_parts(points: &[Point], area: Area) -> Vec<Vec<Point>> {
    let mut parts: Vec<Vec<Point>> = Vec::new();
    for [from, to] in points
        .windows(2)
        .filter_map(|pair| clip(pair[0], pair[1], area))
    {
        match parts.last_mut() {
            Some(part) if distance(part[part.len() - 1], from) <= FINEST_STEP => {
                if distance(part[part.len() - 1], to) > FINEST_STEP {
                    part.push(to);
                }
            }
            _ => parts.push(vec![from, to]),
        }
    }
    parts
}
