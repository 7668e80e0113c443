//! The order in which one restart makes its moves.

use math::Random;
use ndarray::Array2;

use super::prices::{
    FEW_COLUMNS, FILLING_STEPS, HOPELESS, MOST_CELLS_FOR_MOVES, MOVES_PER_CLUSTER, ROUNDS, STARTS,
};
use super::state::{Found, Search};
use super::{noise, paper, polish, tails};
use crate::assignment::Lines;
use crate::data::Rows;
use crate::independent::kind::Independent;
use crate::independent::run::{Goal, Run};
use crate::independent::start::{Cloud, Group};
use crate::kind::Kind;
use crate::plan::Plan;
use crate::{Event, Method, NoiseModel};

/// What a restart takes from fits of other kinds.
#[derive(Clone, Copy)]
pub(crate) struct Lead<'a> {
    /// The standardised rows, with their gaps filled.
    pub(crate) filled: &'a Array2<f64>,
    /// Ways to group the rows. It starts from the best of them, or from its own if there are none.
    pub(crate) groupings: &'a [Lines],
    /// How many clusters the best fit so far has, or 0.
    pub(crate) known: usize,
    /// The restart is given up unless its first climb reaches this evidence.
    pub(crate) least: f64,
}

/// The groups of rows that a restart begins with.
#[derive(Clone, Copy)]
enum Start<'a> {
    Given(&'a Lines),
    /// This many of its own.
    Count(usize),
}

/// A run's bound, with what its passes leave out: its slack, and its censored cells.
pub(crate) fn evidence(run: &Run) -> f64 {
    let kind = Independent {
        posterior: run.posterior.clone(),
    };
    let weights = (0..kind.posterior.clusters.len()).map(|c| run.weights_in(c));
    let is_default = run.plan.options.method == Method::Default;
    run.bound
        + kind.censoring(run.plan.context, run.rows, &weights.collect())
        + if is_default {
            kind.slack(run.plan.context)
        } else {
            0.0
        }
}

/// One restart. `None` if it was given up.
pub(crate) fn search<'a>(
    plan: &'a Plan<'a>,
    rows: &'a Rows<'a>,
    restart: usize,
    lead: Option<Lead>,
    mut random: Random,
) -> Option<Found<'a>> {
    if plan.options.method == Method::Paper {
        return Some(paper::search(plan, rows, &mut random));
    }
    let (groups, few_columns_noise) = STARTS[restart % STARTS.len()];
    let least = lead.map_or(f64::NEG_INFINITY, |lead| lead.least);
    // Joining spare groups is far quicker than splitting clusters one by one.
    let known = lead.map_or(0, |lead| lead.known);
    let probe = |start: Start| {
        let filled = lead.map(|lead| lead.filled);
        let mut search = begin(plan, rows, start, filled, random.clone());
        search.run.limit = plan.options.max_iterations;
        search.run.climb(search.goal(1, f64::NEG_INFINITY));
        let (first, short) = (search.run.posterior.clone(), least - evidence(&search.run));
        if (0.0..HOPELESS * rows.weight).contains(&short) {
            search
                .run
                .climb(search.trial_goal(search.run.bound + short));
        }
        (evidence(&search.run), search, first)
    };
    let probes = match lead.map_or(&[][..], |lead| lead.groupings) {
        [] => vec![probe(Start::Count(groups.max(3 * known / 2)))],
        groupings => groupings.iter().map(Start::Given).map(probe).collect(),
    };
    let (reached, mut search, first) = probes.into_iter().max_by(|a, b| a.0.total_cmp(&b.0))?;
    if reached < least {
        return None;
    }
    search.settle();
    let mut moves = MOVES_PER_CLUSTER * plan.options.max_clusters;
    if plan.options.noise == NoiseModel::Auto && plan.context.scaling.rank() <= FEW_COLUMNS {
        // Loud noise and few sources is a trap that no single move leaves. So the clusters are
        // found while each still has every source, and only then is a quiet noise shared.
        while moves > 0 && search.move_clusters() {
            moves -= 1;
        }
        let model = if noise::offered(few_columns_noise, plan) {
            few_columns_noise
        } else {
            NoiseModel::PerColumn
        };
        if model != NoiseModel::PerCluster {
            let tied = search.with_noise(model, true);
            search.run.adopt(tied, Event::NoiseModel);
            search.settle();
        }
    }
    search.move_sources();
    search.choose_tails();
    for round in 0..ROUNDS {
        let before = moves;
        search.move_sources();
        while moves > 0 && search.move_clusters() {
            search.move_sources();
            moves -= 1;
        }
        let changed = moves < before;
        if (round > 0 && !changed) || !((changed && search.choose_tails()) | search.choose_noise())
        {
            break;
        }
    }
    if let Some(count) = plan.options.clusters {
        search.split_to_count(count);
        search.move_sources();
    }
    let bimodal = plan.options.parts.veto && Search::bimodal_count(&search.run) > 0;
    if plan.options.parts.sharpening && !search.run.stopped() {
        search.sharpen();
    }
    Some(Found {
        converged: !search.run.stopped(),
        run: search.run,
        first,
        bimodal,
    })
}

/// The best that one move gives with a cluster fewer, and with one more, whatever the bound says.
pub(crate) fn neighbours<'a>(found: &Found<'a>, random: Random) -> Vec<Found<'a>> {
    let mut search = Search::new(found.run.clone(), random);
    let trials = [
        (search.forcing_merge(), Event::Merge),
        (search.splitting_largest(), Event::Split),
    ];
    let adopt = |(trial, event): (Option<Run<'a>>, Event)| {
        let mut run = found.run.clone();
        run.adopt(trial?, event);
        let bimodal = run.plan.options.parts.veto && Search::bimodal_count(&run) > 0;
        Some(Found {
            converged: !run.stopped(),
            run,
            first: found.first.clone(),
            bimodal,
        })
    };
    trials.into_iter().filter_map(adopt).collect()
}

/// Gives a cluster to each group of rows.
fn begin<'a>(
    plan: &'a Plan<'a>,
    rows: &'a Rows<'a>,
    groups: Start,
    lead: Option<&Array2<f64>>,
    mut random: Random,
) -> Search<'a> {
    let (options, weights) = (&plan.options, rows.weights());
    let has_background = options.tails != crate::Tails::Gaussian;
    let start = |filled: &Array2<f64>, least: usize, most: usize, random: &mut Random| {
        let cloud = Cloud::new(filled.view(), &weights, has_background);
        let (groups, count) = match groups {
            Start::Given(given) => (given.clone(), given.len()),
            Start::Count(_) if least == most => (cloud.groups(least, random).0, least),
            Start::Count(count) => {
                let count = count.min(cloud.capacity());
                (cloud.groups(count, random).0, count)
            }
        };
        let mut groups = cloud.join(groups, least, most);
        if groups.len() < count {
            groups = cloud.refine(groups).0;
        }
        let clusters = groups
            .iter()
            .map(|weights| Group::new(filled.view(), weights).cluster(plan, None, random))
            .collect();
        Run::new(plan, rows, tails::starting_posterior(clusters, plan))
    };
    let (least, most) = options
        .initial_clusters
        .map_or((1, options.max_clusters), |count| (count, count));
    let means = || {
        rows.standardised()
            .mapv(|value| if value.is_nan() { 0.0 } else { value })
    };
    let mut filled = lead.map_or_else(means, Array2::clone);
    if rows.has_gaps && lead.is_none() {
        // One cluster over all the rows gives better values to propose groups from than the means do.
        let mut single = Search::new(start(&filled, 1, 1, &mut random), random.clone());
        single
            .run
            .climb(single.goal(FILLING_STEPS, f64::NEG_INFINITY));
        single.fill();
        filled = single.filled;
    }
    let mut search = Search::new(start(&filled, least, most, &mut random), random);
    if options.noise != NoiseModel::Auto {
        search.run = search.with_noise(options.noise, false);
    }
    search
}

/// The last steps of the best restart: all the rows, the final tolerance and the polish. Returns
/// the length of its trace while it was on a sample.
pub(crate) fn finish<'a>(run: &mut Run<'a>, all_rows: Option<&'a Rows<'a>>) -> usize {
    let (plan, mut on_sample) = (run.plan, 0);
    if let Some(rows) = all_rows {
        on_sample = run.trace.len();
        run.rows = rows;
        run.adopt(Run::new(plan, rows, run.posterior.clone()), Event::AllRows);
        if rows.list.len() * rows.columns() <= MOST_CELLS_FOR_MOVES {
            // This move draws nothing at random.
            let mut search = Search::new(run.clone(), math::random(0, 0));
            search.run.climb(search.trial_goal(f64::NEG_INFINITY));
            search.add_visible_sources();
            *run = search.run;
        }
    }
    tails::drop_background(run);
    run.climb(Goal {
        tolerance: plan.options.tolerance,
        steps: usize::MAX,
        target: f64::NEG_INFINITY,
        // The step to all the rows has just scored each of them under every cluster.
        rows_travel: all_rows.is_none(),
    });
    if plan.options.parts.polish && !run.stopped() {
        polish::polish(run);
    }
    on_sample
}
