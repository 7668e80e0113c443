//! Any gating with any product of blocks, while it is fitted to some rows.

use std::sync::Arc;

use ndarray::{Array2, Axis};

use super::iterate::{Iterate, Trace};
use super::mixture::{Mixture, Part, add_lines};
use crate::Event;
use crate::ascent::Ascent;
use crate::blocks::{Fitting, Update};
use crate::data::Table;
use crate::gating::{Assigned, Assignment, Lines, Parameters, most_likely};
use crate::plan::{Context, Plan};

/// A component with less than this many average rows has died.
const FEWEST_ROWS: f64 = 2.5;

/// One for each part of the table.
type Blocks = Vec<Arc<dyn Fitting>>;

/// A posterior on some rows, its ELBO, and the steps that led there.
#[derive(Clone)]
pub(crate) struct Estimate<'a> {
    pub(crate) plan: &'a Plan<'a>,
    pub(crate) table: &'a Table<'a>,
    blocks: Blocks,
    pub(crate) assignment: Assignment,
    pub(crate) assigned: Arc<Assigned>,
    /// Each row's weight in each component.
    pub(crate) weights: Arc<Lines>,
    pub(crate) elbo: f64,
    pub(crate) trace: Trace,
    /// Steps since the components were last started.
    steps: usize,
}

/// The weights carried on from `last` through `now`. None falls by more than half.
fn carried(last: &Lines, now: &Lines, momentum: f64) -> Lines {
    let on = |(last, now): (&f64, &f64)| now + (momentum * (now - last)).max(-0.5 * now);
    let line = |(last, now): (&Vec<f64>, &Vec<f64>)| last.iter().zip(now).map(on).collect();
    last.iter().zip(now).map(line).collect()
}

impl<'a> Estimate<'a> {
    /// The E-step. `None` if the arithmetic broke down.
    pub(crate) fn new(
        plan: &'a Plan<'a>,
        table: &'a Table<'a>,
        blocks: Blocks,
        assignment: Assignment,
    ) -> Option<Self> {
        let rows = table.rows();
        let mut scores = blocks[0].scores();
        blocks[1..]
            .iter()
            .for_each(|block| add_lines(&mut scores, &block.scores()));
        let assigned = assignment.assign(scores, rows, Parameters::Averaged);
        let divergence: f64 = blocks.iter().map(|block| block.divergence()).sum();
        let elbo = assigned.ln_likelihood(rows) - divergence - assignment.divergence();
        elbo.is_finite().then(|| Self {
            weights: Arc::new(assigned.weights(rows)),
            assigned: Arc::new(assigned),
            trace: vec![(elbo, None)],
            steps: 0,
            plan,
            table,
            blocks,
            assignment,
            elbo,
        })
    }

    /// Goes on from a mixture, which may have been fitted to other rows.
    pub(crate) fn resumed(
        plan: &'a Plan<'a>,
        table: &'a Table<'a>,
        mixture: &Mixture,
    ) -> Option<Self> {
        let parts = mixture.parts.iter().zip(&table.parts);
        let blocks = parts.map(|(part, rows)| part.block.fitting(&part.context, rows));
        Self::new(
            plan,
            table,
            blocks.collect::<Option<_>>()?,
            mixture.assignment.clone(),
        )
    }

    pub(crate) fn mixture(&self) -> Mixture {
        let part = |(block, context): (&Arc<dyn Fitting>, &Arc<Context>)| Part {
            block: block.block(),
            context: context.clone(),
            common: false,
        };
        Mixture {
            parts: self
                .blocks
                .iter()
                .zip(self.plan.contexts)
                .map(part)
                .collect(),
            assignment: self.assignment.clone(),
        }
    }

    pub(crate) fn count(&self) -> usize {
        self.weights.len()
    }

    /// The M-step, and then the E-step. Rows pass slowly between components that overlap, so their
    /// weights get momentum.
    pub(crate) fn next(&self, ascent: &mut Ascent, tolerance: f64) -> Option<Self> {
        let ahead = ascent
            .momentum(&self.weights)
            .map(|(last, momentum)| carried(last, &self.weights, momentum));
        let (plan, weights, number) = (
            self.plan,
            ahead.as_ref().unwrap_or(&self.weights),
            self.steps,
        );
        let update = Update {
            plan,
            weights,
            number,
            tolerance,
        };
        let parts = self.blocks.iter().zip(&self.table.parts);
        let blocks: Option<Blocks> = parts
            .map(|(block, rows)| block.updated(rows, update, ascent))
            .collect();
        let mut assignment = self.assignment.clone();
        assignment.update(&self.assigned.tally(weights, self.table.rows()));
        Some(Self {
            steps: number + 1,
            ..Self::new(plan, self.table, blocks?, assignment)?
        })
    }

    /// Another posterior on the same rows, as one event after this.
    fn after(&self, blocks: Blocks, assignment: Assignment, event: Event) -> Option<Self> {
        let next = Self::new(self.plan, self.table, blocks, assignment)?;
        Some(Self {
            trace: [&self.trace[..], &[(next.elbo, Some(event))]].concat(),
            ..next
        })
    }

    /// Starts again from other groups of the same rows, each with its class.
    pub(crate) fn regrouped(
        &self,
        groups: &Lines,
        classes: Vec<Option<usize>>,
        event: Event,
    ) -> Option<Self> {
        let blocks = self.blocks.iter().map(|block| block.regrouped(groups));
        let assignment = self.assignment.started(groups, classes, self.table.rows());
        self.after(blocks.collect::<Option<_>>()?, assignment, event)
    }

    pub(crate) fn without(&self, component: usize, event: Event) -> Option<Self> {
        let kept: Vec<usize> = (0..self.count()).filter(|&c| c != component).collect();
        let blocks = self.blocks.iter().map(|block| block.select(&kept));
        self.after(blocks.collect(), self.assignment.select(&kept), event)
    }

    pub(crate) fn without_background(&self) -> Option<Self> {
        self.assignment.background?;
        let assignment = Assignment {
            background: None,
            ..self.assignment.clone()
        };
        self.after(self.blocks.clone(), assignment, Event::Tails)
    }

    /// The same components, with the numbers warped to suit them. `None` if they already are.
    pub(crate) fn warped(&self) -> Option<Self> {
        let mut blocks = self.blocks.clone();
        blocks[0] = blocks[0].warped(self.table.rows(), &self.weights)?;
        self.after(blocks, self.assignment.clone(), Event::Warped)
    }

    /// Rows × coordinates in which groups of rows can be looked for.
    pub(crate) fn coordinates(&self) -> Arc<Array2<f64>> {
        let all: Vec<_> = self
            .blocks
            .iter()
            .filter_map(|block| block.coordinates())
            .collect();
        match &all[..] {
            [only] => only.clone(),
            _ => {
                let views: Vec<_> = all.iter().map(|own| own.view()).collect();
                let joined =
                    ndarray::concatenate(Axis(1), &views).expect("a block with coordinates");
                Arc::new(joined.as_standard_layout().into_owned())
            }
        }
    }

    /// How many components are the likeliest of some row.
    pub(crate) fn occupied(&self) -> usize {
        let mut seen = vec![false; self.count()];
        (0..self.table.len())
            .for_each(|t| seen[most_likely(&self.assigned.probabilities, t)] = true);
        seen.into_iter().filter(|&seen| seen).count()
    }

    /// Whether the model can do without a component. The last of a class stays.
    pub(crate) fn can_spare(&self, c: usize) -> bool {
        let classes = &self.assignment.classes;
        (0..self.count()).any(|other| other != c && classes.get(other) == classes.get(c))
    }
}

impl Iterate for Estimate<'_> {
    const SKIPS_ROWS: bool = false;

    fn plan(&self) -> &Plan<'_> {
        self.plan
    }

    fn elbo(&self) -> f64 {
        self.elbo
    }

    fn cells(&self) -> f64 {
        self.table.cells()
    }

    fn stopped(&self) -> bool {
        self.trace.len() > self.plan.options.max_iterations || self.plan.monitor.cancelled()
    }

    fn step(&mut self, ascent: &mut Ascent, tolerance: f64, _: bool) -> bool {
        let plan = self.plan;
        // An exact count is delivered whole, so there a step that empties a component is refused.
        let keeps_count = |next: &Self| {
            plan.options
                .clusters
                .is_none_or(|count| count == 1 || next.occupied() >= self.occupied())
        };
        let next = self.next(ascent, tolerance);
        let Some(next) = next.filter(|next| next.elbo >= self.elbo && keeps_count(next)) else {
            return false;
        };
        let mut trace = std::mem::take(&mut self.trace);
        trace.push((next.elbo, None));
        *self = Self { trace, ..next };
        true
    }

    fn prune(&mut self) -> bool {
        let rows = self.table.rows();
        let least = FEWEST_ROWS * (rows.weight / rows.list.len() as f64).min(1.0);
        let is_dead =
            |&c: &usize| self.assignment.rows[c] < least || rows.is_one_subject(&self.weights[c]);
        let dead = (0..self.count())
            .filter(is_dead)
            .find(|&c| self.can_spare(c));
        let dead = dead.filter(|_| self.plan.options.clusters.is_none() && !self.stopped());
        dead.and_then(|c| self.without(c, Event::Death))
            .map(|fewer| *self = fewer)
            .is_some()
    }
}
