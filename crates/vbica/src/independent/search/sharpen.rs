//! Choosing each source's number of Gaussians.

use math::linalg;

use super::prices::{GAUSSIAN_COUNTS, REFUND, SHARPENING_STEPS};
use super::state::Search;
use crate::Event;
use crate::independent::run::Run;
use crate::independent::start::Histogram;

impl Search<'_> {
    /// Refits each source's density with the count that suits it. The bound may fall by the refunds.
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
                let fit = |count: usize| {
                    let (density, bound) =
                        histogram.fit(count, SHARPENING_STEPS, &plan.context.prior);
                    (density, bound + REFUND * count as f64)
                };
                let fits = GAUSSIAN_COUNTS.into_iter().map(fit);
                if let Some((best, _)) = fits.max_by(|a, b| a.1.total_cmp(&b.1)) {
                    *source = best;
                }
            }
        }
        let mut trial = Run::new(plan, self.run.rows, posterior);
        trial.climb(self.trial_goal(f64::NEG_INFINITY));
        if refunded(&trial) > refunded(&self.run) {
            self.run.adopt(trial, Event::Sharpened);
        }
    }
}

fn refunded(run: &Run) -> f64 {
    let sources = run
        .posterior
        .clusters
        .iter()
        .flat_map(|cluster| &cluster.sources);
    run.bound + REFUND * sources.map(|source| source.components.len()).sum::<usize>() as f64
}
