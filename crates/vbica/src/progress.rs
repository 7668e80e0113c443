//! Showing that a search is alive, though nobody knows how many steps it will take.

use std::sync::Mutex;

use math::Monitor;

/// The steps shown for each unit of work.
const STEPS: u64 = 100;
/// A unit is shown as half done after this many passes over the rows.
const USUAL_PASSES: u64 = 150;

/// Counts a fit's units of work, and creeps on within one at every pass, which asks whether the
/// fit is cancelled.
pub(crate) struct Progress<'a> {
    monitor: &'a dyn Monitor,
    units: u64,
    /// The units done, the passes since the last, and the steps shown.
    state: Mutex<(u64, u64, u64)>,
}

impl<'a> Progress<'a> {
    pub(crate) fn new(monitor: &'a dyn Monitor, units: u64) -> Self {
        monitor.begin("fitting", units * STEPS);
        Self {
            monitor,
            units,
            state: Mutex::default(),
        }
    }

    fn count(&self, units: u64) {
        let Ok(mut state) = self.state.lock() else {
            return;
        };
        let (done, passes) = (
            self.units.min(state.0 + units),
            if units > 0 { 0 } else { state.1 + 1 },
        );
        let due = (done * STEPS + STEPS * passes / (passes + USUAL_PASSES))
            .clamp(state.2, self.units * STEPS);
        if due > state.2 {
            self.monitor.advance(due - state.2);
        }
        *state = (done, passes, due);
    }
}

impl Monitor for Progress<'_> {
    fn advance(&self, units: u64) {
        self.count(units);
    }

    fn cancelled(&self) -> bool {
        self.count(0);
        self.monitor.cancelled()
    }
}
