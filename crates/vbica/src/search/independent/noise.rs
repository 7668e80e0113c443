//! Choosing which noise levels are shared, by the bound.

use math::Gamma;
use ndarray::Array1;

use super::state::Search;
use super::thresholds::{COST_OF_A_PARAMETER, MOST_EXTRA_SOURCES};
use crate::analyser::Group;
use crate::analyser::posterior::{Posterior, Sharing};
use crate::engine::Tried;
use crate::engine::{Iterate, Run};
use crate::init::Spectrum;
use crate::plan::Plan;
use crate::{Event, NoiseModel};

/// Makes the clusters share their noise as `model` says. A single level is the given `variance`,
/// or else the lowest of the columns'. A column's level is its mean over all the rows.
pub(super) fn tie(
    posterior: &mut Posterior,
    model: NoiseModel,
    plan: &Plan,
    variance: Option<f64>,
) {
    posterior.noise_model = model;
    if model == NoiseModel::PerCluster {
        return;
    }
    let (clusters, ceiling) = (&mut posterior.clusters, &plan.context.scaling.ceiling);
    let (multiples, columns) = (Sharing::new(model, plan.context).multiples, ceiling.len());
    let mut cells: f64 = clusters.iter().map(|cluster| cluster.rows).sum();
    let mut precisions = Array1::from_shape_fn(columns, |n| {
        let squares = clusters.iter().map(|own| own.rows / own.noise[n].mean());
        cells / squares.sum::<f64>()
    });
    if model != NoiseModel::PerColumn {
        let level = variance.map_or_else(
            || (&precisions / &multiples).fold(0.0, |a: f64, &b| a.max(b)),
            f64::recip,
        );
        precisions = &multiples * (ceiling / &multiples).fold(level, |a, &b| a.min(b));
        cells *= columns as f64;
    }
    for cluster in clusters {
        for (n, &precision) in precisions.iter().enumerate() {
            cluster.scale_noise(n, precision / cluster.noise[n].mean());
            cluster.noise[n] =
                Gamma::with_mean(plan.context.prior.noise.shape + 0.5 * cells, precision);
        }
    }
}

impl<'a> Search<'a> {
    /// The same clusters under another noise model, with the sources that it calls for. With
    /// `quiet`, a single level starts so low that every dimension calls for one.
    pub(super) fn with_noise(&mut self, model: NoiseModel, quiet: bool) -> Run<'a> {
        let (plan, mut posterior) = (self.run.plan, self.run.posterior.clone());
        let forget = |tried: &Tried| {
            tried
                .without(Event::SourceDropped)
                .without(Event::SourceAdded)
        };
        let mut tried: Vec<Tried> = self.run.tried.iter().map(forget).collect();
        if matches!(model, NoiseModel::Single | NoiseModel::SingleRelative) {
            let groups: Vec<Group> = (0..self.clusters().len())
                .map(|c| self.group(&[c]))
                .collect();
            let shape = Sharing::new(model, plan.context).multiples.mapv(f64::recip);
            let spectra: Vec<Spectrum> = groups
                .iter()
                .map(|group| Spectrum::new(&group.scatter, shape.view(), &plan.context.scaling))
                .collect();
            // A cluster that is short of a source overstates the noise, so the quietest one sets it.
            let levels = spectra
                .iter()
                .zip(self.clusters())
                .map(|(spectrum, cluster)| {
                    spectrum.level(if quiet {
                        plan.context.scaling.rank()
                    } else {
                        cluster.sources.len()
                    })
                });
            let level = levels.fold(f64::INFINITY, f64::min);
            tie(&mut posterior, model, plan, Some(level));
            for (c, (group, spectrum)) in groups.iter().zip(&spectra).enumerate() {
                let cluster = &mut posterior.clusters[c];
                let (count, wanted) = (cluster.sources.len(), spectrum.above(2.0 * level));
                if wanted > count
                    && wanted <= (count + MOST_EXTRA_SOURCES).min(plan.options.max_sources)
                {
                    *cluster = group.cluster(plan, Some(&cluster.noise), &mut self.random);
                    tried[c] = Tried::default();
                }
            }
        } else {
            tie(&mut posterior, model, plan, None);
        }
        Run {
            tried,
            ..self.run.afresh(posterior)
        }
    }

    /// Tries every other noise model, and keeps the best.
    pub(super) fn choose_noise(&mut self) {
        let (plan, current) = (self.run.plan, self.run.posterior.noise_model);
        let count = self.clusters().len();
        let by_column = |model| matches!(model, NoiseModel::PerColumn | NoiseModel::PerCluster);
        let slack = COST_OF_A_PARAMETER
            * (count * (self.run.rows.columns() + 3 * plan.options.gaussians)) as f64;
        let mut best: Option<Run> = None;
        for model in NoiseModel::CHOICES {
            let same = model == current || (count == 1 && by_column(model) && by_column(current));
            if plan.options.noise != NoiseModel::Auto || same || self.run.stopped() {
                continue;
            }
            let target = Self::target(best.as_ref().unwrap_or(&self.run));
            let mut trial = Self {
                run: self.with_noise(model, false),
                random: self.random.clone(),
                filled: self.filled.clone(),
                unsettled: 0,
            };
            trial.run.iterate(self.trial_goal(target - slack));
            if trial.run.bound > target - slack {
                trial.move_sources();
            }
            if trial.run.bound >= target && !self.abandons_rows(&trial.run) {
                best = Some(trial.run);
            }
        }
        if let Some(best) = best {
            self.run.adopt(best, Event::NoiseModel);
            self.settle();
        }
    }
}
