//! Variational EM on all tasks at once.

use math::Monitor;

use super::trace::{Progress, Trace};
use crate::error::Result;
use crate::inference::{Memory, statistics};
use crate::options::Options;
use crate::parameters::Parameters;
use crate::statistics::Statistics;
use crate::tasks::Tasks;

/// Parameters with the statistics of the tasks under them.
///
/// E-steps start cold while that raises the bound, which lets classes change theme. A cold start
/// may end below the last posterior; from then on E-steps go on from that posterior, so every
/// step is coordinate ascent and the bound never falls.
pub(super) struct Ascent {
    pub(super) parameters: Parameters,
    pub(super) statistics: Statistics,
    memory: Memory,
    is_warm: bool,
}

impl Ascent {
    pub(super) fn new(
        parameters: Parameters,
        tasks: &Tasks,
        monitor: &dyn Monitor,
    ) -> Result<Self> {
        let mut memory = Memory::default();
        let statistics = statistics(&parameters, tasks, None, Some(&mut memory), monitor)?;
        Ok(Self {
            parameters,
            statistics,
            memory,
            is_warm: false,
        })
    }

    /// One M-step and one E-step. Returns the gain in nats an item.
    pub(super) fn iterate(&mut self, tasks: &Tasks, monitor: &dyn Monitor) -> Result<f64> {
        let before = self.statistics.bound.per_item();
        self.parameters = self.parameters.maximised(&self.statistics)?;
        loop {
            let (from, mut memory) = (self.is_warm.then_some(&self.memory), Memory::default());
            self.statistics =
                statistics(&self.parameters, tasks, from, Some(&mut memory), monitor)?;
            let gain = self.statistics.bound.per_item() - before;
            if self.is_warm || gain >= 0.0 {
                self.memory = memory;
                return Ok(gain);
            }
            self.is_warm = true;
        }
    }
}

/// Returns the parameters, and whether they converged.
pub(super) fn train(
    start: Parameters,
    tasks: &Tasks,
    options: &Options,
    trace: &mut Trace,
    monitor: &dyn Monitor,
) -> Result<(Parameters, bool)> {
    monitor.begin("batch EM", options.max_iterations as u64);
    let mut ascent = Ascent::new(start, tasks, monitor)?;
    let (mut iteration, mut converged) = (0, false);
    loop {
        let is_last = converged || iteration == options.max_iterations;
        let (bound, tasks_scored) = (ascent.statistics.bound, tasks.count());
        let now = Progress {
            iteration,
            tasks_seen: iteration * tasks_scored,
            bound,
            tasks_scored,
            is_last,
        };
        trace.record(&ascent.parameters, now, monitor)?;
        if is_last {
            // Online training that goes on from here weighs these tasks as one pass over them would.
            let steps = tasks
                .count()
                .div_ceil(options.batch_size_for(tasks.count()));
            return Ok((
                Parameters {
                    steps,
                    ..ascent.parameters
                },
                converged,
            ));
        }
        converged = ascent.iterate(tasks, monitor)? < options.tolerance;
        iteration += 1;
        monitor.advance(1);
    }
}
