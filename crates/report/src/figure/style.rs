//! Colours, markers and dashes that colour-blind readers can tell apart.

use std::f64::consts::TAU;

use plotters::style::colors::colormaps::ViridisRGB;
use plotters::style::{RGBAColor, RGBColor};

use crate::paint::Point;

pub(super) const LABEL_SIZE: f64 = 12.0;
pub(super) const TICK_SIZE: f64 = 11.0;
pub(super) const LINE_HEIGHT: f64 = 16.0;
pub(super) const TICK_LENGTH: f64 = 4.0;

/// The colour of a series.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Colour(u32);

impl Colour {
    /// Nearly black.
    pub const BLACK: Self = Self(0x1b1b1b);
    /// Mid grey, for what should stay in the background.
    pub const GREY: Self = Self(0x999999);

    /// The colours of Okabe and Ito, in turn. Their yellow is darkened to show on white.
    pub fn nth(index: usize) -> Self {
        const PALETTE: [u32; 8] = [
            0x0072b2, 0xd55e00, 0x009e73, 0xcc79a7, 0xe69f00, 0x56b4e9, 0x1b1b1b, 0xc9bb1e,
        ];
        Self(PALETTE[index % PALETTE.len()])
    }

    pub(super) fn with_opacity(self, opacity: f64) -> RGBAColor {
        let [_, red, green, blue] = self.0.to_be_bytes();
        RGBAColor(red, green, blue, opacity)
    }

    pub(super) fn solid(self) -> RGBAColor {
        self.with_opacity(1.0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Dash {
    Solid,
    Dashed,
    Dotted,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Style {
    pub colour: Colour,
    pub marker: usize,
    pub dash: Dash,
    /// A factor on line widths, marker radii, bar widths and text sizes.
    pub size: f64,
    /// Whether markers are small and see-through however few they are.
    pub crowded: bool,
}

/// The corners of marker `index`. Seven shapes against eight colours give 56 distinct pairs.
pub(super) fn marker_outline(index: usize, radius: f64) -> Vec<Point> {
    // Corners, turns from straight up, and the radii of even and odd corners for a like area.
    const MARKERS: [(usize, f64, f64, f64); 7] = [
        (10, 0.0, 1.0, 1.0),
        (3, 0.0, 1.4, 1.4),
        (4, 0.125, 1.2, 1.2),
        (4, 0.0, 1.25, 1.25),
        (3, 0.5, 1.4, 1.4),
        (10, 0.0, 1.5, 0.65),
        (8, 0.125, 1.5, 0.55),
    ];
    let (corners, turns, even, odd) = MARKERS[index % MARKERS.len()];
    (0..corners)
        .map(|corner| {
            let angle = TAU * (turns + corner as f64 / corners as f64);
            let reach = radius * if corner % 2 == 0 { even } else { odd };
            (reach * angle.sin(), -reach * angle.cos())
        })
        .collect()
}

/// How values become colours.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Shading {
    Sequential,
    /// Blue below zero, red above.
    Diverging,
    /// White to black.
    Grey,
}

impl Shading {
    /// The colour `share` of the way along the scale; light grey for NaN.
    pub(super) fn colour(self, share: f64) -> RGBColor {
        if share.is_nan() {
            return RGBColor(0xdd, 0xdd, 0xdd);
        }
        let share = share.clamp(0.0, 1.0);
        let stops: &[[u8; 3]] = match self {
            Self::Sequential => return ViridisRGB::get_color(share),
            Self::Diverging => &[
                [5, 69, 130],
                [103, 169, 207],
                [247, 247, 247],
                [239, 138, 98],
                [150, 20, 35],
            ],
            Self::Grey => &[[255; 3], [0; 3]],
        };
        let position = share * (stops.len() - 1) as f64;
        let below = (position as usize).min(stops.len() - 2);
        let [red, green, blue] = [0, 1, 2].map(|channel| {
            let (low, high) = (
                f64::from(stops[below][channel]),
                f64::from(stops[below + 1][channel]),
            );
            (low + (high - low) * (position - below as f64)).round() as u8
        });
        RGBColor(red, green, blue)
    }
}
