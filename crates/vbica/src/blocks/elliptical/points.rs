//! Rows in the clusters' space, eight to a record.

use std::sync::Arc;

use math::simd::{LANES, Pack};
use ndarray::{Array1, Array2};

use super::space::Space;
use crate::data::{Cell, Rows};
use crate::gating::Parameters;

/// In the bound every cell is uncertain by at least this variance, which keeps a cluster that lies
/// exactly in a plane finite.
const LEAST_BLUR: f64 = 1e-9;
/// A censored cell is first taken to lie this far beyond its limit, on average.
const FIRST_EXCESS: f64 = 0.3;

/// A cell that is known only to lie beyond a limit. Its mean and variance are among the points.
#[derive(Clone, Copy, Debug)]
pub(super) struct Censored {
    pub(super) row: usize,
    pub(super) dimension: usize,
    pub(super) limit: f64,
    /// 1 if it lies above the limit, and −1 if below.
    pub(super) side: f64,
    /// The entropy of its posterior.
    pub(super) entropy: f64,
}

#[derive(Clone, Debug)]
pub(super) struct Points {
    pub(super) space: Arc<Space>,
    pub(super) size: usize,
    /// `size` packs for every eight rows, with NaN in the gaps.
    pub(super) values: Vec<Pack>,
    /// The variance of each value, from rounding or censoring.
    pub(super) blurs: Vec<Pack>,
    /// What each row's log density gains from the warps' slopes and its censored cells' entropies.
    pub(super) constants: Vec<f64>,
    /// The dimensions of all the gaps, and where each row's begin.
    gaps: Vec<usize>,
    starts: Vec<usize>,
    /// In the order of the rows.
    pub(super) censored: Vec<Censored>,
}

impl Points {
    /// In the bound a rounded value is spread over its step. A density takes it as it is.
    pub(super) fn new(space: &Arc<Space>, rows: &Rows, parameters: Parameters) -> Self {
        let (size, scaling) = (space.size(), rows.scaling);
        let packs = vec![Pack::ZERO; rows.list.len().div_ceil(LANES) * size];
        let mut points = Self {
            space: space.clone(),
            size,
            values: packs.clone(),
            blurs: packs,
            constants: Vec::with_capacity(rows.list.len()),
            gaps: Vec::new(),
            starts: vec![0],
            censored: Vec::new(),
        };
        let doubt = f64::from(parameters == Parameters::Averaged);
        let roundings: Vec<f64> = (0..rows.columns()).map(|n| scaling.rounding(n)).collect();
        let mut cells = Array1::zeros(rows.columns());
        for (t, row) in rows.list.iter().enumerate() {
            cells
                .iter_mut()
                .enumerate()
                .for_each(|(n, cell)| *cell = rows.value(row, n));
            let mut constant = if row.dependent {
                space.basis.ln_jacobian
            } else {
                space.basis.solve(cells.view_mut())
            };
            for (j, &n) in space.basis.kept.iter().enumerate() {
                let solved = rows.cells(row)[n].is_nan() && !cells[n].is_nan();
                let (value, blur) = match if solved {
                    Cell::Exact
                } else {
                    rows.read(row, n)
                } {
                    Cell::Exact => {
                        let (value, slope) = space.at(j, cells[n]);
                        constant += if space.warps[j].is_some() {
                            slope.ln()
                        } else {
                            0.0
                        };
                        (value, doubt * (roundings[n] * slope * slope + LEAST_BLUR))
                    }
                    Cell::Missing => {
                        points.gaps.push(j);
                        (f64::NAN, 0.0)
                    }
                    cell => {
                        let side = if cell == Cell::Above { 1.0 } else { -1.0 };
                        let limit = space.at(j, rows.limit(row, n, side)).0;
                        // An exponential tail.
                        let entropy = 1.0 + FIRST_EXCESS.ln();
                        points.censored.push(Censored {
                            row: t,
                            dimension: j,
                            limit,
                            side,
                            entropy,
                        });
                        constant += entropy;
                        (limit + side * FIRST_EXCESS, FIRST_EXCESS * FIRST_EXCESS)
                    }
                };
                points.set(t, j, value, blur);
            }
            points.constants.push(constant);
            points.starts.push(points.gaps.len());
        }
        points
    }

    pub(super) fn len(&self) -> usize {
        self.constants.len()
    }

    pub(super) fn has_missing(&self) -> bool {
        !self.gaps.is_empty()
    }

    #[inline(always)]
    pub(super) fn has_missing_among(&self, rows: std::ops::Range<usize>) -> bool {
        self.starts[rows.start] < self.starts[rows.end.min(self.len())]
    }

    /// The dimensions of a row's gaps, rising.
    #[inline(always)]
    pub(super) fn missing(&self, row: usize) -> &[usize] {
        &self.gaps[self.starts[row]..self.starts[row + 1]]
    }

    /// A row's part of `values` or `blurs`.
    #[inline(always)]
    pub(super) fn lane<'a>(
        &self,
        packs: &'a [Pack],
        row: usize,
    ) -> impl Iterator<Item = f64> + use<'a> {
        packs[row / LANES * self.size..][..self.size]
            .iter()
            .map(move |pack| pack.0[row % LANES])
    }

    /// Every `stride`-th point, with its missing cells at 0.
    pub(super) fn at_centre(&self, stride: usize) -> Array2<f64> {
        let rows = (0..self.len()).step_by(stride);
        let cells = rows.flat_map(|t| self.lane(&self.values, t));
        let cells = cells.map(|value| if value.is_nan() { 0.0 } else { value });
        Array2::from_shape_vec((self.len().div_ceil(stride), self.size), cells.collect())
            .expect("whole rows")
    }

    /// Each dimension's blur, summed over rows with these weights.
    pub(super) fn summed_blurs(&self, weights: &[f64]) -> Array1<f64> {
        let mut sums = vec![Pack::ZERO; self.size];
        for (blurs, weights) in self
            .blurs
            .chunks_exact(self.size)
            .zip(weights.chunks(LANES))
        {
            let weights = Pack::padded(weights).0;
            for (sum, blur) in sums.iter_mut().zip(blurs) {
                sum.0 = std::array::from_fn(|lane| sum.0[lane] + weights[lane] * blur.0[lane]);
            }
        }
        sums.iter().map(Pack::sum).collect()
    }

    pub(super) fn set(&mut self, row: usize, dimension: usize, value: f64, blur: f64) {
        let (pack, lane) = (row / LANES * self.size + dimension, row % LANES);
        (self.values[pack].0[lane], self.blurs[pack].0[lane]) = (value, blur);
    }
}
