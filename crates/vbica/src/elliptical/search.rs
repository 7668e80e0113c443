//! What the restarts of the search for elliptical clusters share: the space, and the first fit.

use std::sync::Arc;

use math::Random;
use ndarray::Array2;

use super::climb::Climb;
use super::groups::Grouping;
use super::kind::Elliptical;
use super::ladder::{self, Rung, SEARCH_TOLERANCE};
use super::points::Points;
use super::space::Space;
use super::warping;
use crate::assignment::{Assignment, Lines, Parameters};
use crate::charge::Charge;
use crate::data::{Basis, Rows};
use crate::independent::describe::describe;
use crate::independent::start::Group;
use crate::plan::Plan;
use crate::{Event, Tails};

/// The counts of the rough clusters in which the warps are chosen, in turn, and their steps.
const ROUGH_COUNTS: [usize; 4] = [1, 1, 3, 4];
const ROUGH_STEPS: usize = 10;
const ROOT_STEPS: usize = 30;
/// Taking every logarithm at once must gain this many nats a cell. It is for columns that multiply,
/// such as lengths and areas, and those gain far more than a merely skewed column does.
const JOINT_GAIN: f64 = 0.1;
/// d₀(ρ). The counts are compared by whole fits, so no prior needs to empty a cluster.
const CONCENTRATION: f64 = 1.0;

pub(crate) struct Search<'a> {
    /// One cluster, or one for each class.
    pub(crate) root: Climb<'a>,
    /// The same under the warps that suit it alone, if that is better.
    alone: Option<Climb<'a>>,
    tame: Vec<f64>,
}

impl<'a> Search<'a> {
    /// `None` if the arithmetic broke down.
    pub(crate) fn new(plan: &'a Plan<'a>, rows: &'a Rows<'a>, mut random: Random) -> Option<Self> {
        let (options, tame) = (&plan.options, rows.tame_weights());
        let classes = rows.data.classes();
        let of_class = |&class: &Option<usize>| {
            let only = |weights: &[f64]| {
                (0..tame.len())
                    .map(|t| {
                        if rows.label(t) == class {
                            weights[t]
                        } else {
                            0.0
                        }
                    })
                    .collect::<Vec<_>>()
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
        let has_background =
            options.tails != Tails::Gaussian && !options.sequence && classes.is_empty();
        let rule = Assignment {
            concentration: options
                .priors
                .cluster_concentration
                .unwrap_or(CONCENTRATION),
            rows: Vec::new(),
            background: has_background.then_some(1.0),
            steps: options.sequence.then(|| Array2::zeros((0, 0))),
            classes: Vec::new(),
        };
        let rough = |space: &Space, count: usize, random: &mut Random| {
            let points = Points::new(&Arc::new(space.clone()), rows, Parameters::Averaged);
            let assignment = rule.started(&groups, classes.clone(), rows);
            let mut fit = Climb::first(plan, rows, points, &groups, assignment)?;
            if count.min(options.max_clusters) > 1 && classes.is_empty() {
                let complete = fit.completed();
                let groups = Grouping::by_means(complete.view(), &tame)
                    .groups(count.min(options.max_clusters), random);
                fit = fit.regrouped(complete.view(), &groups, Vec::new(), Event::Split)?;
            }
            fit.climb(
                if count == 1 { ROOT_STEPS } else { ROUGH_STEPS },
                SEARCH_TOLERANCE,
            );
            Some(fit)
        };
        let (mut space, mut alone) = (Space::unwarped(Basis::of(rows)), None);
        // Columns that rise together lose by being warped one at a time, so all are tried at once.
        if let Some(logs) = warping::logarithms(&space, rows).filter(|_| options.parts.warping) {
            let bound =
                |space, count| rough(space, count, &mut random.clone()).map(|fit| fit.bound);
            let least = JOINT_GAIN * rows.weight * logs.warps.iter().flatten().count() as f64;
            let plain = bound(&space, ROUGH_COUNTS[2]);
            // If one cluster of logarithms beats several of the plain values, those were only skew.
            if bound(&logs, 1) > plain
                || bound(&logs, ROUGH_COUNTS[2]) > plain.map(|plain| plain + least)
            {
                space = logs;
            }
        }
        for count in ROUGH_COUNTS.into_iter().filter(|_| options.parts.warping) {
            let before = random.clone();
            let fit = match alone.clone().filter(|_| count == 1) {
                Some(fit) => fit,
                None => rough(&space, count, &mut random)?,
            };
            space = warping::improved(&space, &fit);
            // A column's exact cells look skewed if the others are censored, so there the bound decides.
            if let Some(plainer) = warping::without_censored(&space, &fit) {
                let bound = |space| rough(space, count, &mut before.clone()).map(|fit| fit.bound);
                if bound(&plainer) >= bound(&space) {
                    space = plainer;
                }
            }
            if space.warps.iter().all(Option::is_none) {
                break;
            } else if count == 1 {
                alone = rough(&space, 1, &mut random);
            }
        }
        let root = rough(&space, 1, &mut random)?;
        let alone = alone.filter(|alone| alone.bound > root.bound);
        Some(Self { root, alone, tame })
    }

    /// A fit's clusters, each described by the sources and the noise of its rows.
    pub(crate) fn described(&self, fit: &Climb, random: &mut Random) -> Elliptical {
        let (filled, scaling) = (self.filled(fit), fit.rows.scaling);
        let of = |weights: &Vec<f64>| {
            describe(
                &Group::new(filled.view(), weights).portrait(fit.plan, random),
                scaling,
            )
            .0
        };
        let descriptions = fit.assigned.weights(fit.rows).iter().map(of).collect();
        Elliptical {
            space: fit.points.space.clone(),
            ellipses: fit.ellipses.clone(),
            descriptions,
        }
    }

    /// One restart: its best fit at each count that it tried, by rising count. `restart` is its
    /// number, and the count of the best fit so far, or 0.
    pub(crate) fn ladder(
        &self,
        charge: &Charge,
        restart: (usize, usize),
        goal: Option<usize>,
        random: Random,
    ) -> Vec<Rung<'a>> {
        let mut rungs = ladder::search(&self.root, &self.tame, charge, restart, goal, random);
        if let Some(alone) = self
            .alone
            .clone()
            .filter(|alone| alone.bound > rungs[0].climb.bound)
        {
            rungs[0].score += alone.bound - rungs[0].climb.bound;
            rungs[0].climb = alone;
        }
        rungs
    }

    /// The standardised rows, with each gap at its centre under a fit.
    pub(crate) fn filled(&self, fit: &Climb) -> Array2<f64> {
        let (rows, complete) = (fit.rows, fit.completed());
        let mut filled = Array2::from_shape_fn((rows.list.len(), rows.columns()), |(t, n)| {
            rows.value(&rows.list[t], n)
        });
        for (mut row, point) in filled.rows_mut().into_iter().zip(complete.rows()) {
            if row.iter().any(|cell| cell.is_nan()) {
                let guess = fit.points.space.row(&point.to_vec());
                let whole = fit.points.space.basis.reconcile(row.view(), guess);
                row.assign(&whole);
            }
        }
        filled
    }
}
