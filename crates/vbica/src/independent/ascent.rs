//! Long steps up the bound, with a way back when one overshoots.

use crate::Parts;
use crate::independent::posterior::{Posterior, Stride};
use crate::independent::sums::Sums;
use crate::plan::Context;

/// Below this boldness, the next step is the plain update, which cannot overshoot.
const LEAST_BOLDNESS: f64 = 0.1;
/// A gain is judged over this many steps, since momentum makes single ones uneven.
const WINDOW: usize = 4;

/// Proposes posteriors. Whoever scores them says which raised the bound.
#[derive(Clone, Debug)]
pub(crate) struct Ascent {
    parts: Parts,
    boldness: f64,
    /// Steps kept since momentum last failed.
    streak: usize,
    /// The last two proposals before momentum was added.
    kept: Option<Posterior>,
    pending: Option<Posterior>,
    gains: Vec<f64>,
}

impl Ascent {
    pub(crate) fn new(parts: Parts) -> Self {
        Self {
            parts,
            boldness: 1.0,
            streak: 0,
            kept: None,
            pending: None,
            gains: Vec::new(),
        }
    }

    /// The next posterior to score, from the best so far and its sums.
    pub(crate) fn propose(
        &mut self,
        best: &Posterior,
        sums: &Sums,
        context: &Context,
    ) -> Posterior {
        let length = |wanted: bool| if wanted { self.boldness } else { 0.0 };
        let mut next = best.clone();
        next.update(
            sums,
            context,
            Stride {
                rescale: false,
                joint: length(self.parts.joint_step),
                noise: length(self.parts.acceleration),
            },
        );
        if self.parts.acceleration {
            self.pending = Some(next.clone());
            if let Some(kept) = &self.kept {
                // Nesterov's schedule.
                next.extrapolate(
                    kept,
                    context,
                    self.streak as f64 / (self.streak as f64 + 3.0),
                );
            }
        }
        next
    }

    /// The proposal raised the bound by this much.
    pub(crate) fn accept(&mut self, gain: f64) {
        self.gains.push(gain);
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
        let was_bold = self.boldness > 0.0 && (self.parts.joint_step || self.parts.acceleration);
        self.boldness = if self.boldness > LEAST_BOLDNESS {
            self.boldness / 3.0
        } else {
            0.0
        };
        was_bold
    }

    /// The largest of the last few gains; infinite until there are that many.
    pub(crate) fn pace(&self) -> f64 {
        self.gains
            .last_chunk::<WINDOW>()
            .map_or(f64::INFINITY, |gains| {
                gains.iter().copied().fold(0.0, f64::max)
            })
    }

    /// How many steps were kept.
    pub(crate) fn steps(&self) -> usize {
        self.gains.len()
    }
}
