//! Fitting what predicts a table's cells and classes, beside its clusters.

use std::sync::Arc;

use ndarray::Axis;
use rayon::prelude::*;

use super::elliptical::root;
use super::job::Job;
use super::settle::{TOLERANCE, settle};
use crate::engine::{Estimate, Goal, Iterate, Mixture};
use crate::gating::Lines;
use crate::plan::Stream;
use crate::prediction::{Predictor, Regression, Support};
use crate::{ColumnType, Error, Event, Method, Options, Tails};

/// The most numbers, and the most coordinates in all, that help to predict. The regression takes
/// time as the cube of the second.
const MOST_NUMBERS: usize = 64;
const MOST_COORDINATES: usize = 500;
/// The committee's members differ in their starts, so their errors partly cancel. Each takes only a
/// few steps, which also keeps it from fitting its rows too well.
const MEMBERS: usize = 5;
const STEPS: usize = 6;
/// A member has a component for about this many rows, and at most this many.
const ROWS_PER_COMPONENT: f64 = 20.0;
const MOST_COMPONENTS: f64 = 24.0;

impl Job<'_> {
    /// `relevance` says which columns to prefer if there are too many.
    pub(crate) fn predictor(&self, relevance: &[f64]) -> Result<Predictor, Error> {
        let supports = Support::of(self.data, self.sample);
        let is_plain = self.others.is_none() && self.columns.iter().all(|own| own.shapes);
        if is_plain || self.options.method == Method::Paper {
            return Ok(Predictor {
                supports,
                ..Predictor::default()
            });
        }
        let columns = self.helpful(relevance, &supports);
        let (regression, committee) = rayon::join(
            || Regression::fit(self.sample, &self.columns, &columns),
            || self.committee(&columns),
        );
        Ok(Predictor {
            supports,
            regression,
            committee: committee?,
        })
    }

    /// The columns that vary, as many as fit: those that only describe, then the most relevant.
    fn helpful(&self, relevance: &[f64], supports: &[Support]) -> Vec<usize> {
        let varies = |&n: &usize| {
            let mut values = self
                .sample
                .values
                .column(n)
                .into_iter()
                .filter(|cell| !cell.is_nan());
            supports[n].seen > 0.0
                && values
                    .next()
                    .is_some_and(|first| values.any(|other| other != first))
        };
        let mut columns: Vec<usize> = (0..self.columns.len()).filter(varies).collect();
        let is_number =
            |n: usize| matches!(self.columns[n].kind, ColumnType::Number | ColumnType::Count);
        let rank =
            |n: usize| relevance[n] + f64::from(!self.columns[n].shapes) + f64::from(!is_number(n));
        columns.sort_by(|&a, &b| rank(b).total_cmp(&rank(a)));
        let (mut numbers, mut coordinates) = (0, 0);
        columns.retain(|&n| {
            let width = if let ColumnType::Category(levels) = self.columns[n].kind {
                levels
            } else {
                1
            };
            let fits = coordinates + width <= MOST_COORDINATES
                && !(is_number(n) && numbers == MOST_NUMBERS);
            if fits {
                (numbers, coordinates) = (numbers + usize::from(is_number(n)), coordinates + width);
            }
            fits
        });
        columns.sort_unstable();
        columns
    }

    /// Mixtures of these columns with many components. A sequence has none, since they ignore time.
    fn committee(&self, columns: &[usize]) -> Result<Vec<Mixture>, Error> {
        if self.options.sequence || columns.is_empty() {
            return Ok(Vec::new());
        }
        let options = Options {
            tails: Tails::Auto,
            ..Options::default()
        };
        let mut job = Job {
            options,
            ..self.clone()
        };
        [job.numbers, job.others] =
            super::job::contexts(self.data, self.sample, &self.columns, columns, &job.options)?
                .map(|own| own.map(Arc::new));
        job.with_problem(|problem| {
            let Some(first) = problem.started(None, &root(problem.plan, problem.rows())) else {
                return Vec::new();
            };
            let first = settle(first, f64::NEG_INFINITY);
            let member = |number: usize| {
                let mut fit =
                    many_components(&first, &mut problem.plan.random(Stream::Committee, number))?;
                fit.iterate(Goal::new(TOLERANCE, STEPS));
                Some(fit.mixture())
            };
            (0..MEMBERS).into_par_iter().filter_map(member).collect()
        })
    }
}

/// Each component of a fit cut up by k-means, into more parts the more rows it has.
fn many_components<'a>(from: &Estimate<'a>, random: &mut math::Random) -> Option<Estimate<'a>> {
    let (coordinates, rows) = (from.coordinates(), from.table.rows());
    let share = (1.0 / ROWS_PER_COMPONENT).min(MOST_COMPONENTS / rows.weight);
    let (mut groups, mut classes) = (Lines::new(), Vec::new());
    for (c, line) in from.weights.iter().enumerate() {
        let own: Vec<usize> = (0..line.len())
            .filter(|&t| line[t] > 0.5 * rows.list[t].weight)
            .collect();
        let count = ((share * from.assignment.rows[c]).round() as usize).min(own.len());
        let mut parts = vec![line.clone()];
        if count > 1 {
            let weights: Vec<f64> = own.iter().map(|&t| line[t]).collect();
            let labels = math::kmeans(
                coordinates.select(Axis(0), &own).view(),
                Some(&weights),
                count,
                2,
                random,
            )
            .labels;
            parts = vec![vec![0.0; line.len()]; count];
            own.iter()
                .zip(labels)
                .for_each(|(&t, label)| parts[label][t] = line[t]);
            parts.retain(|part| part.iter().any(|&weight| weight > 0.0));
        }
        classes.extend(parts.iter().filter_map(|_| from.assignment.classes.get(c)));
        groups.extend(parts);
    }
    from.regrouped(&groups, classes, Event::Split)
}
