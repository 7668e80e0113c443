//! The repeats of a study: their seeds, and running them side by side.

use math::{Monitor, Uncounted};
use ndarray_rand::rand::Rng;
use rayon::prelude::*;

use crate::Result;

/// The most repeats of anything in a study.
pub(super) const MOST_REPEATS: usize = 10_000;

/// The seed of one repeat. Those of neighbouring seeds have nothing in common.
pub(super) fn repeat_seed(seed: u64, repeat: usize) -> u64 {
    const FIRST_STREAM: u64 = 0x5EED << 48;
    math::random(seed, FIRST_STREAM + repeat as u64).random()
}

/// Runs `count` jobs in parallel as one stage, and gives their results in order or the first error.
pub(super) fn in_parallel<T: Send>(
    monitor: &dyn Monitor,
    stage: &str,
    count: usize,
    job: impl Fn(usize, &dyn Monitor) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    monitor.begin(stage, count as u64);
    let counted = |index| job(index, &Uncounted(monitor)).inspect(|_| monitor.advance(1));
    let results: Vec<Result<T>> = (0..count)
        .into_par_iter()
        .with_max_len(1)
        .map(counted)
        .collect();
    results.into_iter().collect()
}
