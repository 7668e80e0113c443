//! Fitted square clusters, as a model uses them.

use std::sync::{Arc, OnceLock};

use math::archive::Writer;
use math::{Random, linalg};
use ndarray::{Array1, Array2, Axis};

use crate::ascent::Ascent;
use crate::assignment::Lines;
use crate::cluster::{Cluster, Gaussian, Source};
use crate::data::Rows;
use crate::independent::kind::Independent;
use crate::independent::posterior::{Analyser, Posterior};
use crate::kind::{Doubt, Kind, Scoring};
use crate::plan::Context;
use crate::unmix::{Bell, log_densities};
use crate::{NoiseModel, Shape};

/// Noise is negligible if every source's variance is this many times the noise in its estimate.
const CLEAN: f64 = 1e4;

/// Complete rows are unmixed and scored exactly. Everything else is left to the independent
/// clusters that stand for these, and so is every row once refining has given them noise.
#[derive(Clone, Debug)]
pub(crate) struct Noiseless {
    pub(super) independent: Independent,
    is_clean: bool,
    exact: OnceLock<Vec<Exact>>,
}

#[derive(Clone, Debug)]
struct Exact {
    cluster: Cluster,
    densities: Vec<Vec<Bell>>,
    /// ln |det| of the unmixing, in standardised units and within the rows' subspace.
    ln_determinant: f64,
}

impl Exact {
    fn new(cluster: Cluster, context: &Context) -> Self {
        let mixing = &cluster.mixing / &context.scaling.scale.view().insert_axis(Axis(1));
        let root = linalg::cholesky(linalg::product(mixing.t(), mixing.view()).view());
        let bell = |own: &Gaussian| (own.weight, own.mean, own.deviation.powi(2));
        let density = |source: &Source| source.gaussians.iter().map(bell).collect();
        Self {
            ln_determinant: root.map_or(f64::NAN, |root| -root.diag().ln().sum()),
            densities: cluster.sources.iter().map(density).collect(),
            cluster,
        }
    }

    /// NaN for a row with a gap.
    fn sources(&self, recorded: &Array2<f64>) -> Array2<f64> {
        let centred = recorded - &self.cluster.centre;
        linalg::product(centred.view(), self.cluster.unmixing.t())
    }
}

impl Noiseless {
    pub(crate) fn new(posterior: Posterior) -> Self {
        let is_clean = |own: &Analyser| own.signal_to_noise().iter().all(|&ratio| ratio > CLEAN);
        Self {
            is_clean: posterior.clusters.iter().all(is_clean),
            independent: Independent { posterior },
            exact: OnceLock::new(),
        }
    }

    fn exact(&self, context: &Context) -> &[Exact] {
        self.exact.get_or_init(|| {
            let clusters = self.independent.describe(context).into_iter();
            clusters.map(|own| Exact::new(own, context)).collect()
        })
    }

    /// Replaces the scores of the rows that have gaps or censored cells.
    pub(super) fn score_incomplete(
        &self,
        context: &Context,
        rows: &Rows,
        scoring: Scoring,
        scores: &mut Lines,
    ) {
        let is_incomplete = |&t: &usize| usize::from(rows.list[t].observed) < rows.columns();
        let places: Vec<usize> = (0..rows.list.len()).filter(is_incomplete).collect();
        if !places.is_empty() {
            let incomplete = rows.select(places.iter().map(|&t| (t, 1.0)));
            let found = self.independent.scores(context, &incomplete, scoring);
            for (line, found) in scores.iter_mut().zip(found) {
                (places.iter().zip(found)).for_each(|(&t, score)| line[t] = score);
            }
        }
    }
}

impl Kind for Noiseless {
    fn shape(&self) -> Shape {
        Shape::Square
    }

    fn noise(&self) -> (NoiseModel, Option<f64>) {
        self.independent.noise()
    }

    fn describe(&self, context: &Context) -> Vec<Cluster> {
        let exact = self.exact(context).iter();
        exact.map(|own| own.cluster.clone()).collect()
    }

    fn select(&self, clusters: &[usize]) -> Arc<dyn Kind> {
        Arc::new(Self::new(self.independent.posterior.select(clusters)))
    }

    fn is_exact(&self, context: &Context) -> bool {
        self.independent.is_exact(context)
    }

    fn scores(&self, context: &Context, rows: &Rows, scoring: Scoring) -> Lines {
        let exact = self.exact(context);
        let is_singular = exact.iter().any(|own| own.ln_determinant.is_nan());
        if scoring == Scoring::Bound || !self.is_clean || is_singular {
            return self.independent.scores(context, rows, scoring);
        }
        let recorded = rows.recorded();
        let of = |own: &Exact| {
            let logs = log_densities(own.sources(&recorded).view(), &own.densities);
            logs.into_iter().map(|ln| ln + own.ln_determinant).collect()
        };
        let mut scores = exact.iter().map(of).collect();
        self.score_incomplete(context, rows, scoring, &mut scores);
        scores
    }

    fn sources(&self, context: &Context, rows: &Rows, c: usize) -> Array2<f64> {
        if rows.has_gaps || !self.is_clean {
            self.independent.sources(context, rows, c)
        } else {
            self.exact(context)[c].sources(&rows.recorded())
        }
    }

    fn expected(&self, context: &Context, rows: &Rows, c: usize) -> Array2<f64> {
        self.independent.expected(context, rows, c)
    }

    fn doubts<'a>(&'a self, context: &'a Context, rows: &Rows, c: usize) -> Vec<Doubt<'a>> {
        self.independent.doubts(context, rows, c)
    }

    fn draw(&self, context: &Context, c: usize, random: &mut Random) -> Array1<f64> {
        self.independent.draw(context, c, random)
    }

    fn sums(&self, context: &Context, rows: &Rows, c: usize) -> Vec<f64> {
        self.independent.sums(context, rows, c)
    }

    fn updated(
        &self,
        context: &Context,
        sums: &[Vec<f64>],
        ascent: &mut Ascent,
    ) -> Option<Arc<dyn Kind>> {
        let posterior = self.independent.proposal(context, sums, ascent)?;
        Some(Arc::new(Self::new(posterior)))
    }

    fn divergence(&self, context: &Context) -> f64 {
        self.independent.divergence(context)
    }

    fn slack(&self, context: &Context) -> f64 {
        self.independent.slack(context)
    }

    fn write(&self, file: &mut Writer) {
        self.independent.write(file);
    }
}
