//! Square components while they are fitted.

use std::sync::Arc;

use rayon::prelude::*;

use super::block::Noiseless;
use super::cells::Cells;
use super::cluster::Square;
use crate::ascent::Ascent;
use crate::blocks::{Block, Fitting, Scoring, Update};
use crate::data::{Row, Rows};
use crate::gating::Lines;
use crate::ica::unmix::Effort;
use crate::plan::{Context, Plan};

/// Square components need this many rows for each dimension: on average, and in the smallest.
const ROWS_PER_SOURCE: f64 = 20.0;
const FEWEST_PER_SOURCE: f64 = 8.0;
/// Steps of the solver between two E-steps.
const STEPS: usize = 8;

pub(super) struct Unmixing {
    context: Arc<Context>,
    cells: Arc<Cells>,
    components: Vec<Square>,
    scores: Lines,
    /// The tolerance that one component alone has been fitted to. No E-step can move it further.
    reached: f64,
}

impl Noiseless {
    /// Whether groups with these weights have the rows for square components. With `complete`, only
    /// rows whose cells are all exact count.
    pub(crate) fn suit(rows: &Rows, weights: &Lines, complete: bool) -> bool {
        let count = |line: &Vec<f64>| {
            let counted = line
                .iter()
                .zip(&rows.list)
                .filter(|(_, row)| !complete || is_complete(rows, row));
            counted
                .map(|(weight, row)| weight / row.weight.max(1.0))
                .sum::<f64>()
                / rows.scaling.rank() as f64
        };
        let counts: Vec<f64> = weights.iter().map(count).collect();
        counts.iter().all(|&count| count >= FEWEST_PER_SOURCE)
            && counts.iter().sum::<f64>() >= ROWS_PER_SOURCE * counts.len() as f64
    }

    /// Components for groups of rows, each fitted to `tolerance` nats a cell.
    pub(crate) fn started(
        plan: &Plan,
        rows: &Rows,
        weights: &Lines,
        tolerance: f64,
    ) -> Option<Arc<dyn Fitting>> {
        let none = Unmixing::on(&plan.contexts[0], rows, Vec::new());
        none.solved(
            rows,
            Update {
                plan,
                weights,
                number: 0,
                tolerance,
            },
        )
    }

    /// The same with the sources turned by their spacings, if some component suits that.
    pub(crate) fn polished(&self, context: &Context, rows: &Rows, weights: &Lines) -> Option<Self> {
        let cells = std::sync::LazyLock::new(|| Cells::new(rows));
        let polish = |(component, weights): (&mut Square, &Vec<f64>)| {
            let own = || {
                weights
                    .iter()
                    .zip(&rows.list)
                    .map(|(&weight, row)| (weight > 0.5 * row.weight, row))
            };
            // Rows beyond a limit would leave an edge that is not a source's.
            let is_cut = own().any(|(is_own, row)| is_own && rows.has_limit(row));
            let own: Vec<f64> = own()
                .map(|(is_own, row)| row.weight * f64::from(is_own && is_complete(rows, row)))
                .collect();
            let polished = (!is_cut && component.suits_polish(&own))
                .then(|| component.polished(&cells, &own))
                .flatten();
            usize::from(polished.map(|polished| *component = polished).is_some())
        };
        let mut components = self.components(context).to_vec();
        let changed: usize = components.iter_mut().zip(weights).map(polish).sum();
        (changed > 0).then(|| Self::of(&components, context))
    }
}

pub(super) fn is_complete(rows: &Rows, row: &Row) -> bool {
    usize::from(row.observed) == rows.columns()
}

impl Unmixing {
    pub(super) fn on(context: &Arc<Context>, rows: &Rows, components: Vec<Square>) -> Self {
        Self::scored(
            context,
            Arc::new(Cells::new(rows)),
            rows,
            components,
            f64::INFINITY,
        )
    }

    fn scored(
        context: &Arc<Context>,
        cells: Arc<Cells>,
        rows: &Rows,
        components: Vec<Square>,
        reached: f64,
    ) -> Self {
        let of = |component: &Square| {
            let ln_determinant = component.ln_determinant();
            cells.each(|block| component.scores(block, ln_determinant))
        };
        let mut scores: Lines = components.iter().map(of).collect();
        if rows.has_missing && !components.is_empty() {
            Noiseless::of(&components, context).score_incomplete(
                context,
                rows,
                Scoring::Rough,
                &mut scores,
            );
        }
        Self {
            context: context.clone(),
            cells,
            components,
            scores,
            reached,
        }
    }

    /// Runs the solver on each component's rows. Rows with missing cells are left out if the others
    /// are enough, since drawn cells blur the sources. Leaving out censored rows biases them, so
    /// that is done only at first, when there is nothing to draw from.
    fn solved(&self, rows: &Rows, update: Update) -> Option<Arc<dyn Fitting>> {
        let (
            Update {
                plan,
                weights,
                tolerance,
                ..
            },
            is_first,
        ) = (update, self.components.is_empty());
        let leaves_out = (is_first || !rows.has_limits()) && Noiseless::suit(rows, weights, true);
        let drawer = (rows.has_missing && !leaves_out && !is_first)
            .then(|| Noiseless::of(&self.components, &self.context));
        let effort = Effort {
            tolerance: 0.5 * tolerance,
            steps: if is_first || weights.len() == 1 {
                plan.options.max_iterations.min(Effort::default().steps)
            } else {
                STEPS
            },
            gaussians: plan.options.gaussians,
        };
        let fit = |(c, weights): (usize, &Vec<f64>)| {
            let kept = |(row, weight): (&Row, &f64)| {
                weight * f64::from(!leaves_out || is_complete(rows, row))
            };
            let weights: Vec<f64> = rows.list.iter().zip(weights).map(kept).collect();
            let drawn = (drawer.as_ref()).map(|block| {
                self.cells
                    .completed(rows, &weights, |own| block.doubts(&self.context, own, c))
            });
            Square::fit(
                plan,
                drawn.as_ref().unwrap_or(&self.cells),
                &weights,
                self.components.get(c),
                effort,
            )
        };
        let (components, converged): (Vec<_>, Vec<_>) = weights
            .par_iter()
            .enumerate()
            .map(fit)
            .collect::<Option<Vec<_>>>()?
            .into_iter()
            .unzip();
        let is_final =
            converged == [true] && (leaves_out || !rows.has_missing) && !rows.has_limits();
        let reached = if is_final { tolerance } else { f64::INFINITY };
        Some(Arc::new(Self::scored(
            &self.context,
            self.cells.clone(),
            rows,
            components,
            reached,
        )))
    }
}

impl Fitting for Unmixing {
    fn scores(&self) -> Lines {
        self.scores.clone()
    }

    fn divergence(&self) -> f64 {
        self.components.iter().map(Square::price).sum()
    }

    fn updated(&self, rows: &Rows, update: Update, _: &mut Ascent) -> Option<Arc<dyn Fitting>> {
        (update.tolerance < self.reached).then(|| self.solved(rows, update))?
    }

    fn select(&self, components: &[usize]) -> Arc<dyn Fitting> {
        Arc::new(Self {
            context: self.context.clone(),
            cells: self.cells.clone(),
            components: components
                .iter()
                .map(|&c| self.components[c].clone())
                .collect(),
            scores: components.iter().map(|&c| self.scores[c].clone()).collect(),
            reached: f64::INFINITY,
        })
    }

    fn block(&self) -> Arc<dyn Block> {
        Arc::new(Noiseless::of(&self.components, &self.context))
    }
}
