//! The family of square components, which start from the groups of elliptical ones.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::sync::Arc;

use ndarray::Axis;

use super::candidate::{Candidate, Problem, Start, leader};
use super::family::{Family, Lead, asks_for_noise};
use super::settle::TOLERANCE;
use crate::blocks::Noiseless;
use crate::engine::{Estimate, Goal, Iterate};
use crate::plan::Context;
use crate::{Cluster, Event, Shape};

/// The most E-steps of one fit.
const ROUNDS: usize = 40;
/// A Gaussian source this much weaker than the strongest is more likely noise.
const WEAK: f64 = 0.3;
/// Beyond this many dimensions a few Gaussian sources are usual, and noise has a quarter of them.
const FEW_DIMENSIONS: usize = 16;

pub(super) struct Squares;

/// Square components for some groups, fitted until `goal`.
pub(super) fn fitted<'a>(problem: &'a Problem, start: &Start, goal: Goal) -> Option<Estimate<'a>> {
    let (plan, rows) = (problem.plan, problem.rows());
    let has_room = plan.options.max_sources >= rows.scaling.rank()
        && Noiseless::suit(rows, &start.weights, false);
    let block =
        has_room.then(|| Noiseless::started(plan, rows, &start.weights, goal.tolerance))??;
    let mut estimate = problem.started(Some(block), start)?;
    estimate.trace[0].1 = Some(Event::Unmixed);
    estimate.iterate(goal);
    Some(estimate)
}

/// Whether some sources look like noise, which independent components would describe better:
/// Gaussian, and weak or several.
pub(super) fn shows_noise(candidate: &Candidate, context: &Context) -> bool {
    let shows = |described: Cluster| {
        let mixing = &described.mixing / &context.scaling.scale.view().insert_axis(Axis(1));
        let lengths = mixing.pow2().sum_axis(Axis(0)).sqrt();
        let strongest = lengths.fold(0.0, |a: f64, &b| a.max(b));
        let gaussian = described
            .sources
            .iter()
            .zip(lengths)
            .filter(|pair| pair.0.near_gaussian);
        let gaussian: Vec<f64> = gaussian.map(|pair| pair.1).collect();
        match context.scaling.rank() {
            rank if rank > FEW_DIMENSIONS => 4 * gaussian.len() >= rank,
            rank => {
                gaussian.iter().any(|&length| length < WEAK * strongest)
                    || (gaussian.len() > 1 && rank > 2)
            }
        }
    };
    let analysers = candidate.mixture.parts[0].block.analysers();
    analysers.is_some_and(|own| own.describe(context).into_iter().any(shows))
}

/// The same with its sources turned by their spacings. The evidence stays, as it does when
/// independent components are polished.
pub(super) fn polished(problem: &Problem, mut candidate: Candidate) -> Candidate {
    let (part, last) = (
        &mut candidate.mixture.parts[0],
        candidate.trace[candidate.trace.len() - 1].0,
    );
    let block = part
        .block
        .analysers()
        .filter(|_| problem.plan.options.parts.polish && candidate.converged);
    if let Some(block) = block.and_then(|own| {
        Noiseless::new(own.clone()).polished(&part.context, problem.rows(), &candidate.weights)
    }) {
        part.block = Arc::new(block);
        candidate.trace.push((last, Some(Event::Polished)));
    }
    candidate
}

impl Family for Squares {
    fn shape(&self) -> Shape {
        Shape::Square
    }

    /// A source could follow the steps of a column that has very few values.
    fn suits(&self, problem: &Problem) -> bool {
        !asks_for_noise(problem) && !problem.rows().scaling.is_coarse()
    }

    fn needs_groups(&self, _: &Problem, _: usize) -> bool {
        true
    }

    /// From the likeliest groups, from the fewest, and then beside the best so far. Square
    /// components need no more groups than elliptical ones do.
    fn search(&self, problem: &Problem, lead: Lead) -> Vec<Candidate> {
        let (mut found, mut scores) = (Vec::new(), BTreeMap::new());
        let Some(&top) = lead.likeliest.last() else {
            return found;
        };
        // Ellipses that are only there for their groups stop just past the count that is known.
        let known = lead.starts[..=top]
            .iter()
            .rposition(|own| own.weights.len() <= lead.known);
        let mut next = match known.filter(|_| lead.for_groups) {
            Some(known) => vec![known],
            None => [lead.likeliest, &[0]].concat(),
        };
        let is_asked = problem.plan.options.shape == Shape::Square;
        while let Some(at) = next.pop() {
            if let Entry::Vacant(score) = scores.entry(at) {
                let (start, rival) = (
                    &lead.starts[at],
                    leader(lead.rival.into_iter().chain(&found)),
                );
                let charge = problem.score.charge(problem.rows(), &start.weights, true);
                let target = rival.map_or(f64::NEG_INFINITY, |rival| rival.score + charge);
                // Drawing the missing cells of most rows is slow, and blurs the sources too much to win.
                let is_worth = is_asked || Noiseless::suit(problem.rows(), &start.weights, true);
                let fit = is_worth
                    .then(|| {
                        fitted(
                            problem,
                            start,
                            Goal {
                                target,
                                ..Goal::new(TOLERANCE, ROUNDS)
                            },
                        )
                    })
                    .flatten();
                let candidate = fit.map(|fit| Candidate {
                    first: lead.rival.and_then(|own| own.first.clone()),
                    ..problem.estimated(&fit)
                });
                score.insert(
                    candidate
                        .as_ref()
                        .map_or(f64::NEG_INFINITY, |own| own.score),
                );

                found.extend(
                    candidate.filter(|own| is_asked || !shows_noise(own, problem.plan.context)),
                );
            }
            let best = scores.iter().max_by(|a, b| a.1.total_cmp(b.1));
            if let Some((&best, _)) = best.filter(|best| next.is_empty() && best.1.is_finite()) {
                next = vec![best.saturating_sub(1), best + 1];
                next.retain(|at| *at <= top && !scores.contains_key(at));
            }
        }
        found
    }

    fn adopt(&self, problem: &Problem, candidate: &Candidate, target: f64) -> Option<Candidate> {
        let mut estimate = problem.resumed(candidate, Event::AllRows)?;
        estimate.iterate(Goal {
            target: target + candidate.evidence - candidate.score,
            ..Goal::new(TOLERANCE, ROUNDS)
        });
        Some(problem.estimated(&estimate))
    }

    fn finish(&self, problem: &Problem, candidate: &Candidate, event: Event) -> Option<Candidate> {
        let mut estimate = problem.resumed(candidate, event)?;
        super::elliptical::finish(&mut estimate);
        Some(polished(problem, problem.estimated(&estimate)))
    }
}
