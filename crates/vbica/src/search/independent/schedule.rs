//! The order in which one restart makes its moves.

use math::Random;
use ndarray::Array2;

use super::state::{Found, Search};
use super::thresholds::{
    FEW_COLUMNS, HOPELESS, MANY_WILD, MOST_CELLS_FOR_MOVES, MOVES_PER_CLUSTER, STARTS,
};
use super::{polish, tails};
use crate::analyser::Group;
use crate::analyser::posterior::Posterior;
use crate::blocks::{Block, Independent};
use crate::data::Rows;
use crate::engine::{Goal, Iterate, Run};
use crate::gating::Lines;
use crate::init::Cloud;
use crate::plan::Plan;
use crate::{Event, Method, NoiseModel, Options};

/// What a restart begins with.
#[derive(Clone, Copy)]
pub(super) struct Begin<'a> {
    /// The standardised rows, with their missing cells filled.
    pub(super) filled: &'a Array2<f64>,
    /// Ways to group the rows. It starts from the best of them, or from its own if there are none.
    pub(super) groupings: &'a [&'a Lines],
    /// What the first restart found, unless this is it.
    pub(super) known: Option<&'a Posterior>,
    /// The restart is given up unless its first fit reaches this evidence.
    pub(super) least: f64,
}

/// The groups of rows that a restart begins with.
#[derive(Clone, Copy)]
enum Start<'a> {
    Given(&'a Lines),
    /// This many of its own.
    Count(usize),
}

/// A run's ELBO, with what its passes leave out: its censored cells, and its allowance.
pub(super) fn evidence(run: &Run) -> f64 {
    let (posterior, context) = (&run.posterior, run.plan.context);
    let weights = (0..posterior.clusters.len())
        .filter(|_| run.rows.has_missing)
        .map(|c| run.weights_in(c));
    let is_default = run.plan.options.method == Method::Default;
    let allowance = if is_default {
        Independent(posterior.clone()).allowance(context)
    } else {
        0.0
    };
    run.bound + posterior.censoring(context, run.rows, &weights.collect()) + allowance
}

/// One restart. `None` if it was given up.
pub(super) fn search<'a>(
    plan: &'a Plan<'a>,
    rows: &'a Rows<'a>,
    restart: usize,
    Begin {
        filled,
        groupings,
        known,
        least,
    }: Begin,
    random: Random,
) -> Option<Found<'a>> {
    let (groups, few_columns_noise) = STARTS[restart % STARTS.len()];
    let probe = |start: Start| {
        let mut search = begin(plan, rows, start, filled, known, random.clone());
        search.run.limit = plan.options.max_iterations;
        search.run.iterate(search.goal(1, f64::NEG_INFINITY));
        let first = search.run.posterior.clone();
        // Wild cells look like wild rows until the noise has heavy tails.
        if evidence(&search.run) < least && first.background > Some(MANY_WILD * rows.weight) {
            search.choose_tails();
        }
        let short = least - evidence(&search.run);
        if (0.0..HOPELESS * rows.weight).contains(&short) {
            search
                .run
                .iterate(search.trial_goal(search.run.bound + short));
        }
        (evidence(&search.run), search, first)
    };
    // Joining spare groups is far quicker than splitting clusters one by one.
    let probes = match groupings {
        [] => vec![probe(Start::Count(
            groups.max(known.map_or(0, |own| 3 * own.clusters.len() / 2)),
        ))],
        groupings => groupings
            .iter()
            .copied()
            .map(Start::Given)
            .map(probe)
            .collect(),
    };
    let (reached, mut search, first) = probes.into_iter().max_by(|a, b| a.0.total_cmp(&b.0))?;
    if reached < least {
        return None;
    }
    search.settle();
    let mut moves = MOVES_PER_CLUSTER
        * plan
            .options
            .max_clusters
            .min(groups + 2 * search.clusters().len());
    if plan.options.noise == NoiseModel::Auto && plan.context.scaling.rank() <= FEW_COLUMNS {
        // Loud noise and few sources is a trap that no single move leaves. So the clusters are
        // found while each still has every source, and only then is a quiet noise shared.
        while moves > 0 && search.move_clusters() {
            moves -= 1;
        }
        if few_columns_noise != NoiseModel::PerCluster {
            let tied = search.with_noise(few_columns_noise, true);
            search.run.adopt(tied, Event::NoiseModel);
            search.settle();
        }
    }
    search.move_sources();
    // A resample has no wild cells if all the rows have none.
    let may_be_heavy = known.is_none_or(|known| known.student.is_some());
    if may_be_heavy {
        search.choose_tails();
    }
    let before = moves;
    search.move_sources();
    while moves > 0 && search.move_clusters() {
        search.move_sources();
        moves -= 1;
    }
    if may_be_heavy && moves < before {
        search.choose_tails();
    }
    search.choose_noise();
    search.move_sources();
    if let Some(count) = plan.options.clusters {
        search.split_to_count(count);
        search.move_sources();
    }
    Some(Found {
        converged: !search.run.stopped(),
        run: search.run,
        first,
    })
}

/// The run after any moves on its sources, if its rows `are_new`. Then the best that one move gives
/// with a component fewer, and with one more, whatever the bound says.
pub(super) fn improved(run: Run, are_new: bool, random: Random) -> Vec<Run> {
    let (options, mut search) = (&run.plan.options, Search::new(run, random));
    let mut runs = Vec::new();
    if are_new {
        search.settle();
        search.move_sources();
        runs.push(search.run.clone());
    }
    if options.clusters.is_none() && options.parts.cluster_moves {
        for (trial, event) in [
            (search.forcing_merge(), Event::Merge),
            (search.splitting_largest(), Event::Split),
        ] {
            runs.extend(trial.map(|trial| {
                let mut run = search.run.clone();
                run.adopt(trial, event);
                run
            }));
        }
    }
    runs
}

/// Gives a cluster to each group of rows.
fn begin<'a>(
    plan: &'a Plan<'a>,
    rows: &'a Rows<'a>,
    groups: Start,
    filled: &Array2<f64>,
    known: Option<&Posterior>,
    mut random: Random,
) -> Search<'a> {
    let (options, weights) = (&plan.options, rows.weights());
    let has_background = options.tails != crate::Tails::Gaussian;
    let (least, most) = options
        .initial_clusters
        .map_or((1, options.max_clusters), |count| (count, count));
    let cloud = Cloud::new(filled.view(), &weights, has_background);
    let (groups, count, least) = match groups {
        Start::Given(given) => (
            given.clone(),
            given.len(),
            options.clusters.unwrap_or(least),
        ),
        Start::Count(_) if least == most => (cloud.groups(least, &mut random).0, least, least),
        Start::Count(count) => {
            let count = count.min(cloud.capacity());
            (cloud.groups(count, &mut random).0, count, least)
        }
    };
    let mut groups = cloud.join(groups, least, most);
    if groups.len() < count {
        groups = cloud.refine(groups).0;
    }
    // Filled cells feign many weak sources, which take long to die. Moves add any that are real.
    let counts = known
        .iter()
        .flat_map(|own| &own.clusters)
        .map(|own| own.sources.len());
    let max_sources = counts
        .max()
        .map_or(usize::MAX, |most| most + 1)
        .min(options.max_sources);
    let capped = Plan {
        options: Options {
            max_sources,
            ..options.clone()
        },
        ..*plan
    };
    let cluster =
        |weights: &Vec<f64>| Group::new(filled.view(), weights).cluster(&capped, None, &mut random);
    let posterior = tails::starting_posterior(groups.iter().map(cluster).collect(), plan);
    let mut search = Search::new(Run::new(plan, rows, posterior), random);
    if options.noise != NoiseModel::Auto {
        search.run = search.with_noise(options.noise, false);
    }
    search
}

/// The last steps of the best restart: the final tolerance and the polish. If its rows `are_new`,
/// they may show sources that were too weak for the sample.
pub(super) fn finish(run: &mut Run, are_new: bool) {
    let (options, rows) = (&run.plan.options, run.rows);
    if are_new && rows.list.len() * rows.columns() <= MOST_CELLS_FOR_MOVES {
        // This move draws nothing at random.
        let mut search = Search::new(run.clone(), math::random(0, 0));
        search.run.iterate(search.trial_goal(f64::NEG_INFINITY));
        search.add_visible_sources();
        *run = search.run;
    }
    tails::drop_background(run);
    run.iterate(Goal::new(options.tolerance, usize::MAX));
    if options.parts.polish && !run.stopped() {
        polish::polish(run);
    }
}
