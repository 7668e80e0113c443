//! The order in which one restart makes its moves.

use math::Random;

use super::prices::{
    FEW_COLUMNS, FILLING_STEPS, MOST_CELLS_FOR_MOVES, MOVES_PER_CLUSTER, ROUNDS, STARTS,
};
use super::state::{Found, Search};
use super::{noise, paper, polish, tails};
use crate::data::Rows;
use crate::independent::run::{Goal, Run};
use crate::independent::start::{Cloud, Group};
use crate::plan::Plan;
use crate::{Event, Method, NoiseModel};

/// One restart.
pub(crate) fn search<'a>(
    plan: &'a Plan<'a>,
    rows: &'a Rows<'a>,
    restart: usize,
    mut random: Random,
) -> Found<'a> {
    if plan.options.method == Method::Paper {
        return paper::search(plan, rows, &mut random);
    }
    let (groups, few_columns_noise) = STARTS[restart % STARTS.len()];
    let mut search = begin(plan, rows, groups, random);
    search.run.limit = plan.options.max_iterations;
    search.run.climb(search.goal(1, f64::NEG_INFINITY));
    let first = search.run.posterior.clone();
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
    Found {
        converged: !search.run.stopped(),
        run: search.run,
        first,
        bimodal,
    }
}

/// Sorts the rows into groups, and gives each a cluster.
fn begin<'a>(
    plan: &'a Plan<'a>,
    rows: &'a Rows<'a>,
    groups: usize,
    mut random: Random,
) -> Search<'a> {
    let (options, weights) = (&plan.options, rows.weights());
    let has_background = options.tails != crate::Tails::Gaussian;
    let start = |filled: &ndarray::Array2<f64>, least: usize, most: usize, random: &mut Random| {
        let cloud = Cloud::new(filled.view(), &weights, has_background);
        let count = if least == most {
            least
        } else {
            groups.min(cloud.capacity())
        };
        let mut groups = cloud.join(cloud.groups(count, random).0, least, most);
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
    let mut filled = rows
        .standardised()
        .mapv(|value| if value.is_nan() { 0.0 } else { value });
    if rows.has_gaps {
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
    });
    if plan.options.parts.polish && !run.stopped() {
        polish::polish(run);
    }
    on_sample
}
