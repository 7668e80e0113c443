//! Training on mini-batches: the loop of Algorithm 1.

use math::Monitor;
use ndarray_rand::rand::Rng;

use super::paper;
use super::trace::{Progress, Trace};
use crate::bound::Bound;
use crate::error::Result;
use crate::inference::statistics;
use crate::options::{Method, Options};
use crate::parameters::Parameters;
use crate::tasks::Tasks;

/// Past this many updates the trace keeps averages, so that it stays small.
const MOST_TRACE_STEPS: usize = 400;
/// The random stream of the tasks' order. The starts and the floor use the lowest streams.
const ORDER_STREAM: u64 = 1 << 32;

pub(super) fn train(
    mut parameters: Parameters,
    tasks: &Tasks,
    options: &Options,
    seed: u64,
    trace: &mut Trace,
    monitor: &dyn Monitor,
) -> Result<Parameters> {
    let count = tasks.count();
    let batches = count.div_ceil(options.batch_size_for(count));
    let updates = batches.saturating_mul(options.passes);
    monitor.begin(
        "online EM",
        (count as u64).saturating_mul(options.passes as u64),
    );
    let mut random = math::random(seed, ORDER_STREAM);
    let (mut iteration, mut tasks_seen) = (0_usize, 0);
    let (mut recent, mut tasks_scored) = (Bound::default(), 0);
    for _ in 0..options.passes {
        let order = tasks.mixed(random.random_range(0..count));
        for index in 0..batches {
            // Batches are equal to within one task: a short last one would get a full step.
            let edge = |index: usize| (index as u128 * count as u128 / batches as u128) as usize;
            let batch = order.slice(edge(index)..edge(index + 1));
            let rate = options.learning_rate(parameters.steps + 1);
            let (updated, bound) = match options.method {
                Method::Paper => paper::step(&parameters, &batch, rate, monitor)?,
                _ => step(&parameters, &batch, rate, monitor)?,
            };
            parameters = updated;
            recent += bound;
            iteration += 1;
            tasks_seen += batch.count();
            tasks_scored += batch.count();
            monitor.advance(batch.count() as u64);
            let is_last = iteration == updates;
            if is_last || iteration.is_multiple_of(updates.div_ceil(MOST_TRACE_STEPS)) {
                let now = Progress {
                    iteration,
                    tasks_seen,
                    bound: recent,
                    tasks_scored,
                    is_last,
                };
                trace.record(&parameters, now, monitor)?;
                (recent, tasks_scored) = (Bound::default(), 0);
            }
        }
    }
    Ok(parameters)
}

/// One more online pass, whatever method fitted the parameters.
pub(super) fn resume(
    parameters: Parameters,
    tasks: &Tasks,
    options: &Options,
    monitor: &dyn Monitor,
) -> Result<Parameters> {
    let options = Options {
        method: Method::Online,
        passes: 1,
        ..options.clone()
    };
    let seed = parameters.steps as u64;
    train(
        parameters,
        tasks,
        &options,
        seed,
        &mut Trace::new(None, tasks.count()),
        monitor,
    )
}

/// The updated parameters, and the batch's bound before the update.
fn step(
    parameters: &Parameters,
    batch: &Tasks,
    rate: f64,
    monitor: &dyn Monitor,
) -> Result<(Parameters, Bound)> {
    let statistics = statistics(parameters, batch, None, None, monitor)?;
    let bound = statistics.bound;
    Ok((parameters.averaged(statistics, rate)?, bound))
}
