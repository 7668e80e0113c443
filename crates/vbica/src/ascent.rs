//! Long steps up the bound, with a way back when one overshoots.

use std::any::Any;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::Arc;

use crate::Parts;

/// Below this boldness, the next step is the plain update, which cannot overshoot.
const LEAST_BOLDNESS: f64 = 0.1;
/// The steps over which the pace is judged, and the further steps at that pace that a fit may be
/// hoped to gain. Most gains fall steadily, but those of independent components are uneven.
const STEADY: (usize, f64) = (2, 10.0);
const UNEVEN: (usize, f64) = (4, 30.0);

/// A posterior of any kind.
type Proposal = Arc<dyn Any + Send + Sync>;

/// How long the next step may be. Whoever scores the proposals says which raised the bound.
#[derive(Clone, Debug)]
pub(crate) struct Ascent {
    parts: Parts,
    boldness: f64,
    /// Steps kept since momentum last failed.
    streak: usize,
    /// Whether the last proposal went beyond the plain update.
    was_bold: bool,
    outlook: (usize, f64),
    /// The last two proposals before momentum was added.
    kept: Option<Proposal>,
    pending: Option<Proposal>,
    gains: Vec<f64>,
}

// A proposal holds only numbers, and never changes them.
impl UnwindSafe for Ascent {}
impl RefUnwindSafe for Ascent {}

impl Ascent {
    pub(crate) fn new(parts: Parts) -> Self {
        Self {
            parts,
            boldness: 1.0,
            streak: 0,
            was_bold: false,
            outlook: STEADY,
            kept: None,
            pending: None,
            gains: Vec::new(),
        }
    }

    /// One that takes plain updates only.
    pub(crate) fn plain() -> Self {
        Self::new(Parts {
            joint_step: false,
            acceleration: false,
            ..Parts::default()
        })
    }

    /// The lengths of the joint step and of the noise's, from 0 to 1.
    pub(crate) fn lengths(&mut self) -> [f64; 2] {
        let lengths = [self.parts.joint_step, self.parts.acceleration]
            .map(|on| if on { self.boldness } else { 0.0 });
        self.was_bold = lengths != [0.0; 2];
        lengths
    }

    /// Notes a proposal. Returns the one before it, and how far to go on from there by momentum.
    /// Only the last proposal of a step is kept, so a block's own momentum replaces the engine's.
    pub(crate) fn momentum<T: Any + Clone + Send + Sync>(&mut self, next: &T) -> Option<(&T, f64)> {
        self.pending = self
            .parts
            .acceleration
            .then(|| Arc::new(next.clone()) as Proposal);
        // Nesterov's schedule.
        let momentum = self.streak as f64 / (self.streak as f64 + 3.0);
        Some((self.kept.as_ref()?.downcast_ref()?, momentum))
    }

    /// Judges the pace over more steps from now on.
    pub(crate) fn expect_uneven_gains(&mut self) {
        self.outlook = UNEVEN;
    }

    /// The proposal raised the bound by this much.
    pub(crate) fn accept(&mut self, gain: f64) {
        self.gains.push(gain.abs());
        self.kept = self.pending.take();
        self.streak += 1;
        self.boldness = (self.boldness * 1.25).clamp(LEAST_BOLDNESS, 1.0);
    }

    /// The proposal did not raise the bound. False if there is no shorter step to try.
    pub(crate) fn retreat(&mut self) -> bool {
        self.streak = 0;
        if self.kept.take().is_some() {
            return true;
        }
        self.boldness = if self.boldness > LEAST_BOLDNESS {
            self.boldness / 3.0
        } else {
            0.0
        };
        std::mem::take(&mut self.was_bold)
    }

    /// The largest of the last few gains; infinite until there are that many.
    pub(crate) fn pace(&self) -> f64 {
        let last = self
            .gains
            .len()
            .checked_sub(self.outlook.0)
            .map(|from| &self.gains[from..]);
        last.map_or(f64::INFINITY, |gains| {
            gains.iter().copied().fold(0.0, f64::max)
        })
    }

    /// The most that further steps can be hoped to gain.
    pub(crate) fn reach(&self) -> f64 {
        self.outlook.1 * self.pace()
    }

    /// The one test of convergence: none of the last few steps gained more than this many nats.
    pub(crate) fn has_converged(&self, least_gain: f64) -> bool {
        self.pace() <= least_gain
    }

    /// How many steps were kept.
    pub(crate) fn steps(&self) -> usize {
        self.gains.len()
    }
}
