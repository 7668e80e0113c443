//! Independent components, as the search sees them.
//!
//! In a plain table of numbers they make their own moves, on the fused pass. With labels, in a
//! sequence or beside other blocks, each group of another family gets its sources by itself, and the
//! components are then fitted together.

use std::sync::Arc;

use super::schedule::{self, Begin};
use super::state::{Found, Search};
use super::thresholds::{GAIN_OF_MOVES, MANY_CLUSTERS};
use super::{noise, paper, tails};
use crate::analyser::posterior::Posterior;
use crate::blocks::{Block, Independent};
use crate::engine::{Goal, Iterate, Mixture, Part, Run};
use crate::gating::Lines;
use crate::plan::{Plan, Stream};
use crate::search::candidate::{Candidate, Problem, Start, leader};
use crate::search::elliptical::Ellipses;
use crate::search::family::{Family, Lead, asks_for_noise};
use crate::search::settle::settle;
use crate::{Event, Method, NoiseModel, Options, Shape, Tails};

pub(in crate::search) struct Analysers;

fn mixture(plan: &Plan, posterior: &Posterior) -> Mixture {
    let part = Part {
        context: plan.contexts[0].clone(),
        block: Arc::new(Independent(posterior.clone())),
        common: false,
    };
    Mixture {
        parts: vec![part],
        assignment: posterior.assignment(&plan.context.prior),
    }
}

fn candidate(problem: &Problem, run: &Run) -> Candidate {
    let weights = (0..run.posterior.clusters.len())
        .map(|c| run.weights_in(c))
        .collect();
    let bounds = [run.bound, schedule::evidence(run)];
    Candidate {
        converged: !run.stopped(),
        ..problem.candidate(
            mixture(run.plan, &run.posterior),
            Arc::new(weights),
            &run.trace,
            bounds,
        )
    }
}

fn resumed<'a>(problem: &'a Problem, candidate: &Candidate, event: Event) -> Option<Run<'a>> {
    let mut run = Run::new(
        problem.plan,
        problem.rows(),
        candidate.mixture.parts[0].block.analysers()?.clone(),
    );
    (run.trace, run.limit) = (
        problem.trace_after(candidate, run.bound, event),
        problem.plan.options.max_iterations,
    );
    Some(run)
}

/// Gives each group its own sources, and then fits them together.
fn from_groups(problem: &Problem, start: &Start, restart: usize) -> Option<Candidate> {
    let (plan, rows) = (problem.plan, problem.rows());
    let options = Options {
        clusters: Some(1),
        max_clusters: 1,
        initial_clusters: None,
        tails: Tails::Gaussian,
        ..plan.options.clone()
    };
    let alone = Plan { options, ..*plan };
    let analyser = |weights: &Vec<f64>| {
        let own: Vec<usize> = (0..weights.len())
            .filter(|&t| weights[t] > 0.5 * rows.list[t].weight)
            .collect();
        let members =
            (!own.is_empty()).then(|| rows.select(own.iter().map(|&t| (t, weights[t]))))?;
        let begin = Begin {
            filled: &problem.filled.select(ndarray::Axis(0), &own),
            groupings: &[],
            known: None,
            least: f64::NEG_INFINITY,
        };
        schedule::search(
            &alone,
            &members,
            0,
            begin,
            plan.random(Stream::Independent, restart),
        )?
        .run
        .posterior
        .clusters
        .pop()
    };
    let mut posterior = tails::starting_posterior(
        start.weights.iter().map(analyser).collect::<Option<_>>()?,
        plan,
    );
    posterior.background = None;
    if plan.options.noise != NoiseModel::Auto {
        noise::tie(&mut posterior, plan.options.noise, plan, None);
    }
    let block = Independent(posterior).fitting(&plan.contexts[0], rows)?;
    Some(problem.estimated(&settle(
        problem.started(Some(block), start)?,
        f64::NEG_INFINITY,
    )))
}

impl Family for Analysers {
    fn shape(&self) -> Shape {
        Shape::Independent
    }

    fn suits(&self, problem: &Problem) -> bool {
        problem.is_plain() || asks_for_noise(problem)
    }

    fn needs_groups(&self, problem: &Problem, known: usize) -> bool {
        !problem.is_plain()
            || (known > MANY_CLUSTERS && problem.plan.options.method == Method::Default)
    }

    fn search(&self, problem: &Problem, lead: Lead) -> Vec<Candidate> {
        let (plan, rows) = (problem.plan, problem.rows());
        let starts = lead.likeliest.iter().map(|&at| &lead.starts[at]);
        // Noise is all that independent components have and square ones lack.
        if lead
            .rival
            .is_some_and(|rival| rival.shape() == Shape::Square)
        {
            return Vec::new();
        } else if !problem.is_plain() {
            // Sources need no more groups than ellipses do, so it goes down from those while that gains.
            let (top, mut found) = (
                lead.likeliest.last().map_or(0, |top| top + 1),
                Vec::<Candidate>::new(),
            );
            for own in lead.starts[..top]
                .iter()
                .rev()
                .filter_map(|start| from_groups(problem, start, lead.restart))
            {
                if found.last().is_some_and(|last| last.score > own.score) {
                    break;
                }
                found.push(own);
            }
            return found;
        }
        let groupings: Vec<&Lines> = starts
            .map(|start| &*start.weights)
            .filter(|_| plan.options.initial_clusters.is_none())
            .collect();
        // Only a first fit to another family's groups foretells where the moves will end.
        let rival = lead.rival.filter(|_| !groupings.is_empty());
        let least = rival.map_or(f64::NEG_INFINITY, |rival| {
            rival.score - GAIN_OF_MOVES.0 - GAIN_OF_MOVES.1 * rows.weight
        });
        let filled = rival
            .filter(|_| rows.has_missing)
            .map(|rival| problem.filled_by(rival));
        let (begin, mut random) = (
            Begin {
                filled: filled.as_ref().unwrap_or(&problem.filled),
                groupings: &groupings,
                known: lead
                    .earlier
                    .iter()
                    .rfind(|own| own.shape() == Shape::Independent)
                    .and_then(|own| own.mixture.parts[0].block.analysers()),
                least,
            },
            plan.random(Stream::Independent, lead.restart),
        );
        let found = match plan.options.method {
            Method::Paper => Some(paper::search(plan, rows, &mut random)),
            Method::Default => schedule::search(plan, rows, lead.restart, begin, random),
        };
        let enter = |Found {
                         run,
                         first,
                         converged,
                     }: Found| Candidate {
            first: Some(Arc::new(mixture(plan, &first))),
            converged,
            ..candidate(problem, &run)
        };
        found.map(enter).into_iter().collect()
    }

    fn adopt(&self, problem: &Problem, from: &Candidate, target: f64) -> Option<Candidate> {
        if !problem.is_plain() {
            return Ellipses.adopt(problem, from, target);
        }
        let mut run = resumed(problem, from, Event::AllRows)?;
        let target = target + from.evidence - from.score + run.bound - schedule::evidence(&run);
        run.iterate(Goal {
            target,
            ..Search::trial_goal_of(&run)
        });
        Some(candidate(problem, &run))
    }

    fn improve(&self, problem: &Problem, pool: &[&Candidate]) -> Vec<Candidate> {
        let best = leader(pool.iter().copied())
            .filter(|_| problem.is_plain() && problem.plan.options.method == Method::Default);
        let Some((best, run)) =
            best.and_then(|best| Some((best, resumed(problem, best, Event::Resumed)?)))
        else {
            return Vec::new();
        };
        let runs = schedule::improved(
            run,
            best.restart > 0,
            problem.plan.random(Stream::Improvement, 1),
        );
        runs.iter().map(|run| candidate(problem, run)).collect()
    }

    fn finish(&self, problem: &Problem, from: &Candidate, event: Event) -> Option<Candidate> {
        if !problem.is_plain() {
            return Ellipses.finish(problem, from, event);
        }
        let mut run = resumed(problem, from, event)?;
        schedule::finish(&mut run, event == Event::AllRows);
        let finished = candidate(problem, &run);
        // The fused pass takes censored cells for missing ones. The block's own steps do not.
        match problem.rows().has_limits() && finished.converged {
            true => Ellipses.finish(problem, &finished, Event::Resumed),
            false => Some(finished),
        }
    }
}
