//! One square cluster on all the rows, with no contest: what is asked of a recording.
//!
//! With one cluster, the sources are the whole answer. Elliptical clusters may have the higher
//! bound, since real sources grow loud together, but their sources are only a description.

use ndarray::Array2;

use super::entry::{Body, Entry};
use super::field::{Field, Stream};
use super::finish::Finished;
use crate::assignment::Assignment;
use crate::data::{Row, Rows};
use crate::plan::Plan;
use crate::square::Squares;
use crate::{Error, Event, Shape};

/// Unasked, a table is decomposed if it has this many rows, and this many for each dimension.
const FEWEST_ROWS: usize = 2000;
const ROWS_PER_SOURCE: usize = 40;
/// Only complete rows are unmixed, so at least this share of the rows must be.
const COMPLETE: f64 = 0.9;
/// A row is left to the background if its cells are typically this many deviations out. A blink is not.
const WILD: f64 = 30.0;

impl<'a> Field<'a> {
    /// A field of that one entry. `None` if the options or the rows call for a contest.
    pub(crate) fn decomposed(plan: &'a Plan<'a>, rows: &'a Rows<'a>, seed: u64) -> Option<Self> {
        (plan.options.max_clusters == 1).then(|| Self::square_alone(plan, rows, seed))?
    }

    /// The decomposition in place of a contest's winner, if that is one cluster with many sources
    /// and a lower bound. A sample can be too small to show what a source for every column gains.
    pub(super) fn or_decomposed(
        &self,
        winner: Finished,
        rows: &'a Rows<'a>,
    ) -> Result<Finished, Error> {
        let has_many = matches!(winner.model.clusters(), [only] if 2 * only.sources.len() > rows.scaling.rank());
        // With a cap of one cluster, it was tried before any contest.
        let is_due = has_many && self.plan.options.max_clusters > 1;
        let Some(field) = is_due
            .then(|| Self::square_alone(self.plan, rows, self.seed))
            .flatten()
        else {
            return Ok(winner);
        };
        let mut own = field.finish(&field.entries[0], None)?;
        if own.bound() <= winner.bound() {
            return Ok(winner);
        }
        own.trace = [
            winner.trace.clone(),
            vec![(own.bound(), Some(Event::Unmixed))],
        ]
        .concat();
        Ok(own)
    }

    fn square_alone(plan: &'a Plan<'a>, rows: &'a Rows<'a>, seed: u64) -> Option<Self> {
        let (options, rank) = (&plan.options, rows.scaling.rank());
        let mut field = Self::empty(plan, rows, seed);
        let is_complete = |row: &&Row| usize::from(row.observed) == rows.columns();
        let complete = rows.list.iter().filter(is_complete).count();
        let is_asked = options.shape == Shape::Square || options.sources == Some(rank);
        if rows.data.labels.is_some()
            || !field.offers(Shape::Square)
            || (complete as f64) < COMPLETE * rows.list.len() as f64
            || !(is_asked || complete >= FEWEST_ROWS.max(ROWS_PER_SOURCE * rank))
        {
            return None;
        }
        let if_tame = |row: &Row| {
            let squares = (0..rows.columns()).map(|n| rows.value(row, n).powi(2));
            let is_wild = squares.sum::<f64>() > WILD * WILD * rows.columns() as f64;
            if is_wild { 0.0 } else { row.weight }
        };
        let weights: Vec<Vec<f64>> = vec![rows.list.iter().map(if_tame).collect()];
        if !Squares::suit(rows, &weights) {
            return None;
        }
        let rule = Assignment {
            concentration: 1.0,
            rows: Vec::new(),
            background: (weights[0].contains(&0.0) && !options.sequence).then_some(1.0),
            steps: options.sequence.then(|| Array2::zeros((0, 0))),
            classes: Vec::new(),
        };
        let assignment = rule.started(&weights, Vec::new(), rows);
        let squares = Squares::fit(
            plan,
            rows,
            (weights, assignment),
            None,
            (options.tolerance, f64::NEG_INFINITY),
            &mut field.random(Stream::Square, 0),
        )
        .filter(|squares| is_asked || !squares.shows_noise(plan))?;
        field.entries.push(Entry {
            restart: 0,
            clusters: 1,
            bound: squares.bound,
            score: squares.bound,
            converged: squares.converged,
            bimodal: false,
            body: Body::Square(squares),
        });
        Some(field)
    }
}
