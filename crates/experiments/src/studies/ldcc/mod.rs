//! The LDCC experiments: recovery of known themes, task similarity, and task selection.

mod agreement;
mod corpus;
mod correlation;
mod gains;
mod learner;
mod recovery;
mod rules;
mod selection;
mod separation;
mod similarity;
mod synthetic;
mod test_tasks;

pub(crate) use selection::SelectionStudy;
pub(crate) use similarity::SimilarityStudy;
pub(crate) use synthetic::SyntheticStudy;

use ldcc::Monitor;
use ndarray_rand::rand::Rng;
use rayon::prelude::*;

use crate::Result;

/// The most repeats of anything in a study.
const MOST_REPEATS: usize = 10_000;

/// The seed of one repeat. Those of neighbouring seeds have nothing in common.
fn repeat_seed(seed: u64, repeat: usize) -> u64 {
    const FIRST_STREAM: u64 = 0x5EED << 48;
    math::random(seed, FIRST_STREAM + repeat as u64).random()
}

/// Stops with a progress bar, without moving it.
struct Quiet<'a>(&'a dyn Monitor);

impl Monitor for Quiet<'_> {
    fn cancelled(&self) -> bool {
        self.0.cancelled()
    }
}

/// Runs `count` jobs in parallel as one stage, and gives their results in order or the first error.
fn in_parallel<T: Send>(
    monitor: &dyn Monitor,
    stage: &str,
    count: usize,
    job: impl Fn(usize, &dyn Monitor) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    monitor.begin(stage, count as u64);
    let counted = |index| job(index, &Quiet(monitor)).inspect(|_| monitor.advance(1));
    let results: Vec<Result<T>> = (0..count)
        .into_par_iter()
        .with_max_len(1)
        .map(counted)
        .collect();
    results.into_iter().collect()
}
