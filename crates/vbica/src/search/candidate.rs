//! The rows that a search runs on, and the fits that it finds there.

use std::sync::Arc;

use ndarray::{Array2, Axis};

use crate::ascent::Ascent;
use crate::blocks::{Columnwise, Elliptical, Fitting};
use crate::data::{Rows, Table};
use crate::engine::{Estimate, Iterate, Mixture, Trace};
use crate::gating::{Assignment, Lines, most_likely};
use crate::plan::Plan;
use crate::selection::{Score, joined};
use crate::{Event, Method, Shape};

/// Some rows, and how fits to them are scored.
pub(super) struct Problem<'a> {
    pub(super) plan: &'a Plan<'a>,
    pub(super) table: Table<'a>,
    /// The standardised numbers, with a first guess in each missing cell. It is empty if there are
    /// no numbers, or if the rows are only to be fitted and not searched.
    pub(super) filled: Array2<f64>,
    pub(super) score: Score,
    unit_change: f64,
}

/// Groups of rows to start from.
#[derive(Clone)]
pub(super) struct Start {
    pub(super) weights: Arc<Lines>,
    pub(super) assignment: Assignment,
}

/// One fit.
#[derive(Clone)]
pub(super) struct Candidate {
    pub(super) mixture: Mixture,
    /// Each row's weight in each component.
    pub(super) weights: Arc<Lines>,
    /// The estimate of the log evidence, and the score. Both are in standardised units.
    pub(super) evidence: f64,
    pub(super) score: f64,
    /// In the data's units and for each row, so that it can go on to other rows.
    pub(super) trace: Trace,
    pub(super) converged: bool,
    /// Whether J finds two clusters in one of its sources.
    pub(super) bimodal: bool,
    /// The mixture that its search began with.
    pub(super) first: Option<Arc<Mixture>>,
    pub(super) restart: usize,
}

impl<'a> Problem<'a> {
    pub(super) fn new(plan: &'a Plan<'a>, table: Table<'a>, filled: Array2<f64>) -> Self {
        Self {
            score: Score::new(plan, &table, filled.view()),
            unit_change: table.unit_change(),
            plan,
            table,
            filled,
        }
    }

    /// The rows at these places, each with a new weight.
    pub(super) fn select(&self, weighted: &[(usize, f64)]) -> Self {
        let places: Vec<usize> = weighted.iter().map(|row| row.0).collect();
        Self::new(
            self.plan,
            self.table.select(weighted.iter().copied()),
            self.filled.select(Axis(0), &places),
        )
    }

    pub(super) fn rows(&self) -> &Rows<'a> {
        self.table.rows()
    }

    /// Whether the gating is free and the columns are all numbers, as in the paper.
    pub(super) fn is_plain(&self) -> bool {
        let is_free = !self.plan.options.sequence && self.rows().data.labels.is_none();
        is_free && self.table.parts.len() == 1 && self.plan.context.is_numeric()
    }

    /// A fit from some groups, in which the numbers have this block, or else elliptical components.
    pub(super) fn started(
        &self,
        numbers: Option<Arc<dyn Fitting>>,
        start: &Start,
    ) -> Option<Estimate<'_>> {
        let block =
            |(rows, context): (&Rows, &Arc<crate::plan::Context>)| match context.is_numeric() {
                true => numbers
                    .clone()
                    .or_else(|| Elliptical::started(self.plan, rows, &start.weights)),
                false => Some(Columnwise::started(context, rows, &start.weights)),
            };
        let blocks = self
            .table
            .parts
            .iter()
            .zip(self.plan.contexts)
            .map(block)
            .collect::<Option<_>>()?;
        Estimate::new(self.plan, &self.table, blocks, start.assignment.clone())
    }

    /// The standardised numbers, with each missing cell at what a candidate's likeliest component expects.
    pub(super) fn filled_by(&self, candidate: &Candidate) -> Array2<f64> {
        let (rows, part, mut filled) = (
            self.rows(),
            &candidate.mixture.parts[0],
            self.filled.clone(),
        );
        let open =
            (0..rows.list.len()).filter(|&t| usize::from(rows.list[t].observed) < rows.columns());
        let mut open: Vec<_> = open
            .map(|t| (most_likely(&candidate.weights, t), t))
            .collect();
        open.sort_unstable();
        for own in open.chunk_by(|a, b| a.0 == b.0) {
            let members = rows.select(own.iter().map(|own| (own.1, 1.0)));
            let expected = part.block.expected(&part.context, &members, own[0].0);
            for ((at, n), _) in members
                .standardised()
                .indexed_iter()
                .filter(|own| own.1.is_nan())
            {
                filled[(own[at].1, n)] = expected[(at, n)];
            }
        }
        filled
    }

    /// A candidate's trace as it would be on these rows, followed by an event.
    pub(super) fn trace_after(&self, candidate: &Candidate, elbo: f64, event: Event) -> Trace {
        let (weight, allowance) = (self.rows().weight, candidate.mixture.allowance());
        let steps = candidate
            .trace
            .iter()
            .map(|&(bound, event)| (bound * weight - self.unit_change - allowance, event));
        steps.chain([(elbo, Some(event))]).collect()
    }

    /// Takes a candidate up again on these rows. If they are new to it, it is updated once whatever
    /// its ELBO does, since its point estimates have paid only for the rows that it knew.
    pub(super) fn resumed(&self, candidate: &Candidate, event: Event) -> Option<Estimate<'_>> {
        let mut estimate = Estimate::resumed(self.plan, &self.table, &candidate.mixture)?;
        if event == Event::AllRows {
            estimate = estimate
                .next(&mut Ascent::plain(), super::settle::TOLERANCE)
                .unwrap_or(estimate);
        }
        estimate.trace = self.trace_after(candidate, estimate.elbo, event);
        Some(estimate)
    }

    /// The candidate for a fit whose trace ends at `elbo`.
    pub(super) fn candidate(
        &self,
        mixture: Mixture,
        weights: Arc<Lines>,
        trace: &Trace,
        [elbo, evidence]: [f64; 2],
    ) -> Candidate {
        let for_a_row =
            |bound: f64| (bound + evidence - elbo + self.unit_change) / self.rows().weight;
        let mut trace: Trace = trace
            .iter()
            .map(|&(bound, event)| (for_a_row(bound), event))
            .collect();
        trace.extend(trace.is_empty().then_some((for_a_row(elbo), None)));
        let options = &self.plan.options;
        let analysers = mixture.parts[0]
            .block
            .analysers()
            .filter(|_| options.parts.veto && options.method == Method::Default);
        Candidate {
            score: evidence
                - self
                    .score
                    .charge(self.rows(), &weights, mixture.shape() == Shape::Square),
            bimodal: analysers
                .is_some_and(|own| super::independent::bimodal_count(own, self.plan) > 0),
            converged: true,
            first: None,
            restart: 0,
            mixture,
            weights,
            evidence,
            trace,
        }
    }

    pub(super) fn estimated(&self, estimate: &Estimate) -> Candidate {
        let mixture = estimate.mixture();
        let bounds = [estimate.elbo, estimate.elbo + mixture.allowance()];
        Candidate {
            converged: !estimate.stopped(),
            ..self.candidate(mixture, estimate.weights.clone(), &estimate.trace, bounds)
        }
    }

    /// Each component's cluster. Components are joined only where the fit chose their number, and
    /// where a dip in density has a meaning.
    pub(super) fn clusters(&self, mixture: &Mixture, weights: &Lines) -> Vec<usize> {
        let (options, part) = (&self.plan.options, &mixture.parts[0]);
        if weights.len() == 1
            || !self.is_plain()
            || options.clusters.is_some()
            || options.method == Method::Paper
        {
            return (0..weights.len()).collect();
        }
        let has_sources = part.block.analysers().is_some();
        let own = (!has_sources)
            .then(|| {
                part.block
                    .fitting(&part.context, self.rows())?
                    .coordinates()
            })
            .flatten();
        joined(
            self.rows(),
            own.as_deref().unwrap_or(&self.filled).view(),
            weights,
            has_sources,
        )
    }
}

impl Candidate {
    pub(super) fn count(&self) -> usize {
        self.mixture.count()
    }

    pub(super) fn shape(&self) -> Shape {
        self.mixture.shape()
    }

    pub(super) fn start(&self) -> Start {
        Start {
            weights: self.weights.clone(),
            assignment: self.mixture.assignment.clone(),
        }
    }

    /// The same, as what became of `earlier`.
    pub(super) fn after(self, earlier: &Self) -> Self {
        Self {
            first: earlier.first.clone(),
            restart: earlier.restart,
            ..self
        }
    }

    /// Whether it ranks below `other` whatever their scores: it has a bimodal source, and the other
    /// has none, with more components or the same shape.
    fn yields_to(&self, other: &Self) -> bool {
        self.bimodal
            && !other.bimodal
            && (other.count() > self.count() || other.shape() == self.shape())
    }
}

/// The candidate with the highest score among those that J does not object to. The first wins a tie.
pub(super) fn leader<'a>(
    candidates: impl IntoIterator<Item = &'a Candidate>,
) -> Option<&'a Candidate> {
    let all: Vec<&Candidate> = candidates
        .into_iter()
        .filter(|own| own.score.is_finite())
        .collect();
    let standing = all
        .iter()
        .filter(|own| !all.iter().any(|other| own.yields_to(other)));
    standing
        .rev()
        .max_by(|a, b| a.score.total_cmp(&b.score))
        .copied()
}
