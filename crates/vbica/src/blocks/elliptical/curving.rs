//! One column under a warp of any curvature.

use math::simd;
use ndarray::{Array1, aview1};

use super::warp::Warp;
use crate::data::quantile;

/// The logarithm's pole stays this far from a column's edge, as a share of the distance from the
/// edge to the median. Nearer than that, the likelihood grows without bound on the last cell alone.
const LEAST_SHIFT: f64 = 0.03;

/// One column's cells, measured from their median.
pub(super) struct Column {
    cells: Vec<f64>,
    pub(super) median: f64,
    /// The lowest and highest exact cell. Beyond them a warp is straight.
    ends: [f64; 2],
    /// The lowest and highest curvature.
    pub(super) limits: [f64; 2],
    pub(super) rounding: f64,
}

impl Column {
    /// `exact` holds the exact cells with their weights, and `step` is their rounding step.
    pub(super) fn new(mut cells: Vec<f64>, mut exact: Vec<(f64, f64)>, step: f64) -> Self {
        exact.extend(exact.is_empty().then_some((0.0, 1.0)));
        let median = quantile(&mut exact, 0.5);
        cells.iter_mut().for_each(|cell| *cell -= median);
        let ends = [exact[0].0 - median, exact[exact.len() - 1].0 - median];
        // A pole within half a step of the edge would only stretch the rounding.
        let most = |bulk: f64| {
            if bulk > 0.0 {
                1.0 / (bulk + (LEAST_SHIFT * bulk).max(0.5 * step))
            } else {
                0.0
            }
        };
        Self {
            cells,
            median,
            ends,
            limits: [-most(ends[1]), most(-ends[0])],
            rounding: step * step / 12.0,
        }
    }

    /// For each cell: its image, ln of the slope there, and how each changes with the curvature.
    pub(super) fn images(&self, curvature: f64) -> [Vec<f64>; 4] {
        let within: Vec<f64> = self
            .cells
            .iter()
            .map(|cell| cell.clamp(self.ends[0], self.ends[1]))
            .collect();
        let mut logs: Vec<f64> = within.iter().map(|z| 1.0 + curvature * z).collect();
        let slopes: Vec<f64> = logs.iter().map(|inner| inner.recip()).collect();
        simd::ln_in_place(&mut logs);
        let (mut images, mut changes, mut turns) =
            (self.cells.clone(), within.clone(), within.clone());
        let radius = curvature.recip();
        for t in 0..within.len() {
            let (z, slope, beyond) = (within[t], slopes[t], self.cells[t] - within[t]);
            let (image, change) = match curvature == 0.0 {
                true => (z, -0.5 * z * z),
                false => (logs[t] * radius, (z * slope - logs[t] * radius) * radius),
            };
            (images[t], changes[t]) = (image + beyond * slope, change - beyond * z * slope * slope);
            (logs[t], turns[t]) = (-logs[t], -z * slope);
        }
        [images, changes, logs, turns]
    }

    /// The warp of this curvature, up to `far` along its long tail. The cells get mean 0 and variance 1.
    pub(super) fn warp(&self, curvature: f64, far: f64, weights: &[f64]) -> Warp {
        let (sign, near) = (curvature.signum(), self.ends[usize::from(curvature < 0.0)]);
        let ([images, ..], weights) = (self.images(curvature), aview1(weights));
        let logs = Array1::from(images) * curvature - curvature.abs().ln();
        let centre = logs.dot(&weights) / weights.sum();
        Warp {
            sign,
            edge: self.median + near,
            span: (far - sign * (self.median + near)).max(self.ends[1] - self.ends[0]),
            shift: curvature.abs().recip() - near.abs(),
            centre,
            unit: ((logs - centre).pow2().dot(&weights) / weights.sum()).sqrt(),
        }
    }
}
