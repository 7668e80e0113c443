//! One restart of the search for elliptical clusters: the best fit at each count, going up.

use std::collections::BTreeMap;

use math::Random;

use super::climb::Climb;
use super::cuts::{self, Cut};
use super::groups::Grouping;
use crate::Event;
use crate::assignment::{Lines, most_likely};
use crate::charge::Charge;
use crate::data::Moments;

/// Each start gets this many steps, and the best of them up to this many more.
const TRIAL_STEPS: usize = 4;
const SETTLING_STEPS: usize = 60;
/// While searching, a climb ends when a step gains less than this, in nats a cell.
pub(super) const SEARCH_TOLERANCE: f64 = 1e-4;
/// The ladder ends after this many counts that are no better.
const PATIENCE: usize = 2;
/// It ends after one, if that lies beyond an earlier restart's best of at least this many.
const FEW_CLUSTERS: usize = 4;
/// Each count is at least this many times the last, and one more.
const GROWTH: f64 = 1.25;
/// How many cuts are tried for one more cluster.
const CUTS: usize = 2;

/// The best fit with some number of clusters.
#[derive(Clone)]
pub(crate) struct Rung<'a> {
    pub(crate) climb: Climb<'a>,
    /// Its bound, less the charge for its clusters.
    pub(crate) score: f64,
}

struct Ladder<'a, 'b> {
    rungs: BTreeMap<usize, Rung<'a>>,
    charge: &'b Charge,
    /// The rows' weights, but 0 for those that would wreck a first guess.
    tame: &'b [f64],
    grouping: Option<Grouping>,
    restart: usize,
    /// The count of the best fit of earlier restarts, or 0.
    known: usize,
    /// The count at which it stops rising.
    most: usize,
    random: Random,
}

/// The rungs from `root` up, by rising count. With a `goal`, only as far as that count.
pub(super) fn search<'a>(
    root: &Climb<'a>,
    tame: &[f64],
    charge: &Charge,
    (restart, known): (usize, usize),
    goal: Option<usize>,
    mut random: Random,
) -> Vec<Rung<'a>> {
    let options = &root.plan.options;
    let grouping = (root.assignment.classes.is_empty() && options.max_clusters > 1).then(|| {
        Grouping::new(
            root.completed().view(),
            tame,
            root.rows,
            options.sequence,
            restart,
            goal,
            &mut random,
        )
    });
    let mut ladder = Ladder {
        rungs: BTreeMap::new(),
        charge,
        tame,
        grouping,
        restart,
        known,
        most: goal.unwrap_or(options.max_clusters),
        random,
    };
    ladder.offer(root.clone());
    // Earlier restarts have ruled out the counts well below their best.
    let known = known.min(ladder.most);
    let first = (3 * known / 4).min(known.saturating_sub(2));
    let start = (first > root.count() + 1)
        .then(|| ladder.regrouped(root, first))
        .flatten();
    let first = start.as_ref().map_or(root.count(), Climb::count);
    ladder.race(Vec::from_iter(start));
    ladder.ascend(first);
    if options.clusters.is_none() && goal.is_none() {
        ladder.scout();
        ladder.look_around();
    }
    ladder.rungs.into_values().collect()
}

impl<'a> Ladder<'a, '_> {
    fn best(&self) -> &Rung<'a> {
        self.rungs
            .values()
            .rev()
            .max_by(|a, b| a.score.total_cmp(&b.score))
            .expect("the root is a rung")
    }

    /// Keeps a fit if it is the best of its count. Returns whether it is the best of all.
    fn offer(&mut self, climb: Climb<'a>) -> bool {
        let score = climb.bound - self.charge.of(&climb.assigned.weights(climb.rows));
        let leads = self.rungs.values().all(|rung| rung.score < score);
        if self
            .rungs
            .get(&climb.count())
            .is_none_or(|rung| rung.score < score)
        {
            self.rungs.insert(climb.count(), Rung { climb, score });
        }
        leads
    }

    /// Gives each start a few steps, and finishes the best.
    fn race(&mut self, mut starts: Vec<Climb<'a>>) -> bool {
        starts
            .iter_mut()
            .for_each(|start| start.climb(TRIAL_STEPS, SEARCH_TOLERANCE));
        let Some(mut best) = starts
            .into_iter()
            .max_by(|a, b| a.bound.total_cmp(&b.bound))
        else {
            return false;
        };
        best.climb(SETTLING_STEPS, SEARCH_TOLERANCE);
        self.offer(best)
    }

    fn ascend(&mut self, mut count: usize) {
        let (options, mut misses) = (&self.best().climb.plan.options, 0);
        while count < self.most && (misses < PATIENCE || options.clusters.is_some()) {
            let from = self
                .rungs
                .range(..=count)
                .next_back()
                .expect("the root is a rung")
                .1
                .climb
                .clone();
            count = ((GROWTH * count as f64) as usize).clamp(count + 1, self.most);
            let mut starts = self.splits(&from, count - from.count());
            starts.extend(self.regrouped(&from, count));
            if starts.iter().all(|start| start.count() < count) && options.clusters.is_some() {
                starts = Vec::from_iter(doubled(&from, count));
            }
            misses = if self.race(starts) { 0 } else { misses + 1 };
            if misses > 0
                && options.clusters.is_none()
                && (FEW_CLUSTERS..count).contains(&self.known)
            {
                break;
            }
        }
    }

    /// Many clusters can look like one until most are found, so a far larger count gets a trial too.
    fn scout(&mut self) {
        let top = self
            .rungs
            .values()
            .next_back()
            .expect("the root is a rung")
            .climb
            .clone();
        let count = (3 * top.count()).min(top.plan.options.max_clusters);
        let Some(mut far) = (count > top.count() && self.restart == 0)
            .then(|| self.regrouped(&top, count))
            .flatten()
        else {
            return;
        };
        far.climb(TRIAL_STEPS, SEARCH_TOLERANCE);
        if far.bound > top.bound && self.offer(far) {
            self.ascend(count);
        }
    }

    /// Tries the counts beside the best, and the best again by way of the next, until none is better.
    fn look_around(&mut self) {
        for _ in 0..self.best().climb.plan.options.max_clusters {
            let best = self.best().climb.clone();
            let count = best.count();
            if count < best.plan.options.max_clusters && !self.rungs.contains_key(&(count + 1)) {
                let starts = self.splits(&best, 1);
                if self.race(starts) {
                    continue;
                }
            }
            let above = self
                .rungs
                .get(&(count + 1))
                .and_then(|rung| merged(&rung.climb));
            let before = self.best().score;
            self.race(Vec::from_iter(above));
            self.race(Vec::from_iter(merged(&best)));
            if self.best().score < before + 1.0 {
                break;
            }
        }
        // Where every further cluster has died, the next count still gets a bound.
        let best = &self.best().climb;
        let next = best.count() + 1;
        if next <= best.plan.options.max_clusters && !self.rungs.contains_key(&next) {
            let start = doubled(best, next);
            start.into_iter().for_each(|start| _ = self.offer(start));
        }
    }

    fn regrouped(&mut self, from: &Climb<'a>, count: usize) -> Option<Climb<'a>> {
        let groups = self.grouping.as_ref()?.groups(count, &mut self.random);
        from.regrouped(
            from.completed().view(),
            &groups,
            Vec::new(),
            Event::ClusterRestarted,
        )
    }

    /// Starts with `more` clusters than `from`, made by cuts or by a birth.
    fn splits(&self, from: &Climb<'a>, more: usize) -> Vec<Climb<'a>> {
        if !from.plan.options.parts.cluster_moves {
            return Vec::new();
        }
        let (complete, weights) = (from.completed(), from.assigned.weights(from.rows));
        let mut members = vec![Vec::new(); from.count()];
        for t in (0..self.tame.len()).filter(|&t| from.assigned.outlier[t] < 0.5) {
            members[most_likely(&weights, t)].push((t, from.rows.list[t].weight));
        }
        let of = |(c, members): (usize, &Vec<_>)| cuts::cuts(complete.view(), c, members);
        let mut cuts: Vec<Cut> = members
            .iter()
            .enumerate()
            .filter_map(of)
            .flatten()
            .collect();
        cuts.sort_by(|a, b| b.promise.total_cmp(&a.promise));
        let apply = |cuts: &[&Cut], event| {
            let (mut groups, mut classes) = (weights.clone(), from.assignment.classes.clone());
            for cut in cuts {
                let mut new = vec![0.0; self.tame.len()];
                for &t in &cut.rows {
                    groups.iter_mut().for_each(|group| group[t] = 0.0);
                    new[t] = from.rows.list[t].weight;
                }
                groups.push(new);
                classes.extend(classes.get(cut.cluster).copied());
            }
            from.regrouped(complete.view(), &groups, classes, event)
        };
        // Restarts begin at different places in the list, so that between them they try more of it.
        let tries = if more == 1 { CUTS } else { 1 };
        // The first is skipped only if a fresh grouping can stand in for it.
        let skipped = if more == 1 && cuts.len() > tries && self.grouping.is_some() {
            self.restart % 2 * tries
        } else {
            0
        };
        let mut starts = Vec::new();
        for first in (skipped..cuts.len()).take(tries) {
            let mut chosen: Vec<&Cut> = Vec::new();
            for cut in &cuts[first..] {
                if chosen.len() < more && chosen.iter().all(|other| other.cluster != cut.cluster) {
                    chosen.push(cut);
                }
            }
            starts.extend(apply(&chosen, Event::Split));
        }
        let centres: Vec<_> = from
            .ellipses
            .clusters
            .iter()
            .map(|cluster| &cluster.mean)
            .collect();
        if let Some(rows) =
            cuts::strangers(complete.view(), &from.assigned.ln_normalisers, &centres)
        {
            let cluster = most_likely(&from.assigned.probabilities, rows[0]);
            starts.extend(apply(
                &[&Cut {
                    cluster,
                    rows,
                    promise: 0.0,
                }],
                Event::Birth,
            ));
        }
        starts
    }
}

/// A start in which the two closest clusters of one class are joined.
fn merged<'a>(from: &Climb<'a>) -> Option<Climb<'a>> {
    let as_moments = |cluster: &super::ellipse::Ellipse| Moments {
        weight: cluster.mass(),
        mean: cluster.mean.clone(),
        covariance: cluster.covariance.clone(),
    };
    let (moments, mut classes): (Vec<Moments>, _) = (
        from.ellipses.clusters.iter().map(as_moments).collect(),
        from.assignment.classes.clone(),
    );
    let pairs = (0..moments.len()).flat_map(|j| (0..j).map(move |i| (i, j)));
    let loss = |(i, j): (usize, usize)| (moments[i].joining_loss(&moments[j]), i, j);
    let allowed = pairs.filter(|&(i, j)| {
        classes.get(i) == classes.get(j) && from.plan.options.parts.cluster_moves
    });
    let (_, i, j) = allowed.map(loss).min_by(|a, b| a.0.total_cmp(&b.0))?;
    let mut groups = from.assigned.weights(from.rows);
    let joined = groups.remove(j);
    groups[i]
        .iter_mut()
        .zip(joined)
        .for_each(|(own, weight)| *own += weight);
    if !classes.is_empty() {
        classes.remove(j);
    }
    from.regrouped(from.completed().view(), &groups, classes, Event::Merge)
}

/// A start with `count` clusters where the rows show no more groups: the largest is doubled.
fn doubled<'a>(from: &Climb<'a>, count: usize) -> Option<Climb<'a>> {
    let (mut groups, mut classes): (Lines, _) = (
        from.assigned.weights(from.rows),
        from.assignment.classes.clone(),
    );
    while groups.len() < count {
        let size = |c: &usize| groups[*c].iter().sum::<f64>();
        let largest = (0..groups.len()).max_by(|a, b| size(a).total_cmp(&size(b)))?;
        groups[largest].iter_mut().for_each(|weight| *weight *= 0.5);
        groups.push(groups[largest].clone());
        classes.extend(classes.get(largest).copied());
    }
    from.regrouped(
        from.completed().view(),
        &groups,
        classes,
        Event::SplitToCount,
    )
}
