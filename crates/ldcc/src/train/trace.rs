//! The record of a fit's bound.

use math::{Monitor, Uncounted};
use serde::{Deserialize, Serialize};

use crate::bound::Bound;
use crate::embed::score;
use crate::error::Result;
use crate::parameters::Parameters;
use crate::tasks::Tasks;

/// Held-out tasks are scored each time the updates have grown by this factor, and at the end.
const WATCH_GROWTH: f64 = 1.25;

/// One point of the evidence curve.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Step {
    /// Updates made so far.
    pub iteration: usize,
    /// Tasks that those updates used, counting each as often as it was used.
    pub tasks_seen: usize,
    /// The training bound of all tasks. Online methods scale it up from their latest mini-batches,
    /// each scored before its update.
    pub bound: f64,
    /// The same, in nats an item.
    pub bound_per_item: f64,
    /// The bound of the held-out tasks in nats an item, at the steps where they were scored.
    pub held_out_per_item: Option<f64>,
}

pub(super) struct Trace<'a, 'b> {
    held_out: Option<&'a Tasks<'b>>,
    tasks: usize,
    next_watch: f64,
    pub(super) steps: Vec<Step>,
}

/// Where a fit stands.
pub(super) struct Progress {
    pub(super) iteration: usize,
    pub(super) tasks_seen: usize,
    /// The bound of `tasks_scored` tasks.
    pub(super) bound: Bound,
    pub(super) tasks_scored: usize,
    pub(super) is_last: bool,
}

impl<'a, 'b> Trace<'a, 'b> {
    pub(super) fn new(held_out: Option<&'a Tasks<'b>>, tasks: usize) -> Self {
        Self {
            held_out,
            tasks,
            next_watch: 0.0,
            steps: Vec::new(),
        }
    }

    pub(super) fn record(
        &mut self,
        parameters: &Parameters,
        now: Progress,
        monitor: &dyn Monitor,
    ) -> Result<()> {
        let mut held_out_per_item = None;
        if let Some(held_out) = self.held_out
            && (now.is_last || now.iteration as f64 >= self.next_watch)
        {
            self.next_watch = now.iteration as f64 * WATCH_GROWTH;
            held_out_per_item = Some(score(parameters, held_out, &Uncounted(monitor))?.per_item());
        }
        self.steps.push(Step {
            iteration: now.iteration,
            tasks_seen: now.tasks_seen,
            bound: now.bound.total() * (self.tasks as f64 / now.tasks_scored as f64),
            bound_per_item: now.bound.per_item(),
            held_out_per_item,
        });
        Ok(())
    }
}
