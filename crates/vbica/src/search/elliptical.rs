//! The family of elliptical components, and of tables without numbers.

use std::sync::Arc;

use ndarray::Array2;

use super::candidate::{Candidate, Problem, Start};
use super::counts::Counts;
use super::family::{Family, Lead, asks_for_noise};
use super::settle::settle;
use crate::blocks::Elliptical;
use crate::data::Rows;
use crate::engine::{Estimate, Goal, Iterate};
use crate::gating::{Assignment, Lines};
use crate::plan::{Plan, Stream};
use crate::{Event, Shape, Tails};

/// d₀(ρ). The counts are compared by whole fits, so no prior needs to empty a component.
const CONCENTRATION: f64 = 1.0;

/// A resample's fit may gain this much on all the rows, in nats a cell, by the moves that come later.
const GAIN_OF_MOVES: f64 = 0.01;

pub(super) struct Ellipses;

/// The gating that the options ask for, with no components yet.
pub(super) fn gating(plan: &Plan, rows: &Rows) -> Assignment {
    let options = &plan.options;
    // With no more rows than columns, each row is wild beside the others.
    let may_be_wild = plan.context.is_numeric() && rows.list.len() > rows.columns();
    Assignment {
        concentration: options
            .priors
            .cluster_concentration
            .unwrap_or(CONCENTRATION),
        rows: Vec::new(),
        background: (options.tails != Tails::Gaussian && may_be_wild).then_some(1.0),
        steps: options.sequence.then(|| Array2::zeros((0, 0))),
        row_weight: if options.sequence {
            rows.list[0].weight / rows.data.stride as f64
        } else {
            1.0
        },
        classes: Vec::new(),
    }
}

/// One group of all the rows but the wild ones, or one for each class.
pub(super) fn root(plan: &Plan, rows: &Rows) -> Start {
    let (tame, classes) = (rows.tame_weights(), rows.data.classes());
    let of_class = |&class: &Option<usize>| {
        let only = |weights: &[f64]| {
            Vec::from_iter((0..tame.len()).map(|t| weights[t] * f64::from(rows.label(t) == class)))
        };
        Some(only(&tame))
            .filter(|weights| weights.iter().any(|&weight| weight > 0.0))
            .unwrap_or_else(|| only(&rows.weights()))
    };
    let groups: Lines = if classes.is_empty() {
        vec![tame.clone()]
    } else {
        classes.iter().map(of_class).collect()
    };
    Start {
        assignment: gating(plan, rows).started(&groups, classes, rows),
        weights: Arc::new(groups),
    }
}

/// The standardised numbers, with each missing cell at what one elliptical component expects.
pub(super) fn first_filling(problem: &Problem) -> Option<Array2<f64>> {
    /// Enough for the regressions between the columns to settle roughly.
    const STEPS: usize = 8;
    let mut estimate = problem.started(None, &root(problem.plan, problem.rows()))?;
    estimate.iterate(Goal::new(0.0, STEPS));
    Some(Elliptical::filled(problem.rows(), &estimate.coordinates()))
}

fn candidates(problem: &Problem, counts: Counts) -> Vec<Candidate> {
    let is_wanted = |estimate: &Estimate| {
        problem
            .plan
            .options
            .clusters
            .is_none_or(|count| count == estimate.count())
    };
    counts
        .into_fits()
        .filter(is_wanted)
        .map(|estimate| problem.estimated(&estimate))
        .collect()
}

impl Family for Ellipses {
    fn shape(&self) -> Shape {
        Shape::Elliptical
    }

    fn suits(&self, problem: &Problem) -> bool {
        !asks_for_noise(problem) && (problem.plan.options.sources.is_none() || !problem.is_plain())
    }

    fn needs_groups(&self, _: &Problem, _: usize) -> bool {
        false
    }

    fn search(&self, problem: &Problem, lead: Lead) -> Vec<Candidate> {
        let Some(root) = problem.started(None, &root(problem.plan, problem.rows())) else {
            return Vec::new();
        };
        let first = Some(Arc::new(root.mixture()));
        let mut counts = Counts::new(
            problem,
            problem.plan.random(Stream::Elliptical, lead.restart),
        );
        counts.search(root, lead);
        let found = candidates(problem, counts).into_iter();
        found
            .map(|candidate| Candidate {
                first: first.clone(),
                ..candidate
            })
            .collect()
    }

    fn adopt(&self, problem: &Problem, candidate: &Candidate, target: f64) -> Option<Candidate> {
        let estimate = problem.resumed(candidate, Event::AllRows)?;
        let charge = problem
            .score
            .charge(problem.rows(), &estimate.weights, false);
        let target = target + charge - GAIN_OF_MOVES * estimate.cells();
        Some(problem.estimated(&settle(estimate, target)))
    }

    fn improve(&self, problem: &Problem, pool: &[&Candidate]) -> Vec<Candidate> {
        let mut counts = Counts::new(problem, problem.plan.random(Stream::Improvement, 0));
        counts.improve(pool);

        candidates(problem, counts)
    }

    fn finish(&self, problem: &Problem, candidate: &Candidate, event: Event) -> Option<Candidate> {
        let mut estimate = problem.resumed(candidate, event)?;
        finish(&mut estimate);
        Some(problem.estimated(&estimate))
    }
}

/// The last steps of a fit: the final tolerance, and no background if it holds no rows.
pub(super) fn finish(estimate: &mut Estimate) {
    let options = &estimate.plan.options;
    let may_go = options.tails == Tails::Auto && !estimate.stopped();
    if let Some(next) = may_go
        .then(|| estimate.without_background())
        .flatten()
        .filter(|next| next.elbo >= estimate.elbo)
    {
        *estimate = next;
    }
    estimate.iterate(Goal::new(options.tolerance, usize::MAX));
}
