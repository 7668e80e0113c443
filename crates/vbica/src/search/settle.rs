//! Taking one [`Estimate`] as far as a search needs, with the warps that suit it.

use crate::engine::{Estimate, Goal, Iterate};

/// The most steps between two choices of warps.
const SETTLING_STEPS: usize = 60;
/// While searching, a fit has converged when a step gains less than this, in nats a cell.
pub(super) const TOLERANCE: f64 = 1e-4;
/// A fit is better than another if it scores this many nats more, and what this many more steps at
/// the tolerance would gain. Less may be no more than its convergence.
pub(super) const LEAST_GAIN: f64 = 0.5;
const STEPS_OF_DOUBT: f64 = 5.0;
/// The warps are chosen again at most this often while a fit settles.
const WARPINGS: usize = 3;
/// New warps seldom gain more than this, in nats a cell, so a fit that is further behind gets none.
const GAIN_OF_WARPS: f64 = 0.003;

pub(super) fn least_gain(fit: &Estimate) -> f64 {
    LEAST_GAIN + STEPS_OF_DOUBT * TOLERANCE * fit.cells()
}

/// Iterates a fit, and warps its numbers to suit the components that it ends with. It is given up
/// once an ELBO of `target` looks out of reach.
pub(super) fn settle(mut fit: Estimate, target: f64) -> Estimate {
    let goal = Goal::new(TOLERANCE, SETTLING_STEPS);
    let reach = target - GAIN_OF_WARPS * fit.cells();
    fit.iterate(Goal {
        target: reach,
        ..goal
    });
    for _ in 0..WARPINGS {
        let Some(mut warped) = (!fit.stopped() && fit.elbo > reach)
            .then(|| fit.warped())
            .flatten()
        else {
            break;
        };
        warped.iterate(Goal {
            target: fit.elbo,
            ..goal
        });
        let gain = warped.elbo - fit.elbo;
        if gain > 0.0 {
            fit = warped;
        }
        if gain < 2.0 * least_gain(&fit) {
            break;
        }
    }
    fit
}
