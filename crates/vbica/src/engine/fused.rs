//! Independent components under the free gating, which score and sum each row in one pass.

use super::iterate::{Iterate, Trace};
use super::tried::{Proposed, Tried};
use crate::Event;
use crate::analyser::pass::{Pass, Reach};
use crate::analyser::posterior::{Analyser, Posterior};
use crate::ascent::Ascent;
use crate::data::Rows;
use crate::plan::Plan;

/// A cluster with less than this share of an average row has died.
const DEAD_ROWS: f64 = 0.1;

/// A posterior on some rows, its ELBO, and the steps that led there.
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
    pub(crate) trace: Trace,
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

    /// A new run of a posterior whose clusters lie where these do. The rows start cold.
    pub(crate) fn afresh(&self, posterior: Posterior) -> Self {
        let pass =
            self.pass
                .forgotten()
                .next(&posterior, self.plan.context, self.rows, Reach::Near);
        Self::from_pass(self.plan, self.rows, pass, posterior)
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
    pub(crate) fn replacing(&self, gone: &[usize], new: Vec<Proposed>) -> Self {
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
                .next(&posterior, self.plan.context, self.rows, Reach::Near);
        Self {
            tried,
            ..Self::from_pass(self.plan, self.rows, pass, posterior)
        }
    }

    pub(crate) fn candidate(&self, cluster: usize) -> Proposed {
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

impl Iterate for Run<'_> {
    const SKIPS_ROWS: bool = true;

    fn plan(&self) -> &Plan<'_> {
        self.plan
    }

    fn elbo(&self) -> f64 {
        self.bound
    }

    fn cells(&self) -> f64 {
        self.rows.weight * self.rows.columns() as f64
    }

    fn stopped(&self) -> bool {
        self.trace.len() >= self.limit || !self.bound.is_finite() || self.plan.monitor.cancelled()
    }

    fn step(&mut self, ascent: &mut Ascent, _: f64, thorough: bool) -> bool {
        // Rows change component early on, so wide passes get rarer.
        let is_due = ascent.steps() >= 4 && ascent.steps().is_power_of_two();
        let reach = if thorough || is_due {
            Reach::Near
        } else {
            Reach::Members
        };
        let proposal = self
            .posterior
            .proposal(&self.pass.sums, self.plan.context, ascent);
        self.step_to(proposal, reach, self.bound)
    }

    /// Removes a cluster without rows or the sources that are switched off, if there are any.
    fn prune(&mut self) -> bool {
        let (clusters, options) = (&self.posterior.clusters, &self.plan.options);
        let least = DEAD_ROWS * self.rows.weight / self.rows.list.len() as f64;
        let may_die = clusters.len() > options.clusters.unwrap_or(1);
        let living = |(c, cluster): (usize, &Analyser)| {
            let smaller = |own: &Analyser| {
                Some(own.without_source(own.dead_source()?, &self.plan.context.prior))
            };
            let last = std::iter::successors(smaller(cluster), smaller).last()?;
            Some((c, (last, Tried::default())))
        };
        let free = clusters
            .iter()
            .enumerate()
            .filter(|_| options.sources.is_none());
        let (changed, smaller): (Vec<_>, Vec<_>) = free.filter_map(living).unzip();
        if let Some(c) = self
            .pass
            .sums
            .clusters
            .iter()
            .position(|sums| may_die && sums.rows() < least)
        {
            self.adopt(self.replacing(&[c], Vec::new()), Event::Death);
        } else if !changed.is_empty() {
            self.adopt(self.replacing(&changed, smaller), Event::SourceDropped);
        } else {
            return false;
        }
        true
    }
}
