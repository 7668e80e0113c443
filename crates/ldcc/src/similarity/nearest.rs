//! The nearest tasks of a pool that streams past.
//!
//! Distances are formed a tile at a time in registers and compared there with each query's worst
//! neighbour so far. Only the rare tile that beats one is written to memory.

use std::cmp::Ordering;
use std::collections::BinaryHeap;

use math::Monitor;
use math::simd::{Isa, Kernel, LANES, Level, Pack};
use ndarray::{Array2, ArrayView2, Axis};
use rayon::prelude::*;

use super::forms::Side;
use crate::error::{Error, Result, proceed};

/// A tile is this many packs of queries by this many tasks of the pool: 16 accumulators.
const PACKS: usize = 4;
const ROWS: usize = 4;
const QUERIES: usize = PACKS * LANES;
/// Stored embeddings are offered in blocks of this many, which stay in cache.
const BLOCK: usize = 8192;

/// The nearest tasks to each query, nearest first. Ties go to the earlier task.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Neighbours {
    /// Queries × neighbours: positions in the pool.
    pub tasks: Array2<usize>,
    /// Queries × neighbours.
    pub distances: Array2<f64>,
}

/// The `count` rows of `pool` nearest to each row of `queries` by the `kl` metric, where each row
/// is a stored [λ](crate::Embedding::lambda).
pub fn nearest_by_kl(
    queries: ArrayView2<f64>,
    pool: ArrayView2<f64>,
    count: usize,
    monitor: &dyn Monitor,
) -> Result<Neighbours> {
    if queries.is_empty() || pool.is_empty() {
        return Err(Error::NoTasks);
    }
    if queries.ncols() != pool.ncols() {
        return Err(Error::option(
            "pool",
            "must have as many task themes as the queries",
        ));
    }
    if !queries
        .iter()
        .chain(pool)
        .all(|lambda| (1e-10..=1e30).contains(lambda))
    {
        return Err(Error::option("lambda", "must be positive and finite"));
    }
    let count = check_count(count, queries.nrows(), pool.nrows())?;
    let forms = |side: Side, lambda: ArrayView2<f64>| {
        let chunks: Vec<_> = lambda.axis_chunks_iter(Axis(0), 256).collect();
        let of_chunk = |chunk: &ArrayView2<f64>| {
            let (mut forms, rows) = (Vec::new(), chunk.iter().copied().collect::<Vec<_>>());
            rows.chunks(lambda.ncols())
                .for_each(|row| side.push_kl(row, &mut forms));
            forms
        };
        let values = chunks.par_iter().map(of_chunk).collect::<Vec<_>>().concat();
        Array2::from_shape_vec((lambda.nrows(), lambda.ncols() + 2), values)
            .expect("one form a row")
    };
    monitor.begin("comparing tasks", pool.nrows() as u64);
    let mut search = Search::new(forms(Side::Query, queries).view(), count);
    for block in pool.axis_chunks_iter(Axis(0), BLOCK) {
        proceed(monitor)?;
        search.offer(forms(Side::Pool, block).view());
        monitor.advance(block.nrows() as u64);
    }
    Ok(search.finish())
}

/// The most distances that one call returns: 800 MB of them.
pub const MOST_PAIRS: usize = 100_000_000;

/// Rounding can take a distance of zero just below it.
pub(super) fn not_negative(distance: f64) -> f64 {
    if distance > 0.0 { distance } else { 0.0 }
}

pub(super) fn check_pairs(queries: usize, each: usize) -> Result<()> {
    match queries.saturating_mul(each) > MOST_PAIRS {
        true => Err(Error::TooManyPairs {
            queries,
            each,
            limit: MOST_PAIRS,
        }),
        false => Ok(()),
    }
}

/// How many neighbours each query gets.
pub(super) fn check_count(count: usize, queries: usize, pool: usize) -> Result<usize> {
    if count == 0 {
        return Err(Error::option("nearest", "must be at least 1"));
    }
    check_pairs(queries, count.min(pool))?;
    Ok(count.min(pool))
}

/// A distance and a task, ordered by the distance and then the task.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Ranked(pub(super) f64, pub(super) usize);

impl Eq for Ranked {}

impl Ord for Ranked {
    fn cmp(&self, other: &Self) -> Ordering {
        self.0.total_cmp(&other.0).then(self.1.cmp(&other.1))
    }
}

impl PartialOrd for Ranked {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

pub(super) struct Search {
    groups: Vec<Group>,
    count: usize,
    /// Tasks of the pool seen so far.
    seen: usize,
    level: Level,
}

/// Up to `QUERIES` queries.
struct Group {
    /// Each entry of the forms but the last, across the queries.
    forms: Vec<[Pack; PACKS]>,
    /// The last entry, which is the same for every task of the pool and is added at the end.
    offsets: Vec<f64>,
    /// What a task must be below to join each query's neighbours.
    limits: [Pack; PACKS],
    neighbours: Vec<BinaryHeap<Ranked>>,
}

impl Search {
    pub(super) fn new(queries: ArrayView2<f64>, count: usize) -> Self {
        let last = queries.ncols() - 1;
        let group = |queries: ArrayView2<f64>| {
            let mut forms = vec![[Pack::ZERO; PACKS]; last];
            let mut limits = [Pack::from(f64::MIN); PACKS];
            for (q, form) in queries.rows().into_iter().enumerate() {
                limits[q / LANES].0[q % LANES] = f64::MAX;
                forms
                    .iter_mut()
                    .zip(form)
                    .for_each(|(packs, &entry)| packs[q / LANES].0[q % LANES] = entry);
            }
            let neighbours = vec![BinaryHeap::new(); queries.nrows()];
            Group {
                forms,
                offsets: queries.column(last).to_vec(),
                limits,
                neighbours,
            }
        };
        let groups = queries
            .axis_chunks_iter(Axis(0), QUERIES)
            .map(group)
            .collect();
        Self {
            groups,
            count,
            seen: 0,
            level: Level::current(),
        }
    }

    /// Looks through the next tasks of the pool.
    pub(super) fn offer(&mut self, pool: ArrayView2<f64>) {
        let (tasks, width) = (pool.nrows(), pool.ncols() - 1);
        let mut tiles = vec![[0.0; ROWS]; tasks.div_ceil(ROWS) * width];
        for (task, form) in pool.rows().into_iter().enumerate() {
            let tile = &mut tiles[task / ROWS * width..][..width];
            tile.iter_mut()
                .zip(form)
                .for_each(|(entries, &entry)| entries[task % ROWS] = entry);
        }
        let (span, count, level) = (self.seen..self.seen + tasks, self.count, self.level);
        self.groups.par_iter_mut().for_each(|group| {
            level.run(Scan {
                group,
                tiles: &tiles,
                span: span.clone(),
                count,
            })
        });
        self.seen += tasks;
    }

    pub(super) fn finish(self) -> Neighbours {
        let (mut tasks, mut distances) = (Vec::new(), Vec::new());
        for group in self.groups {
            for (neighbours, offset) in group.neighbours.into_iter().zip(group.offsets) {
                for Ranked(distance, task) in neighbours.into_sorted_vec() {
                    tasks.push(task);
                    distances.push(not_negative(distance + offset));
                }
            }
        }
        let shape = (tasks.len() / self.count, self.count);
        Neighbours {
            tasks: Array2::from_shape_vec(shape, tasks).expect("the pool fills every list"),
            distances: Array2::from_shape_vec(shape, distances).expect("the pool fills every list"),
        }
    }
}

impl Group {
    #[inline(never)]
    fn admit(&mut self, tile: &[[Pack; PACKS]; ROWS], tasks: std::ops::Range<usize>, count: usize) {
        for (packs, task) in tile.iter().zip(tasks) {
            for (q, neighbours) in self.neighbours.iter_mut().enumerate() {
                let (distance, limit) = (
                    packs[q / LANES].0[q % LANES],
                    &mut self.limits[q / LANES].0[q % LANES],
                );
                if distance < *limit {
                    if neighbours.len() == count {
                        neighbours.pop();
                    }
                    neighbours.push(Ranked(distance, task));
                    if neighbours.len() == count {
                        *limit = neighbours.peek().map_or(*limit, |worst| worst.0);
                    }
                }
            }
        }
    }
}

struct Scan<'a> {
    group: &'a mut Group,
    /// For each `ROWS` tasks, each entry of their forms.
    tiles: &'a [[f64; ROWS]],
    span: std::ops::Range<usize>,
    count: usize,
}

impl Kernel for Scan<'_> {
    type Output = ();

    #[inline(always)]
    fn run<S: Isa>(self, isa: S) {
        let Self {
            group,
            tiles,
            span,
            count,
        } = self;
        for (tile, first) in tiles
            .chunks_exact(group.forms.len())
            .zip(span.clone().step_by(ROWS))
        {
            let mut sums = [[Pack::ZERO; PACKS]; ROWS];
            for (queries, tasks) in group.forms.iter().zip(tile) {
                for row in 0..ROWS {
                    for pack in 0..PACKS {
                        isa.load(queries[pack])
                            .add_times_to(tasks[row], &mut sums[row][pack]);
                    }
                }
            }
            let mut beaten = isa.all(0.0);
            for (pack, limit) in group.limits.iter().enumerate() {
                let least = isa
                    .load(sums[0][pack])
                    .min(sums[1][pack])
                    .min(isa.load(sums[2][pack]).min(sums[3][pack]));
                beaten = least.if_less(*limit, 1.0, beaten);
            }
            if beaten.pack().sum() > 0.0 {
                group.admit(&{ sums }, first..span.end, count);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_instruction_set_finds_what_sorting_finds() {
        // Whole numbers, so that the products are exact and ties are many.
        let queries = Array2::from_shape_fn((37, 4), |(q, d)| ((q * 7 + d * 3) % 11) as f64);
        let pool = Array2::from_shape_fn((103, 4), |(p, d)| {
            if d == 3 {
                1.0
            } else {
                ((p * p + d * p) % 13) as f64
            }
        });
        let all = queries.dot(&pool.t());
        for level in Level::available() {
            let mut search = Search {
                level,
                ..Search::new(queries.view(), 5)
            };
            pool.axis_chunks_iter(Axis(0), 30)
                .for_each(|block| search.offer(block));
            let found = search.finish();
            for (q, distances) in all.rows().into_iter().enumerate() {
                let mut order: Vec<usize> = (0..103).collect();
                order.sort_by(|&a, &b| distances[a].total_cmp(&distances[b]));
                assert_eq!(found.tasks.row(q).to_vec(), order[..5], "{}", level.name());
                assert_eq!(found.distances[[q, 4]], distances[order[4]]);
            }
        }
    }
}
