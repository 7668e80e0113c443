//! Choosing each source's number of Gaussians.

use math::linalg;

use super::state::Search;
use crate::Event;
use crate::run::Run;
use crate::start::Histogram;

/// Updates of each candidate density.
const STEPS: usize = 30;
/// The counts of Gaussians that are compared. More than six did not raise the SNR of any family.
const COUNTS: [usize; 4] = [2, 3, 4, 6];
/// The bound charges a Gaussian about this many nats, mostly for the breadth of its priors. That
/// asks how few Gaussians describe a source, whereas the unmixing gains from every one that helps
/// to follow an edge. So the charge is refunded when counts are compared.
const REFUND: f64 = 7.0;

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
                    let (density, bound) = histogram.fit(count, STEPS, &plan.context.prior);
                    (density, bound + REFUND * count as f64)
                };
                let fits = COUNTS.into_iter().map(fit);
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
