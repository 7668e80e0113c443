//! Choosing which columns to warp, and how far.
//!
//! A column is judged within rough clusters and given the other columns, so that groups side by
//! side are not taken for skew.

use ndarray::Array1;

use super::climb::Climb;
use super::space::Space;
use super::warp::Warp;
use crate::assignment::{Parameters, most_likely};
use crate::data::{Cell, Rows, quantile};

/// The shifts that are tried, as multiples of the distance from a column's edge to its median.
const SHIFTS: [f64; 7] = [4.0, 2.0, 1.0, 0.5, 0.25, 0.1, 0.03];
/// A warp must gain this many nats a cell. Less is not worth the risk of hiding a small group.
const LEAST_GAIN: f64 = 0.03;
/// A cluster's residual variance is drawn towards the common one by at most this many rows.
const MOST_POOLING: f64 = 200.0;
/// Warps are judged on at most about this many rows.
const MOST_ROWS: usize = 1200;

/// One exact cell of the column in question.
struct Observation {
    cluster: usize,
    weight: f64,
    /// ⟨u⟩.
    scale: f64,
    value: f64,
    /// What the other columns predict, in the clusters' space.
    predicted: f64,
}

/// The space with each column's best warp, given the clusters of `fit`.
pub(super) fn improved(space: &Space, fit: &Climb) -> Space {
    let (rows, laws) = (fit.rows, fit.ellipses.laws(Parameters::Averaged));
    let stride = rows.list.len().div_ceil(MOST_ROWS);
    let inside = (0..rows.list.len())
        .step_by(stride)
        .filter(|&t| fit.assigned.outlier[t] < 0.5);
    let view = |t: usize| {
        let c = most_likely(&fit.assigned.probabilities, t);
        let offset = laws[c].offset(&fit.points, t).0;
        (
            t,
            c,
            laws[c].scale(&fit.points, t, fit.distances[c].squares[t]),
            offset,
        )
    };
    let mut views: Vec<(usize, usize, f64, Array1<f64>)> = inside.map(view).collect();
    let pooling = (fit.ellipses.shapes.freedom - space.size() as f64).min(MOST_POOLING);
    let mut better = space.clone();
    for (j, &n) in space.basis.kept.iter().enumerate() {
        let is_exact = |t: usize| rows.read(&rows.list[t], n) == Cell::Exact;
        let observe = |&(t, cluster, scale, ref offset): &(usize, usize, f64, Array1<f64>)| {
            let precision = laws[cluster].precision.row(j);
            let (weight, value) = (rows.list[t].weight, rows.value(&rows.list[t], n));
            Observation {
                cluster,
                weight,
                scale,
                value,
                predicted: offset[j] - precision.dot(offset) / precision[j],
            }
        };
        let cells: Vec<Observation> = views
            .iter()
            .filter(|view| is_exact(view.0))
            .map(observe)
            .collect();
        let (scaling, total) = (
            rows.scaling,
            cells.iter().map(|cell| cell.weight).sum::<f64>(),
        );
        let step = scaling.grains[n].step / scaling.scale[n];
        let fit_of = |warp: Option<&Warp>| {
            likelihood(&cells, warp, laws.len(), pooling, scaling.rounding(n))
        };
        let mut warps = candidates(&cells, -scaling.offset[n] / scaling.scale[n], step);
        // The rows that seem wild now may be the long tail.
        let values = rows.list.iter().map(|row| rows.value(row, n));
        let ends = values.fold([0.0; 2], |ends: [f64; 2], x| {
            [ends[0].min(x), ends[1].max(x)]
        });
        for warp in &mut warps {
            warp.span = warp.sign * (ends[usize::from(warp.sign > 0.0)] - warp.edge);
        }
        let least = fit_of(None) + LEAST_GAIN * total + total.max(1.0).ln();
        let judged = warps.into_iter().map(|warp| (fit_of(Some(&warp)), warp));
        let best = judged
            .filter(|found| found.0 > least)
            .max_by(|a, b| a.0.total_cmp(&b.0));
        better.warps[j] = best
            .map(|best| standardised(best.1, cells.iter().map(|cell| (cell.value, cell.weight))));
        for (t, _, _, offset) in views.iter_mut().filter(|view| is_exact(view.0)) {
            let value = rows.value(&rows.list[*t], n);
            offset[j] += better.at(j, value).0 - space.at(j, value).0;
        }
    }
    better
}

/// The space with the plain logarithm of every positive column, if there are several.
pub(super) fn logarithms(space: &Space, rows: &Rows) -> Option<Space> {
    let of = |&n: &usize| {
        let exact = rows
            .list
            .iter()
            .filter(|row| rows.read(row, n) == Cell::Exact);
        let cells: Vec<(f64, f64)> = exact.map(|row| (rows.value(row, n), row.weight)).collect();
        let values = cells.iter().map(|cell| cell.0);
        let (edge, high) = (values.clone().reduce(f64::min)?, values.reduce(f64::max)?);
        let scaling = rows.scaling;
        let [zero, step] =
            [-scaling.offset[n], scaling.grains[n].step].map(|x| x / scaling.scale[n]);
        let warp = Warp {
            sign: 1.0,
            edge,
            span: high - edge,
            shift: edge - zero,
            centre: 0.0,
            unit: 1.0,
        };
        is_usable(&warp, step).then(|| standardised(warp, cells.iter().copied()))
    };
    let warps: Vec<_> = space.basis.kept.iter().map(of).collect();
    (warps.iter().flatten().count() > 1).then(|| Space {
        warps,
        ..space.clone()
    })
}

/// A shift below the step would only stretch the rounding.
fn is_usable(warp: &Warp, step: f64) -> bool {
    warp.shift > (0.5 * step).max(1e-9) && warp.shift < 1e3 && warp.span > 0.0
}

/// The space without the warps of columns that have censored cells, if there are such.
pub(super) fn without_censored(space: &Space, fit: &Climb) -> Option<Space> {
    let (mut plainer, mut changed) = (space.clone(), false);
    for cell in &fit.points.censored {
        changed |= plainer.warps[cell.dimension].take().is_some();
    }
    changed.then_some(plainer)
}

/// Warps towards the column's longer tail. One is the plain logarithm, if `zero` lies below it.
fn candidates(cells: &[Observation], zero: f64, step: f64) -> Vec<Warp> {
    let mut values: Vec<(f64, f64)> = cells.iter().map(|cell| (cell.value, cell.weight)).collect();
    if values.is_empty() {
        return Vec::new();
    }
    let median = quantile(&mut values, 0.5);
    let (low, high) = (values[0].0, values[values.len() - 1].0);
    let mut warps = Vec::new();
    for (sign, edge) in [(1.0, low), (-1.0, high)] {
        let bulk = (sign * (median - edge)).max(step);
        let shifts = SHIFTS
            .iter()
            .map(|share| share * bulk)
            .chain((sign > 0.0).then_some(low - zero));
        warps.extend(shifts.map(|shift| Warp {
            sign,
            edge,
            span: high - low,
            shift,
            centre: 0.0,
            unit: 1.0,
        }));
    }
    warps.retain(|warp| is_usable(warp, step));
    warps
}

/// The same warp, under which these values, with their weights, have mean 0 and variance 1.
fn standardised(warp: Warp, cells: impl Iterator<Item = (f64, f64)>) -> Warp {
    let logs: Vec<_> = cells
        .map(|(value, weight)| (warp.sign * warp.at(value).0, weight))
        .collect();
    let total: f64 = logs.iter().map(|cell| cell.1).sum();
    let mean_of = |of: &dyn Fn(f64) -> f64| {
        logs.iter()
            .map(|&(ln, weight)| weight * of(ln))
            .sum::<f64>()
            / total
    };
    let centre = mean_of(&|ln| ln);
    Warp {
        centre,
        unit: mean_of(&|ln| (ln - centre).powi(2)).sqrt(),
        ..warp
    }
}

/// The log likelihood of the cells, when in each cluster their images are a straight line in the predictions.
fn likelihood(
    cells: &[Observation],
    warp: Option<&Warp>,
    clusters: usize,
    pooling: f64,
    rounding: f64,
) -> f64 {
    // All the cells lie within the warp's span, where it is a logarithm.
    let inner = |cell: &Observation| {
        warp.map_or(1.0, |warp| {
            warp.shift + warp.sign * (cell.value - warp.edge)
        })
    };
    let mut logs: Vec<f64> = cells.iter().map(inner).collect();
    math::simd::ln_in_place(&mut logs);
    let (mut sums, mut ln_slopes) = (vec![[0.0; 7]; clusters], 0.0);
    for (cell, ln) in cells.iter().zip(logs) {
        let (y, x, mass) = (
            if warp.is_some() { ln } else { cell.value },
            cell.predicted,
            cell.weight * cell.scale,
        );
        let terms = [
            cell.weight,
            mass,
            mass * x,
            mass * y,
            mass * x * x,
            mass * x * y,
            mass * (y * y + rounding / inner(cell).powi(2)),
        ];
        sums[cell.cluster]
            .iter_mut()
            .zip(terms)
            .for_each(|(sum, term)| *sum += term);
        ln_slopes -= cell.weight * ln;
    }
    let residual = |&[rows, mass, x, y, xx, xy, yy]: &[f64; 7]| {
        let (xx, xy, yy) = (xx - x * x / mass, xy - x * y / mass, yy - y * y / mass);
        (rows, (yy - xy * xy / (xx + 1e-12)).max(1e-12 * yy))
    };
    let residuals: Vec<(f64, f64)> = sums
        .iter()
        .filter(|sums| sums[0] > 0.0)
        .map(residual)
        .collect();
    let common = residuals.iter().map(|part| part.1).sum::<f64>()
        / residuals.iter().map(|part| part.0).sum::<f64>();
    let of = |&(rows, squares): &(f64, f64)| {
        let variance = (squares + pooling * common) / (rows + pooling);
        -0.5 * (rows * variance.ln() + squares / variance)
    };
    ln_slopes + residuals.iter().map(of).sum::<f64>()
}
