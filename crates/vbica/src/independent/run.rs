//! The fit loop: a posterior on some rows, its bound, and the steps that led there.

use super::tried::{Candidate, Tried};
use crate::Event;
use crate::ascent::Ascent;
use crate::data::Rows;
use crate::independent::pass::{Pass, Reach};
use crate::independent::posterior::Posterior;
use crate::plan::Plan;

/// A cluster with less than this share of an average row has died.
const DEAD_ROWS: f64 = 0.1;
/// A trial is given up when it would take this many more steps at its pace to reach its target.
const PATIENCE: f64 = 30.0;

/// When to stop climbing.
#[derive(Clone, Copy)]
pub(crate) struct Goal {
    /// The gain of a step, in nats a cell, that counts as none.
    pub(crate) tolerance: f64,
    pub(crate) steps: usize,
    /// A bound to beat. The climb is given up once that looks out of reach.
    pub(crate) target: f64,
    /// Whether rows may still be far from the clusters where they will end.
    pub(crate) rows_travel: bool,
}

#[derive(Clone)]
pub(crate) struct Run<'a> {
    pub(crate) plan: &'a Plan<'a>,
    pub(crate) rows: &'a Rows<'a>,
    pub(crate) posterior: Posterior,
    /// For each cluster.
    pub(crate) tried: Vec<Tried>,
    pub(crate) pass: Pass,
    /// Eq. 9, in standardised units.
    pub(crate) bound: f64,
    pub(crate) trace: Vec<(f64, Option<Event>)>,
    /// The most steps that the trace may hold.
    pub(crate) limit: usize,
}

impl<'a> Run<'a> {
    pub(crate) fn new(plan: &'a Plan<'a>, rows: &'a Rows<'a>, posterior: Posterior) -> Self {
        Self::from_pass(
            plan,
            rows,
            Pass::first(&posterior, plan.context, rows),
            posterior,
        )
    }

    fn from_pass(plan: &'a Plan<'a>, rows: &'a Rows<'a>, pass: Pass, posterior: Posterior) -> Self {
        let bound = posterior.bound(&pass.sums, plan.context);
        Self {
            plan,
            rows,
            tried: vec![Tried::default(); posterior.clusters.len()],
            posterior,
            pass,
            bound,
            trace: Vec::new(),
            limit: usize::MAX,
        }
    }

    /// A new run in which the clusters at `gone` are replaced by `new` ones, which come last.
    pub(crate) fn replacing(&self, gone: &[usize], new: Vec<Candidate>) -> Self {
        let mut kept: Vec<Option<usize>> = (0..self.posterior.clusters.len())
            .filter(|c| !gone.contains(c))
            .map(Some)
            .collect();
        let old = kept.iter().flatten().map(|&c| self.candidate(c));
        let (clusters, tried): (Vec<_>, _) = old.chain(new).unzip();
        kept.resize(clusters.len(), None);
        let posterior = Posterior {
            clusters,
            ..self.posterior
        };
        let pass =
            self.pass
                .rearranged(&kept)
                .next(&posterior, self.plan.context, self.rows, Reach::All);
        Self {
            tried,
            ..Self::from_pass(self.plan, self.rows, pass, posterior)
        }
    }

    pub(crate) fn candidate(&self, cluster: usize) -> Candidate {
        (
            self.posterior.clusters[cluster].clone(),
            self.tried[cluster],
        )
    }

    /// Goes on from where `other` is, as one event, followed by any events of its own.
    pub(crate) fn adopt(&mut self, other: Self, event: Event) {
        self.trace.push((other.bound, Some(event)));
        self.trace.extend(
            other
                .trace
                .iter()
                .filter(|step| step.1.is_some())
                .map(|step| (other.bound, step.1)),
        );
        (self.posterior, self.pass, self.bound) = (other.posterior, other.pass, other.bound);
        self.tried = other.tried;
    }

    /// Scores a posterior of the same structure, and moves there if the bound is at least `least`.
    pub(crate) fn step_to(&mut self, posterior: Posterior, reach: Reach, least: f64) -> bool {
        let pass = self
            .pass
            .next(&posterior, self.plan.context, self.rows, reach);
        let bound = posterior.bound(&pass.sums, self.plan.context);
        let kept = bound >= least;
        if kept {
            (self.posterior, self.pass, self.bound) = (posterior, pass, bound);
            self.trace.push((bound, None));
        }
        kept
    }

    /// Whether the iteration limit or the monitor has ended the run.
    pub(crate) fn stopped(&self) -> bool {
        self.trace.len() >= self.limit || !self.bound.is_finite() || self.plan.monitor.cancelled()
    }

    /// `tolerance` nats a cell, in nats.
    pub(crate) fn nats(&self, tolerance: f64) -> f64 {
        tolerance * self.rows.weight * self.rows.columns() as f64
    }

    /// Removes a cluster without rows or a source that is switched off, if there is one.
    pub(crate) fn bury(&mut self) -> bool {
        let (clusters, options) = (&self.posterior.clusters, &self.plan.options);
        let least = DEAD_ROWS * self.rows.weight / self.rows.list.len() as f64;
        let may_die = clusters.len() > options.clusters.unwrap_or(1);
        let dead_source = || {
            clusters
                .iter()
                .enumerate()
                .find_map(|(c, cluster)| Some((c, cluster.dead_source()?)))
        };
        if let Some(c) = self
            .pass
            .sums
            .clusters
            .iter()
            .position(|sums| may_die && sums.rows() < least)
        {
            self.adopt(self.replacing(&[c], Vec::new()), Event::Death);
        } else if let (None, Some((c, m))) = (options.sources, dead_source()) {
            let smaller = clusters[c].without_source(m, &self.plan.context.prior);
            self.adopt(
                self.replacing(&[c], vec![(smaller, Tried::default())]),
                Event::SourceDropped,
            );
        } else {
            return false;
        }
        true
    }

    /// Raises the bound until the goal is met.
    pub(crate) fn climb(&mut self, goal: Goal) {
        let (mut ascent, mut steps) = (Ascent::new(self.plan.options.parts), 0);
        while steps < goal.steps && !self.stopped() {
            // Rows change cluster early on, so full passes get rarer; one more confirms the end.
            let settled = ascent.pace() <= self.nats(goal.tolerance);
            let is_due = ascent.steps() >= 4 && ascent.steps().is_power_of_two();
            let full = settled || (goal.rows_travel && is_due);
            let (before, proposal) = (
                self.bound,
                self.posterior
                    .proposal(&self.pass.sums, self.plan.context, &mut ascent),
            );
            if !self.step_to(
                proposal,
                if full { Reach::All } else { Reach::Members },
                before,
            ) {
                if settled || !ascent.retreat() {
                    break;
                }
                continue;
            }
            ascent.accept(self.bound - before);
            steps += 1;
            if self.bury() {
                ascent = Ascent::new(self.plan.options.parts);
            } else if (settled && ascent.pace() <= self.nats(goal.tolerance))
                || self.bound + PATIENCE * ascent.pace() < goal.target
            {
                break;
            }
        }
    }

    /// Each row's weight in one cluster.
    pub(crate) fn weights_in(&self, cluster: usize) -> Vec<f64> {
        let mut weights = self.pass.shares(self.rows, cluster);
        weights
            .iter_mut()
            .zip(&self.rows.list)
            .for_each(|(share, row)| *share *= row.weight);
        weights
    }
}
