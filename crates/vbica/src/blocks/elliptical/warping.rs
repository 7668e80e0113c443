//! Choosing which columns to warp, and how far.
//!
//! A column's warp is y = ln(1 + κ z) / κ, where z is the distance from its median. κ = 0 leaves
//! it alone, and the sign of κ is that of the skew. So no choice depends on a column's unit, sign or
//! origin. Columns that multiply, such as lengths and areas, gain only by being warped together, so
//! all the curvatures κ take Newton steps at once. They are judged within the components, so that
//! groups side by side are not taken for skew.

use math::linalg;
use ndarray::{Array1, Array2, ArrayView1, Axis, aview1, s};

use super::curving::Column;
use super::fitting::Measured;
use super::prior::{invert, shrunk, trace};
use super::space::{Space, warp_price};
use super::warp::Warp;
use crate::data::{Cell, Rows};
use crate::gating::{Lines, most_likely};

/// Warps are judged on at most about this many rows.
const MOST_ROWS: usize = 2500;
/// A curvature below this is none.
const STRAIGHT: f64 = 1e-4;
/// The most Newton steps, and halvings of each.
const STEPS: usize = 12;
const HALVINGS: usize = 4;
/// A step, or a change of warps, is worth making if it gains this many nats, and this many a cell.
const LEAST_GAIN: (f64, f64) = (0.5, 5e-4);

/// The rows of each component in turn, as a function of the curvatures.
struct Problem {
    columns: Vec<Column>,
    weights: Vec<f64>,
    /// The roots of the weights times ⟨u⟩.
    roots: Vec<f64>,
    /// Each component's places among the rows, and its volume.
    components: Vec<(std::ops::Range<usize>, f64)>,
    /// The rows that the common shape is worth, and its shrinkage.
    prior: (f64, f64),
    price: f64,
    least_gain: f64,
}

/// The log likelihood less the warps' price, its slope and its Gauss–Newton curvature.
struct Point {
    curvatures: Array1<f64>,
    value: f64,
    slope: Array1<f64>,
    information: Array2<f64>,
}

/// The space whose warps suit these components, unless that is their own.
pub(super) fn improved(fit: &Measured, rows: &Rows, weights: &Lines) -> Option<Space> {
    let (space, problem) = (&fit.points.space, Problem::new(fit, rows, weights)?);
    let now = |(column, warp): (&Column, &Option<Warp>)| {
        let of = |warp: Warp| {
            warp.sign / (warp.shift + (warp.sign * (column.median - warp.edge)).max(0.0))
        };
        warp.map_or(0.0, of)
            .clamp(column.limits[0], column.limits[1])
    };
    let mut best = problem.at(problem.columns.iter().zip(&space.warps).map(now).collect())?;
    let first = best.value;
    for _ in 0..STEPS {
        let Some(better) = problem.step(&best) else {
            break;
        };
        best = better;
    }
    let warp = |(j, &curvature): (usize, &f64)| {
        // The rows that seem wild now may be the long tail.
        let values = rows
            .list
            .iter()
            .map(|row| curvature.signum() * rows.value(row, space.basis.kept[j]));
        (curvature != 0.0).then(|| {
            problem.columns[j].warp(curvature, values.fold(f64::MIN, f64::max), &problem.weights)
        })
    };
    (best.value > first + problem.least_gain).then(|| Space {
        warps: best.curvatures.iter().enumerate().map(warp).collect(),
        basis: space.basis.clone(),
    })
}

impl Problem {
    fn new(fit: &Measured, rows: &Rows, weights: &Lines) -> Option<Self> {
        let (space, stride) = (&fit.points.space, rows.list.len().div_ceil(MOST_ROWS));
        let is_inside = |&t: &usize| {
            weights.iter().map(|line| line[t]).sum::<f64>() > 0.5 * rows.list[t].weight
        };
        let inside = (0..rows.list.len()).step_by(stride).filter(is_inside);
        let mut members: Vec<(usize, usize)> =
            inside.map(|t| (most_likely(weights, t), t)).collect();
        members.sort_unstable();
        let weight = |&(_, t): &(usize, usize)| stride as f64 * rows.list[t].weight;
        let column = |(j, &n): (usize, &usize)| {
            let (mut cells, mut exact) = (Vec::new(), Vec::new());
            for member in &members {
                let row = &rows.list[member.1];
                if rows.read(row, n) == Cell::Exact {
                    exact.push((rows.value(row, n), weight(member)));
                    cells.push(rows.value(row, n));
                } else {
                    cells.push(space.invert(j, fit.complete()[(member.1, j)]));
                }
            }
            Column::new(
                cells,
                exact,
                rows.scaling.resolutions[n].step / rows.scaling.scale[n],
            )
        };
        let (mut components, mut start) = (Vec::new(), 0);
        for own in members.chunk_by(|a, b| a.0 == b.0) {
            components.push((
                start..start + own.len(),
                fit.ellipses.clusters[own[0].0].volume,
            ));
            start += own.len();
        }
        (members.len() > 2 * components.len()).then(|| Self {
            columns: space.basis.kept.iter().enumerate().map(column).collect(),
            weights: members.iter().map(weight).collect(),
            roots: members
                .iter()
                .map(|own| (weight(own) * fit.scale(own.0, own.1)).sqrt())
                .collect(),
            prior: (fit.ellipses.shapes.freedom, fit.ellipses.shapes.shrinkage()),
            price: warp_price(rows.weight),
            least_gain: LEAST_GAIN.0 + LEAST_GAIN.1 * rows.weight * space.size() as f64,
            components,
        })
    }

    fn at(&self, curvatures: Array1<f64>) -> Option<Point> {
        let (size, weights) = (self.columns.len(), aview1(&self.weights));
        // Each column's images and then their changes, centred within each component.
        let mut lines = Array2::zeros((2 * size, weights.len()));
        let mut blurs = vec![Array2::<f64>::zeros((2, size)); self.components.len()];
        let (mut slope, mut information) = (Array1::zeros(size), Array2::zeros((size, size)));
        let mut value = -self.price * curvatures.iter().filter(|&&own| own != 0.0).count() as f64;
        for (j, column) in self.columns.iter().enumerate() {
            let [images, changes, ln_slopes, turns] = column.images(curvatures[j]);
            value += weights.dot(&aview1(&ln_slopes));
            slope[j] = weights.dot(&aview1(&turns));
            for ((span, _), blurs) in self.components.iter().zip(&mut blurs) {
                let (roots, weights) = (&self.roots[span.clone()], &self.weights[span.clone()]);
                for (line, values) in [(j, &images), (size + j, &changes)] {
                    let out = lines.slice_mut(s![line, span.clone()]).into_slice()?;
                    centre(&values[span.clone()], roots, out);
                }
                let mut sums = [0.0; 5];
                for (&turn, &weight) in turns[span.clone()].iter().zip(weights) {
                    let blur = weight * (1.0 + curvatures[j] * turn).powi(2);
                    let terms = [
                        weight,
                        weight * turn,
                        weight * turn * turn,
                        blur,
                        blur * turn,
                    ];
                    sums = std::array::from_fn(|i| sums[i] + terms[i]);
                }
                information[(j, j)] += sums[2] - sums[1] * sums[1] / sums[0];
                (blurs[(0, j)], blurs[(1, j)]) =
                    (column.rounding * sums[3], column.rounding * sums[4]);
            }
        }
        let (mut scatters, mut common) = (Vec::new(), Array2::zeros((size, size)));
        for ((span, volume), blurs) in self.components.iter().zip(&blurs) {
            let own = lines.slice(s![.., span.clone()]);
            let mut scatter = linalg::product(own, own.t());
            for j in 0..size {
                scatter[(j, j)] = scatter[(j, j)] * (1.0 + 1e-9) + blurs[(0, j)];
                scatter[(size + j, j)] += blurs[(1, j)];
                scatter[(j, size + j)] += blurs[(1, j)];
            }
            common.scaled_add(
                1.0 / (volume * weights.sum()),
                &scatter.slice(s![..size, ..size]),
            );
            scatters.push(scatter);
        }
        let (common, mut precisions) = (shrunk(&common, self.prior.1), Vec::new());
        let (mut along, mut lengths) = (Array1::<f64>::zeros(size), Array1::<f64>::zeros(size));
        for ((span, volume), scatter) in self.components.iter().zip(&scatters) {
            let (own, rows) = (
                scatter.slice(s![..size, ..size]).to_owned(),
                weights.slice(s![span.clone()]).sum(),
            );
            let (precision, ln_spread) =
                invert(&((&own + self.prior.0 * volume * &common) / (rows + self.prior.0)))?;
            value -= 0.5 * (rows * ln_spread + trace(&precision, &own));
            along += &(&precision.diag() * &scatter.slice(s![size.., ..size]).diag());
            lengths += &(&precision.diag() * &own.diag());
            precisions.push(precision);
        }
        // The part of a change that only rescales its column is undone by the covariances.
        let rescaling = along / lengths;
        slope.scaled_add(-weights.sum(), &rescaling);
        for (scatter, precision) in scatters.iter().zip(&precisions) {
            for ((j, k), entry) in precision.indexed_iter() {
                let with =
                    |other: usize| scatter[(size + j, other)] - rescaling[j] * scatter[(j, other)];
                slope[j] -= entry * with(k);
                information[(j, k)] += entry * (with(size + k) - rescaling[k] * with(k));
            }
        }
        value.is_finite().then_some(Point {
            curvatures,
            value,
            slope,
            information,
        })
    }

    /// The best curvatures by the quadratic model at a point. A warp goes if it is not worth its price.
    fn proposal(&self, from: &Point) -> Option<Array1<f64>> {
        let is_free = |&j: &usize| {
            let (limit, slope) = (
                self.columns[j].limits[usize::from(from.slope[j] > 0.0)],
                from.slope[j],
            );
            (limit - from.curvatures[j]) * slope > 0.0 && from.information[(j, j)] > 0.0
        };
        let free: Vec<usize> = (0..self.columns.len()).filter(is_free).collect();
        let information = from
            .information
            .select(Axis(0), &free)
            .select(Axis(1), &free);
        let mut covariance = invert(&Some(information).filter(|_| !free.is_empty())?)?.0;
        let mut best = from.curvatures.select(Axis(0), &free)
            + covariance.dot(&from.slope.select(Axis(0), &free));
        let mut kept: Vec<usize> = (0..free.len()).collect();
        loop {
            let worth = |at: usize| {
                (
                    0.5 * best[kept[at]].powi(2) / covariance[(kept[at], kept[at])],
                    at,
                )
            };
            let least = (0..kept.len())
                .map(worth)
                .min_by(|a, b| a.0.total_cmp(&b.0));
            let Some((_, at)) = least.filter(|least| least.0 < self.price) else {
                break;
            };
            let i = kept.swap_remove(at);
            let line = covariance.column(i).to_owned();
            let factor = -best[i] / line[i];
            best.scaled_add(factor, &line);
            covariance
                .indexed_iter_mut()
                .for_each(|((j, k), entry)| *entry -= line[j] * line[k] / line[i]);
        }
        let mut curvatures = from.curvatures.clone();
        for (i, &j) in free.iter().enumerate() {
            curvatures[j] = if kept.contains(&i) { best[i] } else { 0.0 };
        }
        Some(curvatures)
    }

    fn step(&self, from: &Point) -> Option<Point> {
        let mut step = self.proposal(from)? - &from.curvatures;
        for _ in 0..HALVINGS {
            let allowed = |(column, own): (&Column, f64)| {
                Some(own.clamp(column.limits[0], column.limits[1]))
                    .filter(|own| own.abs() > STRAIGHT)
                    .unwrap_or(0.0)
            };
            let next: Array1<f64> = self
                .columns
                .iter()
                .zip(&from.curvatures + &step)
                .map(allowed)
                .collect();
            let warps = |all: ArrayView1<f64>| all.iter().filter(|&&own| own != 0.0).count() as f64;
            let saved = self.price * (warps(from.curvatures.view()) - warps(next.view()));
            if 0.5 * from.slope.dot(&step).max(0.0) + saved < self.least_gain {
                return None;
            } else if let Some(next) = self.at(next).filter(|next| next.value > from.value) {
                return Some(next);
            }
            step *= 0.5;
        }
        None
    }
}

/// The values less their mean, each times its root. The mean is weighted by the roots' squares.
fn centre(values: &[f64], roots: &[f64], out: &mut [f64]) {
    (out.iter_mut().zip(values).zip(roots)).for_each(|((out, value), root)| *out = value * root);
    let mean = aview1(out).dot(&aview1(roots)) / aview1(roots).dot(&aview1(roots));
    (out.iter_mut().zip(roots)).for_each(|(out, root)| *out -= mean * root);
}
