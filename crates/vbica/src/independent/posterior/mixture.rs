//! The posterior over a whole mixture: its clusters, their weights and their shared noise.

use math::dirichlet;

use super::analyser::Analyser;
use super::noise::Sharing;
use super::stride::{Stride, ahead};
use super::student::Student;
use crate::NoiseModel;
use crate::independent::sums::{ClusterSums, Sums};
use crate::plan::Context;
use crate::priors::Prior;

/// The prior concentration of the background's weight. It is larger than a cluster's, so that an
/// empty background can still take a wild row later.
const BACKGROUND_CONCENTRATION: f64 = 0.5;

#[derive(Clone, Debug)]
pub(crate) struct Posterior {
    pub(crate) clusters: Vec<Analyser>,
    pub(crate) noise_model: NoiseModel,
    /// Set while some clusters are fitted apart from the others. What they share then stays fixed.
    pub(crate) is_part: bool,
    pub(crate) student: Option<Student>,
    /// The background's weight in rows, if there is one.
    pub(crate) background: Option<f64>,
}

impl Posterior {
    /// d(ρ) of Eq. 21 for the clusters and then the background, and their priors.
    pub(crate) fn concentrations(&self, prior: &Prior) -> (Vec<f64>, Vec<f64>) {
        let clusters = self
            .clusters
            .iter()
            .map(|cluster| (cluster.rows, prior.cluster_concentration));
        let background = self.background.map(|rows| (rows, BACKGROUND_CONCENTRATION));
        clusters
            .chain(background)
            .map(|(rows, prior)| (prior + rows, prior))
            .unzip()
    }

    /// The sums of no rows.
    pub(crate) fn zero_sums(&self) -> Sums {
        let of = |cluster: &Analyser| {
            let gaussians = cluster.sources.iter().map(|source| source.components.len());
            ClusterSums::zero(cluster.noise.len(), cluster.sources.len(), gaussians.sum())
        };
        Sums {
            clusters: self.clusters.iter().map(of).collect(),
            background: 0.0,
            ln_normalisers: 0.0,
        }
    }

    fn owns_noise(&self) -> bool {
        !self.is_part || self.noise_model == NoiseModel::PerCluster
    }

    /// Eqs. 14–21.
    pub(crate) fn update(&mut self, sums: &Sums, context: &Context, stride: Stride) {
        let pairs = self.clusters.iter_mut().zip(&sums.clusters);
        let residuals: Vec<_> = pairs
            .map(|(cluster, sums)| cluster.update(sums, context, stride))
            .collect();
        if self.owns_noise() {
            Sharing::new(self.noise_model, context).update(
                &mut self.clusters,
                &residuals,
                context,
                stride.noise,
            );
        }
        if let (Some(student), false) = (&mut self.student, self.is_part) {
            student.update(&sums.tails());
        }
        self.background = self.background.map(|_| sums.background);
    }

    /// Moves on by `momentum` times the way from `before`, which has the same structure.
    pub(crate) fn extrapolate(&mut self, before: &Self, context: &Context, momentum: f64) {
        for (now, before) in self.clusters.iter_mut().zip(&before.clusters) {
            now.mixing.extrapolate(&before.mixing, momentum);
            now.sources
                .iter_mut()
                .zip(&before.sources)
                .for_each(|(now, before)| now.extrapolate(before, momentum));
        }
        if self.owns_noise() {
            Sharing::new(self.noise_model, context).extrapolate(
                &mut self.clusters,
                &before.clusters,
                context,
                momentum,
            );
            if let (Some(now), Some(before)) = (&mut self.student, before.student) {
                now.set(now.freedom * ahead(now.freedom, before.freedom, momentum));
            }
        }
    }

    /// KL[Q(θ) ‖ P(θ)].
    pub(crate) fn divergence(&self, context: &Context) -> f64 {
        let prior = &context.prior;
        let (weights, prior_weights) = self.concentrations(prior);
        dirichlet::divergence(&weights, &prior_weights)
            + Sharing::new(self.noise_model, context).divergence(&self.clusters, &prior.noise)
            + self
                .clusters
                .iter()
                .map(|cluster| cluster.divergence(prior))
                .sum::<f64>()
    }

    /// Eq. 9, in standardised units, from a pass under this posterior.
    pub(crate) fn bound(&self, sums: &Sums, context: &Context) -> f64 {
        sums.ln_normalisers - self.divergence(context)
    }
}
