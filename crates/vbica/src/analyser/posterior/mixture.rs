//! The posterior over a whole mixture: its clusters, their weights and their shared noise.

use super::analyser::Analyser;
use super::noise::Sharing;
use super::stride::{Stride, ahead};
use super::student::Student;
use crate::NoiseModel;
use crate::analyser::sums::{ClusterSums, Sums};
use crate::ascent::Ascent;
use crate::gating::Assignment;
use crate::plan::Context;
use crate::priors::Prior;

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
    /// The next posterior to score, given this one's sums.
    pub(crate) fn proposal(&self, sums: &Sums, context: &Context, ascent: &mut Ascent) -> Self {
        let (mut next, [joint, noise]) = (self.clone(), ascent.lengths());
        next.update(
            sums,
            context,
            Stride {
                rescale: false,
                joint,
                noise,
            },
        );
        ascent.expect_uneven_gains();
        if let Some((before, momentum)) = ascent.momentum(&next) {
            next.extrapolate(before, context, momentum);
        }
        next
    }

    /// Q(ρ) of Eq. 21.
    pub(crate) fn assignment(&self, prior: &Prior) -> Assignment {
        Assignment {
            concentration: prior.cluster_concentration,
            rows: self.clusters.iter().map(|cluster| cluster.rows).collect(),
            background: self.background,
            steps: None,
            row_weight: 1.0,
            classes: Vec::new(),
        }
    }

    /// These of the clusters, in this order.
    pub(crate) fn select(&self, clusters: &[usize]) -> Self {
        Self {
            clusters: clusters.iter().map(|&c| self.clusters[c].clone()).collect(),
            ..*self
        }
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
        self.assignment(&context.prior).divergence() + self.clusters_divergence(context)
    }

    /// The same without the clusters' weights.
    pub(crate) fn clusters_divergence(&self, context: &Context) -> f64 {
        let own = self
            .clusters
            .iter()
            .map(|cluster| cluster.divergence(&context.prior));
        Sharing::new(self.noise_model, context).divergence(&self.clusters, &context.prior.noise)
            + own.sum::<f64>()
    }

    /// Eq. 9, in standardised units, from a pass under this posterior.
    pub(crate) fn bound(&self, sums: &Sums, context: &Context) -> f64 {
        sums.ln_normalisers - self.divergence(context)
    }
}
