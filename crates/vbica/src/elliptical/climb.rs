//! The fit loop of the elliptical clusters.

use std::sync::Arc;

use ndarray::{Array2, ArrayView2};

use super::law::{Distances, ln_normaliser};
use super::mixture::Ellipses;
use super::points::Points;
use super::prior::CentrePrior;
use crate::assignment::{Assigned, Assignment, Lines, Parameters, most_likely};
use crate::data::{Moments, Rows};
use crate::plan::Plan;
use crate::{Event, Tails};

/// The degrees of freedom range from tails that just have a variance to Gaussian ones. They start
/// nearly Gaussian, and move by this factor at a time.
const TAILS: (f64, f64) = (3.0, 1000.0);
const FIRST_TAILS: f64 = 30.0;
const TAIL_STEP: f64 = 1.5;
/// A row helps to choose the tails in a cluster that has this share of it.
const MEMBER: f64 = 0.02;
/// The priors, the tails and the censored cells change slowly, so they are updated this rarely.
const SLOW: usize = 3;
/// A cluster with less than this many average rows has died.
const FEWEST_ROWS: f64 = 2.5;
/// What is added to the variances of a first guess, which may rest on tied rows.
const FIRST_BLUR: f64 = 1e-6;

/// A posterior on some rows, its bound, and the steps that led there.
#[derive(Clone)]
pub(crate) struct Climb<'a> {
    pub(super) plan: &'a Plan<'a>,
    pub(super) rows: &'a Rows<'a>,
    pub(super) points: Arc<Points>,
    pub(crate) ellipses: Ellipses,
    pub(crate) assignment: Assignment,
    pub(super) distances: Vec<Distances>,
    pub(crate) assigned: Assigned,
    pub(crate) bound: f64,
    pub(crate) trace: Vec<(f64, Option<Event>)>,
    /// Steps since the clusters were last started.
    steps: usize,
}

impl<'a> Climb<'a> {
    /// From groups of rows, each with its class. `complete` holds the points, with no gaps.
    pub(super) fn first(
        plan: &'a Plan<'a>,
        rows: &'a Rows<'a>,
        points: Points,
        groups: &Lines,
        assignment: Assignment,
    ) -> Option<Self> {
        let complete =
            Array2::from_shape_fn((points.len(), points.size), |(t, j)| points.value(t, j));
        let complete = complete.mapv(|value| if value.is_nan() { 0.0 } else { value });
        let groups = moments(&points, complete.view(), groups);
        let all = groups[1..]
            .iter()
            .fold(groups[0].clone(), |all, group| all.pooled(group));
        let tails = if plan.options.tails == Tails::Gaussian {
            TAILS.1
        } else {
            FIRST_TAILS
        };
        let ellipses = Ellipses::started(&groups, Arc::new(CentrePrior::of(&all)?), None, tails)?;
        let mut first = Self::at(plan, rows, Arc::new(points), ellipses, assignment)?;
        first.trace.push((first.bound, None));
        Some(first)
    }

    /// Starts again from other groups of the same rows, as one event.
    pub(super) fn regrouped(
        &self,
        complete: ArrayView2<f64>,
        groups: &Lines,
        classes: Vec<Option<usize>>,
        event: Event,
    ) -> Option<Self> {
        if self.stopped() && self.plan.options.clusters.is_none() {
            return None;
        }
        let Ellipses {
            centres,
            shapes,
            tails,
            ..
        } = &self.ellipses;
        let ellipses = Ellipses::started(
            &moments(&self.points, complete, groups),
            centres.clone(),
            Some(shapes),
            *tails,
        )?;
        let assignment = self.assignment.started(groups, classes, self.rows);
        Some(self.then(
            Self::at(
                self.plan,
                self.rows,
                self.points.clone(),
                ellipses,
                assignment,
            )?,
            Some(event),
        ))
    }

    pub(super) fn at(
        plan: &'a Plan<'a>,
        rows: &'a Rows<'a>,
        points: Arc<Points>,
        ellipses: Ellipses,
        assignment: Assignment,
    ) -> Option<Self> {
        let laws = ellipses.laws(Parameters::Averaged);
        let distances: Vec<Distances> = laws.iter().map(|law| law.distances(&points)).collect();
        let scores = laws
            .iter()
            .zip(&distances)
            .map(|(law, distances)| law.scores(&points, distances));
        let assigned = assignment.assign(scores.collect(), rows, Parameters::Averaged);
        let bound = assigned.ln_likelihood(rows) - ellipses.divergence() - assignment.divergence();
        let trace = Vec::new();
        bound.is_finite().then_some(Self {
            plan,
            rows,
            points,
            ellipses,
            assignment,
            distances,
            assigned,
            bound,
            trace,
            steps: 0,
        })
    }

    /// `next`, as the step after this.
    fn then(&self, mut next: Self, event: Option<Event>) -> Self {
        next.trace = self
            .trace
            .iter()
            .copied()
            .chain([(next.bound, event)])
            .collect();
        next
    }

    /// Whether the iteration limit or the monitor has ended it.
    pub(crate) fn stopped(&self) -> bool {
        self.trace.len() > self.plan.options.max_iterations || self.plan.monitor.cancelled()
    }

    /// The last steps of the best fit: the final tolerance, and no background if it holds no rows.
    pub(crate) fn finish(&mut self) {
        let without = Assignment {
            background: None,
            ..self.assignment.clone()
        };
        let may_go = self.assignment.background.is_some() && !self.stopped();
        let next = may_go
            .then(|| {
                Self::at(
                    self.plan,
                    self.rows,
                    self.points.clone(),
                    self.ellipses.clone(),
                    without,
                )
            })
            .flatten();
        if let Some(next) = next.filter(|next| next.bound >= self.bound) {
            *self = self.then(next, Some(Event::Tails));
        }
        self.climb(usize::MAX, self.plan.options.tolerance);
    }

    pub(crate) fn count(&self) -> usize {
        self.ellipses.clusters.len()
    }

    /// One update of everything.
    pub(super) fn step(&self) -> Option<Self> {
        let (laws, mut points) = (
            self.ellipses.laws(Parameters::Averaged),
            self.points.clone(),
        );
        if !points.censored.is_empty() && self.steps.is_multiple_of(SLOW) {
            Arc::make_mut(&mut points).settle(&laws, &self.distances, |c, t| {
                self.assigned.probabilities[c][t]
            });
        }
        let weights = self.assigned.weights(self.rows);
        let sums: Vec<_> = (0..laws.len())
            .map(|c| laws[c].sums(&points, &self.distances[c], &weights[c]))
            .collect();
        let mut ellipses = self
            .ellipses
            .updated(&sums, self.steps.is_multiple_of(SLOW))?;
        if self.steps % SLOW == 1 && self.plan.options.tails != Tails::Gaussian {
            ellipses.tails = self.best_tails(&weights);
        }
        let mut assignment = self.assignment.clone();
        assignment.update(&self.assigned.tally(self.rows));
        let next = Self::at(self.plan, self.rows, points, ellipses, assignment)?;
        Some(Self {
            steps: self.steps + 1,
            ..self.then(next, None)
        })
    }

    /// The degrees of freedom that suit the rows' present distances.
    fn best_tails(&self, weights: &Lines) -> f64 {
        let (mut members, mut by_size) = (Vec::new(), vec![0.0; self.points.size + 1]);
        for (weights, distances) in weights.iter().zip(&self.distances) {
            for (t, row) in self
                .rows
                .list
                .iter()
                .enumerate()
                .filter(|(t, row)| weights[*t] > MEMBER * row.weight)
            {
                let size = self.points.size - self.points.gaps(t).len();
                by_size[size] += weights[t].min(row.weight);
                members.push((weights[t], size as f64, distances.squares[t]));
            }
        }
        let likelihood = |tails: f64| {
            let mut logs: Vec<f64> = members
                .iter()
                .map(|member| 1.0 + member.2 / tails)
                .collect();
            math::simd::ln_in_place(&mut logs);
            let sizes = by_size.iter().enumerate().filter(|size| *size.1 > 0.0);
            sizes
                .map(|(size, weight)| weight * ln_normaliser(tails, size))
                .sum::<f64>()
                - members
                    .iter()
                    .zip(logs)
                    .map(|(&(weight, size, _), ln)| 0.5 * weight * (tails + size) * ln)
                    .sum::<f64>()
        };
        let mut best = (likelihood(self.ellipses.tails), self.ellipses.tails);
        for factor in [TAIL_STEP.recip(), TAIL_STEP] {
            loop {
                let tails = (best.1 * factor).clamp(TAILS.0, TAILS.1);
                let found = likelihood(tails);
                if found <= best.0 {
                    break;
                }
                best = (found, tails);
            }
        }
        best.1
    }

    /// The same without a cluster that has died, if one has. The last of a class stays.
    fn buried(&self) -> Option<Self> {
        let Assignment { rows, classes, .. } = &self.assignment;
        let least = FEWEST_ROWS * (self.rows.weight / self.rows.list.len() as f64).min(1.0);
        let has_company = |c: usize| {
            (0..rows.len()).any(|other| other != c && classes.get(other) == classes.get(c))
        };
        let dead = (0..rows.len())
            .find(|&c| rows[c] < least && has_company(c) && self.plan.options.clusters.is_none())?;
        let kept: Vec<usize> = (0..rows.len()).filter(|&c| c != dead).collect();
        let next = Self::at(
            self.plan,
            self.rows,
            self.points.clone(),
            self.ellipses.select(&kept),
            self.assignment.select(&kept),
        )?;
        Some(self.then(next, Some(Event::Death)))
    }

    /// Raises the bound until a round of steps gains less than `tolerance` nats a cell each.
    pub(super) fn climb(&mut self, steps: usize, tolerance: f64) {
        for _ in 0..steps {
            if self.stopped() {
                return;
            }
            match self.step().filter(|next| next.bound >= self.bound) {
                Some(next) => *self = next,
                None => return,
            }
            while let Some(fewer) = self.buried() {
                *self = fewer;
            }
            let earlier = self.trace[self.trace.len().saturating_sub(SLOW + 1)].0;
            if self.steps > SLOW
                && self.bound - earlier
                    < SLOW as f64 * tolerance * self.rows.weight * self.points.size as f64
            {
                return;
            }
        }
    }

    /// The points, with each gap at its expected value in the row's likeliest cluster.
    pub(super) fn completed(&self) -> Array2<f64> {
        let (points, laws) = (&self.points, self.ellipses.laws(Parameters::Averaged));
        let mut complete =
            Array2::from_shape_fn((points.len(), points.size), |(t, j)| points.value(t, j));
        for t in (0..points.len()).filter(|&t| !points.gaps(t).is_empty()) {
            let law = &laws[most_likely(&self.assigned.probabilities, t)];
            complete
                .row_mut(t)
                .assign(&(law.offset(points, t).0 + &law.mean));
        }
        complete
    }
}

/// Each group's moments, with the cells' own uncertainty added.
fn moments(points: &Points, complete: ArrayView2<f64>, groups: &Lines) -> Vec<Moments> {
    let of = |weights: &Vec<f64>| {
        let (mut moments, mut blurs) = (
            Moments::of(complete, weights),
            vec![FIRST_BLUR; points.size],
        );
        for (t, weight) in weights.iter().enumerate().filter(|row| *row.1 > 0.0) {
            let share = weight / moments.weight;
            blurs
                .iter_mut()
                .zip(points.lane(&points.blurs, t))
                .for_each(|(total, blur)| *total += share * blur);
        }
        moments
            .covariance
            .diag_mut()
            .scaled_add(1.0, &ndarray::aview1(&blurs));
        moments
    };
    groups.iter().map(of).collect()
}
