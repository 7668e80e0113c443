//! The times of a run's stages.

use std::time::Instant;

use crate::Run;

/// Does `work` and adds its time to `timing.json`.
pub(crate) fn timed<T>(run: &Run, stage: &str, work: impl FnOnce() -> T) -> T {
    let clock = Instant::now();
    let result = work();
    run.time(stage, clock.elapsed().as_secs_f64());
    result
}
