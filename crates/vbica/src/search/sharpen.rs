//! Choosing each source's number of Gaussians.

use math::linalg;

use super::state::Search;
use crate::Event;
use crate::run::Run;
use crate::start::Histogram;

/// Updates of each candidate density.
const STEPS: usize = 40;
/// The counts of Gaussians that are compared.
const COUNTS: std::ops::RangeInclusive<usize> = 2..=8;

impl Search<'_> {
    /// Refits each source's density with the count that the bound prefers.
    pub(super) fn sharpen(&mut self) {
        let plan = self.run.plan;
        let mut posterior = self.run.posterior.clone();
        for (c, cluster) in posterior.clusters.iter_mut().enumerate() {
            let (group, precisions) = (self.group(&[c]), cluster.precisions());
            let centred = &group.rows - &cluster.mixing.centre_means();
            let values = linalg::product(cluster.mixing.unmixing(&precisions).view(), centred.t());
            for (source, values) in cluster.sources.iter_mut().zip(values.rows()) {
                let histogram = Histogram::new(
                    values.iter().copied().zip(group.weights.iter().copied()),
                    0.0,
                );
                let fits = COUNTS.map(|count| histogram.fit(count, STEPS, &plan.context.prior));
                if let Some((best, _)) = fits.max_by(|a, b| a.1.total_cmp(&b.1)) {
                    *source = best;
                }
            }
        }
        let mut trial = Run::new(plan, self.run.rows, posterior);
        trial.climb(self.trial_goal(f64::NEG_INFINITY));
        if trial.bound > self.run.bound {
            self.run.adopt(trial, Event::Sharpened);
        }
    }
}
