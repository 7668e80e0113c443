//! Q(θ), the separable posterior of Eq. 7. Each factor owns its update and its term of the bound.

mod analyser;
mod joint;
mod mixing;
mod noise;
mod regression;
mod source;
mod student;

pub(crate) use analyser::Analyser;
pub(crate) use mixing::Mixing;
pub(crate) use noise::Sharing;
pub(crate) use source::{Component, SourceDensity};
pub(crate) use student::Student;
#[cfg(test)]
pub(crate) use {noise::Residuals, regression::Regression};

use math::dirichlet;

use crate::NoiseModel;
use crate::pass::Sums;
use crate::priors::Prior;
use crate::scaling::Scaling;

/// A weight in rows that is too small to divide by.
pub(crate) const NO_ROWS: f64 = 1e-9;
/// The prior concentration of the background's weight. It is larger than a cluster's, so that an
/// empty background can still take a wild row later.
const BACKGROUND_CONCENTRATION: f64 = 0.5;

/// What stays fixed throughout a fit.
#[derive(Clone, Debug)]
pub(crate) struct Context {
    pub(crate) prior: Prior,
    pub(crate) scaling: Scaling,
}

/// How an update goes beyond Eqs. 14–21. The default is those equations alone.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Stride {
    /// The paper's rescaling of the sources.
    pub(crate) rescale: bool,
    /// The length of the joint step, from 0 to 1.
    pub(crate) joint: f64,
    /// The boldness of the noise step, from 0 to 1.
    pub(crate) noise: f64,
}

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

/// The factor that takes a positive value on by `momentum` times its last change, in logarithms.
fn ahead(now: f64, before: f64, momentum: f64) -> f64 {
    (now / before).clamp(0.5, 2.0).powf(momentum)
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
