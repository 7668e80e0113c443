//! Moves that change a cluster's count of sources.

use ndarray::{Axis, concatenate};

use super::state::Search;
use super::thresholds::CLEARLY_REAL;
use crate::Event;
use crate::analyser::posterior::{Analyser, SourceDensity};
use crate::engine::{Iterate, Proposed, Tried};
use crate::init::Spectrum;

impl Search<'_> {
    /// Tries without the weakest source.
    pub(super) fn drop_source(&mut self, c: usize) -> bool {
        if !self.first_try(c, Event::SourceDropped) {
            return false;
        }
        let cluster = &self.clusters()[c];
        let strengths = cluster.signal_to_noise();
        let Some(weakest) =
            (0..strengths.len()).min_by(|&a, &b| strengths[a].total_cmp(&strengths[b]))
        else {
            return false;
        };
        let powers: Vec<f64> = cluster
            .mixing
            .mean
            .column(weakest)
            .iter()
            .zip(cluster.precisions())
            .map(|(a, noise)| a * a * noise)
            .collect();
        let spread = powers.iter().all(|power| 2.0 * power < powers.iter().sum());
        if strengths[weakest] > CLEARLY_REAL
            && spread
            && strengths.len() + 2 <= self.run.plan.context.scaling.rank()
        {
            return false;
        }
        let smaller = cluster.without_source(weakest, &self.run.plan.context.prior);
        let smaller = (smaller, Tried::just(Event::SourceAdded));
        self.try_replacing(&[c], vec![smaller], Event::SourceDropped)
    }

    /// Tries a source along the strongest direction of the residuals.
    pub(super) fn add_source(&mut self, c: usize) -> bool {
        self.first_try(c, Event::SourceAdded)
            && self
                .enlarged(c, true)
                .is_some_and(|larger| self.try_replacing(&[c], vec![larger], Event::SourceAdded))
    }

    /// Tries at once every source that stands out from the residuals, in every cluster. More rows
    /// show weaker sources, and one trial is all that many rows can afford.
    pub(super) fn add_visible_sources(&mut self) {
        let options = &self.run.plan.options;
        if !options.parts.source_moves || options.sources.is_some() || self.run.stopped() {
            return;
        }
        let (gone, larger): (Vec<usize>, Vec<Proposed>) = (0..self.clusters().len())
            .filter_map(|c| Some((c, self.enlarged(c, false)?)))
            .unzip();
        if !gone.is_empty() {
            self.judge(self.run.replacing(&gone, larger), Event::SourceAdded);
        }
    }

    /// The cluster with sources along the residuals' strongest directions, if they suggest any.
    fn enlarged(&self, c: usize, just_one: bool) -> Option<Proposed> {
        let plan = self.run.plan;
        let allowed = plan
            .options
            .max_sources
            .checked_sub(self.clusters()[c].sources.len())
            .filter(|&allowed| allowed > 0)?;
        let (cluster, scaling) = (&self.clusters()[c], &plan.context.scaling);
        let precisions = cluster.precisions();
        let unmixing = cluster.mixing.unmixing(&precisions);
        let residuals = self
            .group(&[c])
            .scatter
            .outside(cluster.mixing.mean.view(), unmixing.view());
        let variances = ndarray::aview1(&precisions).mapv(f64::recip);
        let spectrum = Spectrum::new(&residuals, variances.view(), scaling);
        let count = spectrum.above(1.0).min(if just_one { 1 } else { allowed });
        if count == 0 {
            return None;
        }
        let mut sources = cluster.sources.clone();
        sources.resize(
            sources.len() + count,
            SourceDensity::spread_out(plan.options.gaussians, cluster.rows, &plan.context.prior),
        );
        let mixing = concatenate![Axis(1), cluster.mixing.mean, spectrum.loadings(count, 1.0)];
        let mut larger = Analyser::new(
            cluster.rows,
            mixing,
            cluster.mixing.centre_means().view(),
            sources,
            cluster.noise.clone(),
            &plan.context.prior,
        );
        larger.shares_covariance &= cluster.shares_covariance;
        Some((larger, Tried::default()))
    }
}
