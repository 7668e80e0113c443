//! Fitting a mixture of square clusters, by expectation–maximisation from given groups of rows.

use math::Random;
use rayon::prelude::*;

use super::cells::Cells;
use super::cluster::{Square, shows_noise};
use super::kind::Noiseless;
use crate::assignment::{Assignment, Lines, Parameters};
use crate::data::Rows;
use crate::independent::posterior::Posterior;
use crate::independent::search::real_valley;
use crate::kind::{Kind, Scoring};
use crate::plan::Plan;
use crate::unmix::Effort;
use crate::{Event, NoiseModel};

/// Square clusters need this many complete rows for each dimension: on average, and in the smallest.
const ROWS_PER_SOURCE: f64 = 20.0;
const FEWEST_PER_SOURCE: f64 = 8.0;
/// They are fitted to complete rows alone, which misleads if more than this share are censored.
const MOST_CENSORED: f64 = 0.05;
/// Steps of the solver between two assignments of the rows, and the most such rounds.
const STEPS: usize = 8;
const ROUNDS: usize = 40;
/// A fit is given up when it would take this many more rounds at its pace to reach its target.
const PATIENCE: f64 = 8.0;

#[derive(Clone)]
pub(crate) struct Squares {
    clusters: Vec<Square>,
    pub(crate) kind: Noiseless,
    pub(crate) assignment: Assignment,
    /// Each row's weight in each cluster.
    pub(crate) weights: Lines,
    /// The log likelihood, less the parameters' price.
    pub(crate) bound: f64,
    pub(crate) trace: Vec<(f64, Option<Event>)>,
    pub(crate) converged: bool,
    /// What it was fitted to, in nats a cell.
    pub(crate) tolerance: f64,
}

impl Squares {
    /// Whether groups with these weights in the rows can bear square clusters.
    pub(crate) fn suit(rows: &Rows, weights: &Lines) -> bool {
        let (rank, mut total) = (rows.scaling.rank() as f64, 0.0);
        let censored: f64 = rows
            .list
            .iter()
            .filter(|row| row.censored)
            .map(|row| row.weight)
            .sum();
        let enough = weights.iter().all(|line| {
            let own: f64 = complete_only(rows, line)
                .iter()
                .zip(&rows.list)
                .map(|(weight, row)| weight / row.weight.max(1.0))
                .sum();
            total += own;
            own >= FEWEST_PER_SOURCE * rank
        });
        enough
            && total >= ROWS_PER_SOURCE * rank * weights.len() as f64
            && censored <= MOST_CENSORED * rows.weight
    }

    /// Fits them to groups of rows, going on from `last`, until a round gains less than `tolerance`
    /// nats a cell or `target` looks out of reach.
    pub(crate) fn fit(
        plan: &Plan,
        rows: &Rows,
        start: (Lines, Assignment),
        last: Option<&Self>,
        (tolerance, target): (f64, f64),
        random: &mut Random,
    ) -> Option<Self> {
        let ((mut weights, mut assignment), cells) = (start, Cells::new(rows, random));
        let alone = weights.len() == 1;
        let steps = |first: bool| {
            if alone || first {
                plan.options.max_iterations.min(Effort::default().steps)
            } else {
                STEPS
            }
        };
        let mut clusters: Vec<Option<Square>> = (0..weights.len())
            .map(|c| last.map(|last| last.clusters[c].clone()))
            .collect();
        let (mut trace, mut converged) = (Vec::<(f64, Option<Event>)>::new(), false);
        let mut kept = None;
        while !converged
            && trace.len() < ROUNDS.min(plan.options.max_iterations)
            && !plan.monitor.cancelled()
        {
            let fit = |(last, weights): (&Option<Square>, &Vec<f64>)| {
                let effort = Effort {
                    tolerance: 0.2 * tolerance,
                    steps: steps(last.is_none()),
                    gaussians: plan.options.gaussians,
                };
                Square::fit(
                    plan,
                    &cells,
                    &complete_only(rows, weights),
                    last.as_ref(),
                    effort,
                )
            };
            let fitted: Vec<Square> = clusters
                .par_iter()
                .zip(&weights)
                .map(fit)
                .collect::<Option<_>>()?;
            let of = |cluster: &Square| cells.each(|block| cluster.scores(block));
            let mut scores: Lines = fitted.iter().map(of).collect();
            if rows.has_gaps {
                as_kind(&fitted, plan).score_incomplete(
                    plan.context,
                    rows,
                    Scoring::Rough,
                    &mut scores,
                );
            }
            let assigned = assignment.assign(scores, rows, Parameters::Averaged);
            let bound = assigned.ln_likelihood(rows)
                - assignment.divergence()
                - fitted.iter().map(Square::price).sum::<f64>();
            let gain = trace.last().map_or(f64::INFINITY, |last| bound - last.0);
            converged = alone || gain < tolerance * rows.weight * rows.columns() as f64;
            if !bound.is_finite() || gain < 0.0 {
                break;
            }
            weights = assigned.weights(rows);
            assignment.update(&assigned.tally(rows));
            match &fitted[..] {
                [only] if !only.approach.is_empty() => {
                    trace.extend(only.approach.iter().map(|short| (bound + short, None)))
                }
                _ => trace.push((bound, None)),
            }
            clusters = fitted.iter().cloned().map(Some).collect();
            kept = Some((fitted, bound));
            if bound + PATIENCE * gain < target {
                break;
            }
        }
        let (clusters, bound) = kept?;
        let converged = if alone {
            clusters[0].converged
        } else {
            trace.len() < plan.options.max_iterations
        };
        Some(Self {
            kind: as_kind(&clusters, plan),
            clusters,
            assignment,
            weights,
            bound,
            trace,
            converged,
            tolerance,
        })
    }

    /// Turns the sources of each cluster that suits it by their spacings. The bound stays, as it
    /// does when independent clusters are polished.
    pub(crate) fn polish(&mut self, plan: &Plan, rows: &Rows, random: &mut Random) {
        let cells = Cells::new(rows, random);
        let polish = |(cluster, weights): (&mut Square, &Vec<f64>)| {
            let is_own = |(&weight, row): (&f64, &crate::data::Row)| {
                if weight > 0.5 * row.weight {
                    row.weight
                } else {
                    0.0
                }
            };
            let own: Vec<f64> = weights.iter().zip(&rows.list).map(is_own).collect();
            let is_cut = own
                .iter()
                .zip(&rows.list)
                .any(|(&weight, row)| weight > 0.0 && row.censored);
            let own = (!is_cut).then(|| complete_only(rows, &own));
            let polished = own.and_then(|own| cluster.polished(&cells, &own));
            usize::from(polished.map(|polished| *cluster = polished).is_some())
        };
        if self
            .clusters
            .par_iter_mut()
            .zip(&self.weights)
            .map(polish)
            .sum::<usize>()
            > 0
        {
            self.kind = as_kind(&self.clusters, plan);
            self.trace.push((self.bound, Some(Event::Polished)));
        }
    }

    /// Whether some sources look like noise, which independent clusters would describe better.
    pub(crate) fn shows_noise(&self, plan: &Plan) -> bool {
        self.kind
            .describe(plan.context)
            .iter()
            .any(|cluster| shows_noise(cluster, plan))
    }

    pub(crate) fn is_bimodal(&self, plan: &Plan) -> bool {
        self.kind
            .independent
            .posterior
            .clusters
            .iter()
            .any(|cluster| real_valley(cluster, plan).is_some())
    }
}

fn as_kind(clusters: &[Square], plan: &Plan) -> Noiseless {
    let clusters = clusters
        .iter()
        .map(|cluster| cluster.analyser(plan))
        .collect();
    let posterior = Posterior {
        clusters,
        noise_model: NoiseModel::PerCluster,
        is_part: false,
        student: None,
        background: None,
    };
    Noiseless::new(posterior)
}

fn complete_only(rows: &Rows, weights: &[f64]) -> Vec<f64> {
    let if_complete = |(row, &weight): (&crate::data::Row, &f64)| {
        if usize::from(row.observed) == rows.columns() {
            weight
        } else {
            0.0
        }
    };
    rows.list.iter().zip(weights).map(if_complete).collect()
}
