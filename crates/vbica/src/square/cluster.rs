//! One square cluster, in standardised units.

use math::{Gamma, linalg};
use ndarray::{Array1, Array2, ArrayView2, Axis, aview1, s};

use super::cells::Cells;
use crate::cluster::Cluster;
use crate::data::NOISE_FLOOR;
use crate::independent::posterior::{Analyser, Component, SourceDensity};
use crate::independent::start::Group;
use crate::plan::Plan;
use crate::spacings;
use crate::unmix::{Bell, Effort, Tiles, Unmixed, log_densities, unmix};

/// The noise of the independent cluster that stands for it, as a share of its thinnest variance.
const NEGLIGIBLE_NOISE: f64 = 1e-6;
/// A Gaussian source this much weaker than the strongest is more likely noise.
const WEAK: f64 = 0.3;
/// Beyond this many dimensions a few Gaussian sources are usual, and noise has a quarter of them.
const FEW_DIMENSIONS: usize = 16;

#[derive(Clone)]
pub(super) struct Square {
    rows: f64,
    mean: Array1<f64>,
    /// Sources × columns, and its inverse.
    unmixing: Array2<f64>,
    mixing: Array2<f64>,
    /// ln |det| of the unmixing, within the rows' subspace.
    ln_determinant: f64,
    /// The variance of its thinnest direction.
    thinnest: f64,
    densities: Vec<Vec<Bell>>,
    /// The log likelihood of its rows at each step of the last fit, less that at the end.
    pub(super) approach: Vec<f64>,
    pub(super) converged: bool,
}

impl Square {
    /// Fits rows with these weights, going on from `last`. `None` if they are flat.
    pub(super) fn fit(
        plan: &Plan,
        cells: &Cells,
        weights: &[f64],
        last: Option<&Self>,
        effort: Effort,
    ) -> Option<Self> {
        let moments = cells.moments(weights)?;
        let (rank, mean) = (plan.context.scaling.rank(), &moments.mean);
        let eigen = linalg::eigen(moments.covariance.view())?;
        let (axes, variances) = (
            eigen.vectors.slice(s![.., ..rank]),
            eigen.values.slice(s![..rank]),
        );
        let thinnest = Some(variances[rank - 1]).filter(|&variance| variance > NOISE_FLOOR)?;
        let (mut whitening, mut colouring) = (
            (&axes / &variances.sqrt()).reversed_axes(),
            &axes * &variances.sqrt(),
        );
        if rank == mean.len() {
            // Symmetric whitening stays near the columns, which are nearer the sources than the axes are.
            (whitening, colouring) = (
                linalg::product(axes, whitening.view()),
                linalg::product(colouring.view(), axes.t()),
            );
        }
        let carry = |last: &Self| {
            let shifts = last.unmixing.dot(&(&last.mean - mean));
            let shifted = |(bells, shift): (&Vec<Bell>, f64)| {
                bells
                    .iter()
                    .map(|bell| (bell.0, bell.1 + shift, bell.2))
                    .collect()
            };
            Unmixed {
                unmixing: linalg::product(last.unmixing.view(), colouring.view()),
                densities: last.densities.iter().zip(shifts).map(shifted).collect(),
                log_likelihood: 0.0,
                trace: Vec::new(),
                converged: false,
            }
        };
        let centre = mean.to_vec();
        let tiles = Tiles::new(weights, |places| cells.mapped(places, &centre, &whitening));
        let found = unmix(&tiles, last.map(carry).as_ref(), effort, plan.monitor);
        let root =
            linalg::cholesky(linalg::product(found.unmixing.view(), found.unmixing.t()).view())?;
        Some(Self {
            rows: moments.weight,
            mean: mean.clone(),
            unmixing: linalg::product(found.unmixing.view(), whitening.view()),
            mixing: linalg::product(
                colouring.view(),
                linalg::inverse(found.unmixing.view())?.view(),
            ),
            ln_determinant: root.diag().ln().sum() - 0.5 * variances.ln().sum(),
            thinnest,
            approach: found
                .trace
                .iter()
                .map(|step| step - found.log_likelihood)
                .collect(),
            converged: found.converged,
            densities: found.densities,
        })
    }

    /// The same with its sources turned by their spacings in these rows, if they suit that. The
    /// turn is within the densities' own error, so those stay.
    pub(super) fn polished(&self, cells: &Cells, weights: &[f64]) -> Option<Self> {
        let count = self.densities.len();
        let pairs: Vec<_> = (0..count)
            .flat_map(|a| (0..a).map(move |b| (a, b)))
            .collect();
        let members = weights.iter().filter(|&&weight| weight > 0.0).count();
        let group =
            spacings::suit(members, pairs.len()).then(|| Group::new(cells.view(), weights))?;
        let rows = &group.rows - &group.scatter.mean;
        let spreads = |unmixing: &Array2<f64>| {
            let variances =
                (unmixing.dot(&group.scatter.covariance()) * unmixing).sum_axis(Axis(1));
            variances.sqrt().insert_axis(Axis(1))
        };
        let unit = &self.unmixing / &spreads(&self.unmixing);
        let sources = linalg::product(unit.view(), rows.t());
        let turned = spacings::turn(sources, aview1(&group.weights), &pairs).dot(&unit);
        let unmixing = &turned * &(spreads(&self.unmixing) / spreads(&turned));
        let back = linalg::inverse(unmixing.dot(&self.mixing).view())?;
        Some(Self {
            mixing: self.mixing.dot(&back),
            unmixing,
            ..self.clone()
        })
    }

    /// Each row's log density.
    pub(super) fn scores(&self, rows: ArrayView2<f64>) -> Vec<f64> {
        let sources = linalg::product(rows, self.unmixing.t()) - self.unmixing.dot(&self.mean);
        log_densities(sources.view(), &self.densities)
            .into_iter()
            .map(|ln| ln + self.ln_determinant)
            .collect()
    }

    /// What its parameters cost: the unmixing, the centre, and the shapes of the densities.
    pub(super) fn price(&self) -> f64 {
        let shapes: usize = self
            .densities
            .iter()
            .map(|bells| 3 * (bells.len() - 1))
            .sum();
        0.5 * (self.densities.len() * (self.densities.len() + 1) + shapes) as f64
            * self.rows.ln().max(1.0)
    }

    /// The independent cluster that stands for it.
    pub(super) fn analyser(&self, plan: &Plan) -> Analyser {
        let prior = &plan.context.prior;
        let component = |&(weight, mean, variance): &Bell| {
            let seen = Component::seen(weight * self.rows, mean, variance, prior);
            let concentration = (weight * self.rows).max(prior.gaussian_concentration);
            Component {
                concentration,
                precision: Gamma::with_mean(seen.precision.shape, variance.recip()),
                ..seen
            }
        };
        let source = |bells: &Vec<Bell>| SourceDensity {
            components: bells.iter().map(component).collect(),
            mean: 0.0,
            variance: 1.0,
        };
        let noise = Gamma::with_mean(
            prior.noise.shape + 0.5 * self.rows,
            1.0 / (NEGLIGIBLE_NOISE * self.thinnest).max(NOISE_FLOOR),
        );
        let sources = self.densities.iter().map(source).collect();
        Analyser::new(
            self.rows,
            self.mixing.clone(),
            self.mean.view(),
            sources,
            vec![noise; self.mean.len()],
            prior,
        )
    }
}

/// Whether some of a square cluster's sources look like noise: Gaussian, and weak or several.
pub(super) fn shows_noise(described: &Cluster, plan: &Plan) -> bool {
    let scaling = &plan.context.scaling;
    let lengths = (&described.mixing / &scaling.scale.view().insert_axis(Axis(1)))
        .pow2()
        .sum_axis(Axis(0))
        .sqrt();
    let strongest = lengths.fold(0.0, |a: f64, &b| a.max(b));
    let gaussian: Vec<f64> = described
        .sources
        .iter()
        .zip(lengths)
        .filter(|pair| pair.0.near_gaussian)
        .map(|pair| pair.1)
        .collect();
    match scaling.rank() {
        rank if rank > FEW_DIMENSIONS => 4 * gaussian.len() >= rank,
        rank => {
            gaussian.iter().any(|&length| length < WEAK * strongest)
                || (gaussian.len() > 1 && rank > 2)
        }
    }
}
