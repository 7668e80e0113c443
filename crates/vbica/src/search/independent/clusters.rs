//! Moves that change the clusters.

use super::bimodal;
use super::state::Search;
use super::thresholds::{FAR_APART, FEW_OUTLIERS, FEWEST_ROWS, PARTNERS};
use crate::Event;
use crate::analyser::Group;
use crate::analyser::posterior::Analyser;
use crate::data::Moments;
use crate::engine::Proposed;
use crate::engine::{Iterate, Run};
use crate::init::{Cloud, Groups};

impl<'a> Search<'a> {
    fn clusters_for(&mut self, rows: &Group, groups: &Groups) -> Vec<Proposed> {
        groups
            .iter()
            .map(|weights| self.cluster_for(&Group::new(rows.rows.view(), weights)))
            .collect()
    }

    /// The clusters, smallest first.
    fn by_size(&self) -> Vec<usize> {
        let mut order: Vec<usize> = (0..self.clusters().len()).collect();
        order.sort_by(|&a, &b| self.clusters()[a].rows.total_cmp(&self.clusters()[b].rows));
        order
    }

    pub(super) fn split_by_j(&mut self, c: usize) -> bool {
        let Some(valley) = bimodal::real_valley(&self.clusters()[c], self.run.plan) else {
            return false;
        };
        if !self.first_try(c, Event::SplitByJ) {
            return false;
        }
        let (group, cluster) = (self.group(&[c]), &self.clusters()[c]);
        let unmixing = cluster.mixing.unmixing(&cluster.precisions());
        let values =
            (&group.rows - &cluster.mixing.centre_means()).dot(&unmixing.row(valley.source));
        let side = |left: bool| {
            values
                .iter()
                .zip(&group.weights)
                .map(|(&value, &weight)| {
                    if (value < valley.at) == left {
                        weight
                    } else {
                        0.0
                    }
                })
                .collect()
        };
        let sides: Groups = vec![side(true), side(false)];
        if sides
            .iter()
            .any(|weights| weights.iter().all(|&weight| weight == 0.0))
        {
            return false;
        }
        let halves = self.clusters_for(&group, &sides);
        let Some(trial) = self.forcing_split(c, halves) else {
            return false;
        };
        let event = if trial.bound > self.run.bound {
            Event::Split
        } else {
            Event::SplitByJ
        };
        self.run.adopt(trial, event);
        self.settle();
        true
    }

    fn halves(&mut self, c: usize) -> Option<Vec<Proposed>> {
        let group = self.group(&[c]);
        let groups =
            Cloud::new(group.rows.view(), &group.weights, false).halves(&mut self.random)?;
        Some(self.clusters_for(&group, &groups))
    }

    pub(super) fn split(&mut self, c: usize) -> bool {
        self.first_try(c, Event::Split)
            && self
                .halves(c)
                .is_some_and(|halves| self.try_replacing(&[c], halves, Event::Split))
    }

    /// The run with its largest cluster split, whatever the bound says.
    pub(super) fn splitting_largest(&mut self) -> Option<Run<'a>> {
        let has_room = self.clusters().len() < self.run.plan.options.max_clusters;
        let largest = *self.by_size().last().filter(|_| has_room)?;
        let halves = self.halves(largest)?;
        self.forcing_split(largest, halves)
    }

    /// The run with its two closest clusters merged, whatever the bound says.
    pub(super) fn forcing_merge(&mut self) -> Option<Run<'a>> {
        let groups = self.as_gaussians();
        let pairs = (0..groups.len()).flat_map(|j| (0..j).map(move |i| [i, j]));
        let loss = |pair: [usize; 2]| (groups[pair[0]].joining_loss(&groups[pair[1]]), pair);
        let (_, pair) = pairs.map(loss).min_by(|a, b| a.0.total_cmp(&b.0))?;
        let merged = self.cluster_for(&self.group(&pair));
        let mut trial = self.run.replacing(&pair, vec![merged]);
        trial.iterate(self.trial_goal(self.run.bound));
        trial.bound.is_finite().then_some(trial)
    }

    /// Each cluster's moments, in the space where groups are looked for.
    fn as_gaussians(&self) -> Vec<Moments> {
        let cloud = Cloud::new(self.filled.view(), &self.run.rows.weights(), true);
        (0..self.clusters().len())
            .map(|c| cloud.moments(&self.run.weights_in(c)))
            .collect()
    }

    /// Splits the cluster that loses least by it, until there are as many as were asked for.
    pub(super) fn split_to_count(&mut self, count: usize) {
        while self.clusters().len() < count {
            let trials = (0..self.clusters().len()).filter_map(|c| {
                self.halves(c)
                    .and_then(|halves| self.forcing_split(c, halves))
            });
            let best = trials.max_by(|a, b| a.bound.total_cmp(&b.bound));
            let trial = best.unwrap_or_else(|| {
                // No cluster has two groups, so the largest is doubled.
                let c = self.by_size()[self.clusters().len() - 1];
                let half = Analyser {
                    rows: 0.5 * self.clusters()[c].rows,
                    ..self.clusters()[c].clone()
                };
                self.run.replacing(&[c], vec![(half, self.run.tried[c]); 2])
            });
            self.run.adopt(trial, Event::SplitToCount);
            self.settle();
        }
    }

    /// Tries each new cluster with its closest partners, closest pairs first.
    pub(super) fn merge(&mut self) -> bool {
        let count = self.clusters().len();
        let untried: Vec<usize> = (0..count)
            .filter(|&c| !self.run.tried[c].has(Event::Merge))
            .collect();
        if count < 2 || untried.is_empty() {
            return false;
        }
        let moments = self.as_gaussians();
        let options = &self.run.plan.options;
        let vetoes = options.parts.veto && options.largest_j().is_finite();
        let mut pairs = Vec::new();
        for &c in &untried {
            let pair = |other: usize| {
                (
                    moments[c.min(other)].separation(&moments[c.max(other)]),
                    [c.min(other), c.max(other)],
                )
            };
            let mut partners: Vec<_> = (0..count).filter(|&other| other != c).map(pair).collect();
            partners.sort_by(|a, b| a.0.total_cmp(&b.0));
            pairs.extend(
                partners
                    .into_iter()
                    .take(PARTNERS)
                    .filter(|pair| pair.0 < FAR_APART || !vetoes),
            );
        }
        pairs.sort_by(|a, b| a.0.total_cmp(&b.0));
        pairs.dedup();
        for (_, pair) in pairs {
            if self.run.stopped() {
                break;
            }
            let merged = self.cluster_for(&self.group(&pair));
            if self.try_replacing(&pair, vec![merged], Event::Merge) {
                return true;
            }
        }
        untried
            .into_iter()
            .for_each(|c| _ = self.first_try(c, Event::Merge));
        false
    }

    /// Tries a cluster for the background's rows, or for half of them, if they lie together.
    pub(super) fn birth(&mut self) -> bool {
        let untried = (0..self.clusters().len())
            .filter(|&c| self.first_try(c, Event::Birth))
            .count();
        let outliers = self.run.pass.sums.background;
        if untried == 0 || outliers < FEWEST_ROWS {
            return false;
        }
        let all = Group::new(self.filled.view(), &self.weights_with_background(&[]));
        let halves = Cloud::new(all.rows.view(), &all.weights, false)
            .halves(&mut self.random)
            .unwrap_or_default();
        let is_tight = |group: &Group| {
            group.scatter.weight >= FEWEST_ROWS && !group.scatter.moments().is_scattered()
        };
        let groups = [&all.weights]
            .into_iter()
            .chain(&halves)
            .map(|weights| Group::new(all.rows.view(), weights));
        let Some(group) = groups.into_iter().find(is_tight) else {
            return false;
        };
        let born = self.cluster_for(&group);
        let mut trial = self.run.replacing(&[], vec![born]);
        if outliers <= FEW_OUTLIERS * self.run.rows.weight {
            return self.judge(trial, Event::Birth);
        }
        trial.iterate(self.trial_goal(f64::NEG_INFINITY));
        let lasted =
            trial.bound.is_finite() && trial.posterior.clusters.len() > self.clusters().len();
        if lasted {
            self.run.adopt(trial, Event::Birth);
            self.settle();
        }
        lasted
    }

    /// Tries without the smallest cluster, whose rows may belong to several others.
    pub(super) fn remove(&mut self) -> bool {
        let smallest = self.by_size()[0];
        self.clusters().len() > 1
            && self.first_try(smallest, Event::Removal)
            && self.judge(self.run.replacing(&[smallest], Vec::new()), Event::Removal)
    }
}
