//! The posterior over one cluster: an independent component analyser.

use math::Gamma;
use ndarray::{Array2, ArrayView1, Axis};

use super::mixing::Mixing;
use super::source::SourceDensity;
use crate::priors::Prior;

/// Up to this many sources, inverting each row's own precision is as fast as sharing one.
const FEW_SOURCES: usize = 8;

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
