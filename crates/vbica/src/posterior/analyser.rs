//! The posterior over one cluster: an independent component analyser.

use math::{Gamma, linalg};
use ndarray::{Array2, ArrayView1, Axis};

use super::joint::Change;
use super::noise::Residuals;
use super::regression::Regression;
use super::{Context, Mixing, NO_ROWS, SourceDensity, Stride};
use crate::pass::ClusterSums;
use crate::priors::Prior;

/// Up to this many sources, inverting each row's own precision is as fast as sharing one.
const FEW_SOURCES: usize = 8;
/// What sharing one covariance may cost the bound, in nats a row for each source.
const SHARING_LOSS: f64 = 2e-3;

#[derive(Clone, Debug)]
pub(crate) struct Analyser {
    /// Its weight in rows: d(ρ) without the prior.
    pub(crate) rows: f64,
    pub(crate) mixing: Mixing,
    pub(crate) sources: Vec<SourceDensity>,
    /// Q(Ψ) of each column. Clusters that share a level each hold a copy.
    pub(crate) noise: Vec<Gamma>,
    /// Whether complete rows share one covariance of Q(s), rather than each having that of Eq. 13.
    pub(crate) shares_covariance: bool,
    /// Which of a search's moves have been tried on it, as bits.
    pub(crate) tried: u8,
}

impl Analyser {
    /// A cluster about these means.
    pub(crate) fn new(
        rows: f64,
        mixing: Array2<f64>,
        centre: ArrayView1<f64>,
        sources: Vec<SourceDensity>,
        noise: Vec<Gamma>,
        prior: &Prior,
    ) -> Self {
        let precisions: Vec<f64> = noise.iter().map(Gamma::mean).collect();
        let variance =
            sources.iter().map(|source| source.variance).sum::<f64>() / sources.len().max(1) as f64;

        let mixing = Mixing::guess(
            mixing,
            centre,
            &precisions,
            rows * if variance > 0.0 { variance } else { 1.0 },
            prior,
        );
        Self {
            rows,
            mixing,
            shares_covariance: sources.len() > FEW_SOURCES,
            sources,
            noise,
            tried: 0,
        }
    }

    pub(crate) fn precisions(&self) -> Vec<f64> {
        self.noise.iter().map(Gamma::mean).collect()
    }

    pub(crate) fn scale_noise(&mut self, column: usize, factor: f64) {
        self.noise[column] = self.noise[column].scaled(factor);
        self.mixing.follow_noise(column, factor);
    }

    /// Each source's variance over that of the noise in its least-squares estimate.
    pub(crate) fn signal_to_noise(&self) -> Vec<f64> {
        let noise = self.mixing.source_noise(&self.precisions());
        self.sources
            .iter()
            .zip(noise.diag())
            .map(|(source, noise)| source.variance / noise.abs())
            .collect()
    }

    /// A source that relevance determination has switched off.
    pub(crate) fn dead_source(&self) -> Option<usize> {
        /// Its share of the data, as a multiple of the noise variance.
        const SILENT: f64 = 1e-3;
        let power = |m: usize| {
            self.mixing
                .mean
                .column(m)
                .iter()
                .zip(&self.noise)
                .map(|(a, noise)| a * a * noise.mean())
                .sum::<f64>()
        };
        (0..self.sources.len()).find(|&m| power(m) * self.sources[m].variance < SILENT)
    }

    pub(crate) fn without_source(&self, dropped: usize, prior: &Prior) -> Self {
        let kept: Vec<usize> = (0..self.sources.len()).filter(|&m| m != dropped).collect();
        let centre = self.mixing.centre_means()
            + &self.mixing.mean.column(dropped) * self.sources[dropped].mean;
        let sources = kept.iter().map(|&m| self.sources[m].clone()).collect();
        let mut smaller = Self::new(
            self.rows,
            self.mixing.mean.select(Axis(1), &kept),
            centre.view(),
            sources,
            self.noise.clone(),
            prior,
        );
        smaller.shares_covariance &= self.shares_covariance;
        smaller
    }

    /// Eqs. 14–19 and 21. Returns what Eq. 20 needs, which may be pooled with other clusters'.
    pub(super) fn update(
        &mut self,
        sums: &ClusterSums,
        context: &Context,
        stride: Stride,
    ) -> Residuals {
        let (prior, precisions) = (&context.prior, self.precisions());
        self.rows = sums.rows();
        let mut rest = sums.gaussians.as_slice();
        for source in &mut self.sources {
            let own;
            (own, rest) = rest.split_at(source.components.len());
            source.update(prior, own);
        }
        let mut freedom = vec![1.0; precisions.len()];
        let mut regression = Regression::new(sums);
        if self.rows > NO_ROWS && !self.sources.is_empty() {
            self.weigh_sharing(sums, prior);
            if stride.noise > 0.0 {
                let absorbed = linalg::product(self.mixing.mean.view(), sums.covariance.view())
                    * &self.mixing.mean;
                for (n, absorbed) in absorbed.rows().into_iter().enumerate() {
                    let counted = sums.scales[n] / sums.cells[n].max(NO_ROWS);
                    freedom[n] = (1.0 - counted * precisions[n] * absorbed.sum() / self.rows)
                        .abs()
                        .min(1.0);
                    // With uneven cells this leverage is only an average, too rough for long steps.
                    if !sums.by_column.is_empty() {
                        freedom[n] = freedom[n].max(0.2);
                    }
                }
            }
            if stride.rescale {
                Change::rescaling(self).apply(self, &mut regression, prior);
            } else if stride.joint > 0.0 {
                Change::newton(self, sums, prior, stride.joint).apply(self, &mut regression, prior);
            }
        }
        let mut squares = self.mixing.update(prior, &precisions, &regression);
        self.mixing.update_relevance(prior);
        if let Some((_, hidden)) = context.scaling.conditioning(&precisions) {
            squares
                .iter_mut()
                .zip(hidden)
                .for_each(|(squares, hidden)| *squares += sums.dependent * hidden);
        }
        Residuals {
            cells: sums.cells.clone(),
            squares,
            freedom,
        }
    }

    /// Gives each row its own covariance from now on, if sharing costs too much. That raises the bound.
    fn weigh_sharing(&mut self, sums: &ClusterSums, prior: &Prior) {
        let loss = |(m, source): (usize, &SourceDensity)| {
            0.25 * (sums.covariance[(m, m)] / self.rows).powi(2) * source.precision_moments(prior).1
        };
        self.shares_covariance = self.shares_covariance
            && self.sources.iter().enumerate().map(loss).sum::<f64>()
                < SHARING_LOSS * self.sources.len() as f64;
    }

    /// KL[Q ‖ P] over everything but the weight and the noise, which involve the other clusters.
    pub(super) fn divergence(&self, prior: &Prior) -> f64 {
        self.mixing.divergence(prior)
            + self
                .sources
                .iter()
                .map(|source| source.divergence(prior))
                .sum::<f64>()
    }
}
