//! Finding the numbers that can say something about clusters.
//!
//! Clusters that differ in two columns make those columns depend on each other. So the columns are
//! sorted into sets that are independent of each other, and a set is kept if it has clusters by
//! itself. Only the order of a column's values counts in the sorting, and nothing in it is random.

use math::{linalg, ln_normal_below};
use ndarray::{Array2, Axis};
use rayon::prelude::*;

use super::job::Job;
use crate::Error;
use crate::data::{Cell, mid_ranks};
use crate::plan::Context;

/// The chance that any two independent columns are taken for dependent ones.
const FALSE_LINK: f64 = 0.01;
/// Every column is tested against at most this many, so that the time grows linearly with the width.
const MOST_HUBS: usize = 256;
/// At most this many sets are searched for clusters: first the large ones, then those that look most
/// like two groups.
const MOST_SEARCHES: usize = 24;
/// A lone column is searched only if its best cut parts it by this many deviations. The halves of a
/// Gaussian are 2.7 apart, and those of a uniform 3.5.
const LEAST_SEPARATION: f64 = 3.3;
/// Each side of that cut has at least this many rows.
const FEWEST_ROWS: usize = 5;

/// One column: its ranks and those of its distances from the median, each of length 1, and how far
/// its best cut parts it.
struct Ranked {
    lines: Array2<f64>,
    separation: f64,
}

impl Ranked {
    fn new(cells: &[f64], weights: &[f64]) -> Self {
        let (ranks, mut lines) = (mid_ranks(cells, weights), Array2::zeros((2, cells.len())));
        let seen = Vec::from_iter(ranks.iter().map(|own| own.0));
        let total: f64 = seen.iter().map(|&t| weights[t]).sum();
        for (t, rank) in ranks {
            (lines[(0, t)], lines[(1, t)]) = (rank - 0.5, (rank - 0.5).abs());
        }
        for mut line in lines.rows_mut() {
            let mean = seen.iter().map(|&t| weights[t] * line[t]).sum::<f64>() / total;
            seen.iter()
                .for_each(|&t| line[t] = (line[t] - mean) * weights[t].sqrt());
            let length = line.dot(&line).sqrt();
            line *= if length > 1e-9 * total.sqrt() {
                length.recip()
            } else {
                0.0
            };
        }
        Self {
            lines,
            separation: separation(&Vec::from_iter(seen.iter().map(|&t| cells[t]))),
        }
    }
}

/// The largest distance between the means of the values below and above a cut, in units of their
/// mean deviation. A short side's deviation is drawn towards the other's, since any tail is narrow.
fn separation(sorted: &[f64]) -> f64 {
    let sums = |values: &[f64]| {
        values.iter().fold([0.0; 3], |[n, sum, squares], x| {
            [n + 1.0, sum + x, squares + x * x]
        })
    };
    let (all, mut low, mut best) = (sums(sorted), [0.0; 3], 0.0_f64);
    for (at, pair) in sorted.windows(2).enumerate() {
        low = [low[0] + 1.0, low[1] + pair[0], low[2] + pair[0] * pair[0]];
        if pair[0] < pair[1]
            && (FEWEST_ROWS..=sorted.len().saturating_sub(FEWEST_ROWS)).contains(&(at + 1))
        {
            let sides = [low, std::array::from_fn(|i| all[i] - low[i])];
            let [below, above] =
                sides.map(|[n, sum, squares]| (squares / n - (sum / n).powi(2)).max(0.0).sqrt());
            let deviation =
                0.5 * (below + above).max(2.0 * (below * low[0] + above * sides[1][0]) / all[0]);
            // An empty stretch beside a short side counts in full, and a mere tail does not.
            let balance = (4.0 * low[0] * sides[1][0]).sqrt() / all[0];
            let distance = sides[1][1] / sides[1][0] - low[1] / low[0];
            best = best.max((balance * distance).max(2.0 * (pair[1] - pair[0])) / deviation);
        }
    }
    best
}

/// The correlation, times the root of the rows, that none of so many independent pairs should reach.
fn threshold(tests: usize) -> f64 {
    let allowed = (0.5 * FALSE_LINK / tests as f64).ln();
    (20..)
        .map(|tenths| 0.1 * f64::from(tenths))
        .find(|&z| ln_normal_below(-z) < allowed)
        .expect("a normal tail ends")
}

/// Sets of places among the ranked columns that are independent of each other.
fn independent_sets(ranked: &[Ranked], rows: f64) -> Vec<Vec<usize>> {
    let mut hubs: Vec<usize> = (0..ranked.len()).collect();
    hubs.sort_by(|&a, &b| ranked[b].separation.total_cmp(&ranked[a].separation));
    hubs.truncate(MOST_HUBS);
    let stacked = |places: &[usize]| {
        let lines: Vec<_> = places.iter().map(|&at| ranked[at].lines.view()).collect();
        ndarray::concatenate(Axis(0), &lines).expect("equally long lines")
    };
    let (of_hubs, least) = (
        stacked(&hubs),
        threshold(2 * hubs.len() * ranked.len()) / rows.sqrt(),
    );
    let mut leaders: Vec<usize> = (0..ranked.len()).collect();
    let leader = |leaders: &mut [usize], mut at: usize| {
        while leaders[at] != at {
            (leaders[at], at) = (leaders[leaders[at]], leaders[leaders[at]]);
        }
        at
    };
    for places in Vec::from_iter(0..ranked.len()).chunks(MOST_HUBS) {
        let correlations = linalg::product(stacked(places).view(), of_hubs.t());
        for ((i, j), _) in correlations
            .indexed_iter()
            .filter(|own| own.1.abs() > least)
        {
            let [a, b] = [places[i / 2], hubs[j / 2]].map(|at| leader(&mut leaders, at));
            leaders[a.max(b)] = a.min(b);
        }
    }
    let mut sets = vec![Vec::new(); ranked.len()];
    (0..ranked.len()).for_each(|at| sets[leader(&mut leaders, at)].push(at));
    sets.retain(|set| !set.is_empty());
    sets
}

/// The numbers to search, rising. `has_clusters` searches some of them by themselves.
pub(super) fn relevant(
    job: &Job,
    numbers: &Context,
    has_clusters: impl Fn(&[usize]) -> Result<bool, Error> + Sync,
) -> Result<Vec<usize>, Error> {
    let (sample, count) = (job.sample, numbers.columns.len());
    let columns: Vec<usize> = numbers
        .columns
        .iter()
        .chain(job.others.iter().flat_map(|own| &own.columns))
        .copied()
        .collect();
    let weights = sample.weights.to_vec();
    let rank = |(at, &n): (usize, &usize)| {
        let read = |&cell: &f64| match at < count {
            true if numbers.scaling.resolutions[at].read(cell) == Cell::Missing => f64::NAN,
            true => (cell - numbers.scaling.offset[at]) / numbers.scaling.scale[at],
            false => cell,
        };
        Ranked::new(
            &Vec::from_iter(sample.values.column(n).iter().map(read)),
            &weights,
        )
    };
    let ranked: Vec<Ranked> = columns.par_iter().enumerate().map(rank).collect();
    // A column that depends on a category stays with it. A constant one is a dependence of the model.
    let is_settled = |set: &Vec<usize>| {
        set.iter()
            .any(|&at| at >= count || ranked[at].lines.iter().all(|&cell| cell == 0.0))
    };
    let (settled, mut open): (Vec<_>, Vec<_>) = independent_sets(&ranked, sample.weights.sum())
        .into_iter()
        .partition(is_settled);
    open.retain(|set| set.len() > 1 || ranked[set[0]].separation > LEAST_SEPARATION);
    let promise = |set: &Vec<usize>| set.iter().map(|&at| ranked[at].separation).sum::<f64>();
    open.sort_by(|a, b| promise(b).total_cmp(&promise(a)));
    let in_table = |set: &Vec<usize>| {
        Vec::from_iter(set.iter().filter(|&&at| at < count).map(|&at| columns[at]))
    };
    // A set that is alone gets the full search anyway.
    let is_alone = open.len() == 1 && job.others.is_none();
    let judged = open
        .par_iter()
        .take(MOST_SEARCHES)
        .map(|set| Ok((is_alone || has_clusters(&in_table(set))?).then_some(set)));
    let judged: Vec<_> = judged.collect::<Result<_, Error>>()?;
    if job.others.is_none() && judged.iter().all(Option::is_none) {
        return Ok(Vec::new());
    }
    let mut kept: Vec<usize> = judged
        .into_iter()
        .flatten()
        .chain(&settled)
        .flat_map(in_table)
        .collect();
    kept.sort_unstable();
    Ok(kept)
}
