//! The paper's recipe: a random start, Eqs. 13–23, rescaling, splits at J > 5, deaths, and sources
//! reinitialised when one Gaussian is left. [`shed`] is the one addition, and is off by default.

use math::{Gamma, Random};
use ndarray::{Array2, Axis};
use ndarray_rand::RandomExt;
use ndarray_rand::rand_distr::StandardNormal;

use super::bimodal::{self, Valley};
use super::state::Found;
use super::tails;
use crate::analyser::pass::Reach;
use crate::analyser::posterior::{Analyser, Posterior, SourceDensity, Stride};
use crate::ascent::Ascent;
use crate::data::Rows;
use crate::engine::Tried;
use crate::engine::{Goal, Iterate, Run};
use crate::plan::Plan;
use crate::{Event, NoiseModel};

/// The paper starts from 8 to 10.
const INITIAL_CLUSTERS: usize = 9;
/// The share of a starting cluster's variance that is given to noise: as little as in the paper's
/// first experiment. Louder noise absorbs real sources, which are then switched off for good.
const INITIAL_NOISE: f64 = 1e-3;
/// J and the sources are looked at every so many iterations, so that changes have time to settle.
const CHECK_EVERY: usize = 25;
/// After the first check, one pass in this many also scores the rows near each cluster.
const FULL_PASS_EVERY: usize = 5;
/// A truly Gaussian source collapses every time, so sources are reinitialised only this often.
const MOST_REINITIALISATIONS: usize = 5;
/// Twice as many as the paper starts with.
const MOST_SPLITS: usize = 20;

pub(super) fn search<'a>(plan: &'a Plan<'a>, rows: &'a Rows<'a>, random: &mut Random) -> Found<'a> {
    let options = &plan.options;
    let mut printed = AsPrinted(Run::new(plan, rows, random_start(plan, rows, random)));
    printed.0.limit = options.max_iterations;
    printed.iterate(Goal::new(options.tolerance, 1));
    let first = printed.0.posterior.clone();
    // An outlier splits off and dies every time, so splits are limited too.
    let (mut splits, mut reinitialisations) = (MOST_SPLITS, MOST_REINITIALISATIONS);
    let (mut converged, mut next_shedding) = (false, 0);
    while !converged && !printed.stopped() {
        let (settled, run) = (
            printed.iterate(Goal::new(options.tolerance, CHECK_EVERY)),
            &mut printed.0,
        );
        if run.stopped() {
            break;
        } else if splits > 0 && split(run) {
            splits -= 1;
        } else if reinitialisations > 0 && reinitialise(run) {
            reinitialisations -= 1;
        } else {
            converged = settled;
            if options.shed_clusters && (converged || run.trace.len() >= next_shedding) {
                if shed(run) {
                    converged = false;
                } else {
                    next_shedding = 2 * run.trace.len();
                }
            }
        }
    }
    Found {
        run: printed.0,
        first,
        converged,
    }
}

/// A run whose every step is Eqs. 13–23 and the rescaling, and is kept whatever the bound does.
struct AsPrinted<'a>(Run<'a>);

impl Iterate for AsPrinted<'_> {
    const SKIPS_ROWS: bool = true;

    fn plan(&self) -> &Plan<'_> {
        self.0.plan
    }

    fn elbo(&self) -> f64 {
        self.0.bound
    }

    fn cells(&self) -> f64 {
        self.0.cells()
    }

    fn stopped(&self) -> bool {
        self.0.stopped()
    }

    fn step(&mut self, _: &mut Ascent, _: f64, thorough: bool) -> bool {
        let (run, stride) = (
            &mut self.0,
            Stride {
                rescale: true,
                ..Stride::default()
            },
        );
        let (mut next, step) = (run.posterior.clone(), run.trace.len());
        next.update(&run.pass.sums, run.plan.context, stride);
        let full = thorough || step < CHECK_EVERY || step.is_multiple_of(FULL_PASS_EVERY);
        run.step_to(
            next,
            if full { Reach::Near } else { Reach::Members },
            f64::NEG_INFINITY,
        )
    }

    fn prune(&mut self) -> bool {
        let before = self.0.trace.len();
        while !self.stopped() && self.0.prune() {}
        self.0.trace.len() > before
    }
}

/// Removes the smallest cluster if, some iterations later, the bound is higher and J asks for no
/// split. Without this, clusters that share one true cluster between them never die.
fn shed(run: &mut Run) -> bool {
    let (clusters, plan) = (&run.posterior.clusters, run.plan);
    let smallest = (0..clusters.len())
        .min_by(|&a, &b| clusters[a].rows.total_cmp(&clusters[b].rows))
        .filter(|_| clusters.len() > plan.options.clusters.unwrap_or(1));
    let Some(smallest) = smallest else {
        return false;
    };
    let mut trial = AsPrinted(run.replacing(&[smallest], Vec::new()));
    trial.iterate(Goal::new(0.0, CHECK_EVERY));
    let AsPrinted(trial) = trial;
    let unsplit = |cluster| bimodal::paper_valley(cluster, plan).is_none();
    let kept = trial.bound > run.bound && trial.posterior.clusters.iter().all(unsplit);
    if kept {
        run.adopt(trial, Event::Removal);
    }
    kept
}

/// Centres from k-means, and random mixing matrices with the most sources allowed.
fn random_start(plan: &Plan, rows: &Rows, random: &mut Random) -> Posterior {
    let (options, prior) = (&plan.options, &plan.context.prior);
    let count = options
        .clusters
        .or(options.initial_clusters)
        .unwrap_or(INITIAL_CLUSTERS)
        .min(options.max_clusters);
    let points = rows
        .standardised()
        .mapv(|value| if value.is_nan() { 0.0 } else { value });
    let found = math::kmeans(points.view(), Some(&rows.weights()), count, 10, random);
    let variance = (found.inertia / (rows.weight * rows.columns() as f64)).max(1e-6);
    let (share, sources) = (rows.weight / count as f64, options.max_sources);
    let cluster = |centre| {
        let mixing = Array2::<f64>::random_using((rows.columns(), sources), StandardNormal, random)
            * (variance / sources as f64).sqrt();
        let level = |ceiling: &f64| {
            Gamma::with_mean(
                prior.noise.shape + 0.5 * share,
                ceiling.min(1.0 / (INITIAL_NOISE * variance)),
            )
        };
        let noise = plan.context.scaling.ceiling.iter().map(level).collect();
        let sources = vec![SourceDensity::spread_out(options.gaussians, share, prior); sources];
        Analyser {
            shares_covariance: false,
            ..Analyser::new(share, mixing, centre, sources, noise, prior)
        }
    };
    let mut posterior = tails::starting_posterior(
        found.centres.axis_iter(Axis(0)).map(cluster).collect(),
        plan,
    );
    if options.noise != NoiseModel::Auto {
        super::noise::tie(&mut posterior, options.noise, plan, None);
    }
    posterior
}

/// Splits the cluster with the largest J, if that is above the threshold.
fn split(run: &mut Run) -> bool {
    let (clusters, plan) = (&run.posterior.clusters, run.plan);
    let valleys = clusters
        .iter()
        .enumerate()
        .filter_map(|(c, cluster)| Some((c, bimodal::paper_valley(cluster, plan)?)));
    let deepest = valleys.max_by(|a, b| a.1.j.total_cmp(&b.1.j));
    let Some((c, valley)) = deepest.filter(|_| clusters.len() < plan.options.max_clusters) else {
        return false;
    };
    let halves =
        [true, false].map(|left| (half(&clusters[c], valley, left, plan), Tried::default()));
    run.adopt(run.replacing(&[c], halves.into()), Event::SplitByJ);
    true
}

/// The cluster that the Gaussians on one side of a valley describe.
fn half(cluster: &Analyser, valley: Valley, left: bool, plan: &Plan) -> Analyser {
    let (prior, m) = (&plan.context.prior, valley.source);
    let side: Vec<_> = cluster.sources[m]
        .gaussians()
        .filter(|(_, gaussian)| (gaussian.mean < valley.at) == left)
        .collect();
    let share: f64 = side.iter().map(|(weight, _)| weight).sum();
    let mean = side
        .iter()
        .map(|(weight, gaussian)| weight * gaussian.mean)
        .sum::<f64>()
        / share;
    let variance = side
        .iter()
        .map(|(weight, gaussian)| weight * gaussian.expected_square_from(mean))
        .sum::<f64>()
        / share;
    let (mut mixing, mut sources, rows) = (
        cluster.mixing.mean.clone(),
        cluster.sources.clone(),
        share * cluster.rows,
    );
    let centre = cluster.mixing.centre_means() + &mixing.column(m) * mean;
    mixing
        .column_mut(m)
        .mapv_inplace(|entry| entry * variance.sqrt());
    sources[m] = SourceDensity::spread_out(plan.options.gaussians, rows, prior);
    Analyser {
        shares_covariance: false,
        ..Analyser::new(
            rows,
            mixing,
            centre.view(),
            sources,
            cluster.noise.clone(),
            prior,
        )
    }
}

/// Gives all its Gaussians back to each source that has one left, keeping A.
fn reinitialise(run: &mut Run) -> bool {
    let (gaussians, prior) = (run.plan.options.gaussians, &run.plan.context.prior);
    let (mut posterior, mut changed) = (run.posterior.clone(), false);
    for Analyser { sources, rows, .. } in &mut posterior.clusters {
        for source in sources
            .iter_mut()
            .filter(|source| gaussians > 1 && bimodal::living(source, *rows).len() == 1)
        {
            (*source, changed) = (SourceDensity::spread_out(gaussians, *rows, prior), true);
        }
    }
    if changed {
        run.adopt(
            Run::new(run.plan, run.rows, posterior),
            Event::SourceReinitialised,
        );
    }
    changed
}
