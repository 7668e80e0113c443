//! The search over counts: the best [`Estimate`] with each number of components.

use std::collections::BTreeMap;

use math::Random;

use super::candidate::{Candidate, Problem};
use super::family::Lead;
use super::moves;
use super::settle::{LEAST_GAIN, TOLERANCE, least_gain, settle};
use crate::Event;
use crate::engine::{Estimate, Goal, Iterate};
use crate::init::Grouping;

/// Each start gets this many steps, and the best of them is settled.
const TRIAL_STEPS: usize = 3;
/// The way up ends after this many counts that are no better.
const PATIENCE: usize = 2;
/// Each count on the way up is at least this many times the last, and one more.
const GROWTH: f64 = 1.25;
/// How many cuts are tried beside the best count: in a restart, and in the last improvement.
const TRIES: usize = 2;
const LAST_TRIES: usize = 4;
/// The last improvement starts from further fits until a step of each would cost this many cells in
/// all. So a small table gets them all, and a large one only the best.
const MOST_WORK: f64 = 100_000.0;
/// The far count that is tried is at most this. Beyond it, the way up has long steps anyway.
const MOST_SCOUTED: usize = 24;

/// A fit with its score.
#[derive(Clone)]
struct Scored<'a> {
    fit: Estimate<'a>,
    score: f64,
}

pub(super) struct Counts<'a> {
    problem: &'a Problem<'a>,
    best: BTreeMap<usize, Scored<'a>>,
    random: Random,
    /// The most components that it looks around at.
    most: usize,
}

impl<'a> Counts<'a> {
    pub(super) fn new(problem: &'a Problem<'a>, random: Random) -> Self {
        Self {
            problem,
            best: BTreeMap::new(),
            random,
            most: problem.plan.options.max_clusters,
        }
    }

    pub(super) fn into_fits(self) -> impl Iterator<Item = Estimate<'a>> {
        self.best.into_values().map(|own| own.fit)
    }

    /// One restart. The first goes up from `root`. The others begin near the count that is `known`
    /// from the first, but with groups and warps of their own.
    pub(super) fn search(
        &mut self,
        mut root: Estimate<'a>,
        Lead {
            restart,
            known,
            for_groups,
            ..
        }: Lead,
    ) {
        let options = &self.problem.plan.options;
        root.iterate(Goal::new(TOLERANCE, TRIAL_STEPS));
        let settled = settle(root.clone(), f64::NEG_INFINITY);
        self.offer(settled.clone());
        if options.max_clusters <= root.count() {
            return;
        }
        // The warps that suit one component may hide groups, so the first step up is also tried
        // without them, and so is every other restart.
        let from = if restart.is_multiple_of(2) {
            settled
        } else {
            root.clone()
        };
        let spare = if options.parts.cluster_moves {
            (restart % 3) * known.div_ceil(8)
        } else {
            0
        };
        let count = options
            .clusters
            .unwrap_or((known + spare).clamp(2, options.max_clusters));
        let grouping = from.assignment.classes.is_empty().then(|| {
            let rows = self.problem.rows();
            Grouping::new(
                from.coordinates().view(),
                &rows.tame_weights(),
                rows,
                options.sequence,
                restart,
                &mut self.random,
            )
        });
        if restart == 0 || grouping.is_none() {
            let mut unwarped = moves::splits(&root, 1, 1);
            unwarped.extend(self.regrouped(&root, grouping.as_ref(), 2));
            self.ascend(from, grouping.as_ref(), unwarped);
            self.scout(grouping.as_ref());
        } else {
            // Ellipses go on gaining from cuts of skewed groups, which no other family needs.
            if for_groups {
                self.most = self.most.min(count + 1);
            }
            let start = self.regrouped(&from, grouping.as_ref(), count);
            self.race(start.or_else(|| moves::halved(&from, count)));
        }
        match options.clusters {
            None => self.look_around(TRIES, false),
            Some(count) => self.reach(count),
        }
    }

    /// Looks around the best of some fits, more closely than a restart does.
    pub(super) fn improve(&mut self, pool: &[&Candidate]) {
        let mut pool = pool.to_vec();
        pool.sort_by(|a, b| b.score.total_cmp(&a.score));
        pool.dedup_by(|later, earlier| {
            later.count() == earlier.count() && earlier.score - later.score < LEAST_GAIN
        });
        let mut work = 0.0;
        for candidate in pool {
            let mut own = Self::new(self.problem, math::random(0, 0));
            if own
                .race(self.problem.resumed(candidate, Event::Resumed))
                .is_none()
            {
                continue;
            }
            match self.problem.plan.options.clusters {
                None => own.look_around(LAST_TRIES, true),
                Some(count) => own.reach(count),
            }
            own.into_fits().for_each(|fit| _ = self.offer(fit));
            work += self.work(candidate.count());
            if work > MOST_WORK {
                break;
            }
        }
    }

    /// About what a step with this many components costs, in cells.
    fn work(&self, count: usize) -> f64 {
        let table = &self.problem.table;
        (table.len() * count) as f64 * (8.0 + table.cells() / table.rows().weight)
    }

    fn leader(&self) -> &Scored<'a> {
        (self
            .best
            .values()
            .rev()
            .max_by(|a, b| a.score.total_cmp(&b.score)))
        .expect("a first fit")
    }

    fn scored(&self, fit: Estimate<'a>) -> Scored<'a> {
        // An exact count is of components that have rows, whatever the evidence says of that.
        let empty = self
            .problem
            .plan
            .options
            .clusters
            .map_or(0, |_| fit.count() - fit.occupied());
        let score = fit.elbo
            - self
                .problem
                .score
                .charge(self.problem.rows(), &fit.weights, false);
        Scored {
            score: score - empty as f64 * fit.elbo.abs().max(fit.cells()),
            fit,
        }
    }

    /// Keeps a fit if it is the best of its count. Returns whether it is the best of all.
    fn offer(&mut self, fit: Estimate<'a>) -> bool {
        let new = self.scored(fit);
        let leads = self
            .best
            .values()
            .all(|other| other.score + least_gain(&new.fit) < new.score);
        if self
            .best
            .get(&new.fit.count())
            .is_none_or(|other| other.score < new.score)
        {
            self.best.insert(new.fit.count(), new);
        }
        leads
    }

    /// Gives each start a few steps and settles the best. Returns that, and whether it is the best of all.
    fn race(
        &mut self,
        starts: impl IntoIterator<Item = Estimate<'a>>,
    ) -> Option<(Estimate<'a>, bool)> {
        let is_exact = self.problem.plan.options.clusters.is_some();
        let tried = starts.into_iter().map(|mut start| {
            start.iterate(Goal::new(TOLERANCE, TRIAL_STEPS));
            (if is_exact { start.occupied() } else { 0 }, start)
        });
        let (_, best) = tried.max_by(|a, b| a.0.cmp(&b.0).then(a.1.elbo.total_cmp(&b.1.elbo)))?;
        let Scored { fit, score } = self.scored(best);
        let rivals = self
            .best
            .values()
            .filter(|own| !is_exact || own.fit.count() == fit.count());
        let lead = rivals
            .map(|own| own.score - score)
            .fold(f64::NEG_INFINITY, f64::max);
        let target = if lead.is_finite() {
            fit.elbo + lead
        } else {
            f64::NEG_INFINITY
        };
        let best = settle(fit, target);
        Some((best.clone(), self.offer(best)))
    }

    fn regrouped(
        &mut self,
        from: &Estimate<'a>,
        grouping: Option<&Grouping>,
        count: usize,
    ) -> Option<Estimate<'a>> {
        let groups = grouping?.groups(count, &mut self.random);
        from.regrouped(&groups, Vec::new(), Event::ClusterRestarted)
    }

    /// Goes up through the counts, by cuts of the last fit and by fresh groups. `starts` join the first step.
    fn ascend(
        &mut self,
        mut from: Estimate<'a>,
        grouping: Option<&Grouping>,
        mut starts: Vec<Estimate<'a>>,
    ) {
        let (options, mut count, mut misses) = (&self.problem.plan.options, from.count(), 0);
        while count < options.max_clusters
            && (misses < PATIENCE || options.clusters.is_some())
            && !from.stopped()
        {
            count = ((GROWTH * count as f64) as usize).clamp(count + 1, options.max_clusters);
            let more = count - from.count();
            starts.extend(moves::splits(&from, more, if more == 1 { 2 } else { 1 }));
            starts.extend(moves::birth(&from));
            starts.extend(self.regrouped(&from, grouping, count));
            let (next, leads) = self.race(starts.drain(..)).unwrap_or((from, false));
            (from, misses) = (next, if leads { 0 } else { misses + 1 });
        }
    }

    /// Many clusters can look like one until most are found, so a far larger count gets a trial too.
    fn scout(&mut self, grouping: Option<&Grouping>) {
        let top = self
            .best
            .values()
            .next_back()
            .expect("a first fit")
            .fit
            .clone();
        let count = (3 * top.count())
            .min(self.problem.plan.options.max_clusters)
            .min(MOST_SCOUTED);
        let far =
            (count > top.count() && !top.stopped()).then(|| self.regrouped(&top, grouping, count));
        if let Some(mut far) = far.flatten() {
            far.iterate(Goal::new(TOLERANCE, TRIAL_STEPS));
            if far.elbo > top.elbo && self.offer(far.clone()) {
                self.ascend(far, grouping, Vec::new());
            }
        }
    }

    fn up(&mut self, from: &Estimate<'a>, tries: usize) -> Option<(Estimate<'a>, bool)> {
        let starts = (!from.stopped()).then(|| moves::splits(from, 1, tries))?;
        self.race(starts.into_iter().chain(moves::birth(from)))
    }

    fn down(&mut self, from: &Estimate<'a>, tries: usize) -> Option<(Estimate<'a>, bool)> {
        let starts = (!from.stopped()).then(|| moves::merges(from, tries.div_ceil(2)))?;
        self.race(
            starts
                .into_iter()
                .chain(moves::removal(from).filter(|_| from.count() > 2)),
        )
    }

    /// Tries the counts beside the best until none is better. With `swaps`, it also tries the best
    /// count again by way of each.
    fn look_around(&mut self, tries: usize, swaps: bool) {
        let (most, mut upwards) = (self.most, false);
        let leads = |found: &Option<(Estimate, bool)>| found.as_ref().is_some_and(|found| found.1);
        'again: for _ in 0..most {
            let (best, mut beside) = (self.leader().fit.clone(), Vec::new());
            for up in [upwards, !upwards] {
                let found = if up {
                    (best.count() < most)
                        .then(|| self.up(&best, tries))
                        .flatten()
                } else {
                    self.down(&best, tries)
                };
                if leads(&found) {
                    upwards = up;
                    continue 'again;
                }
                beside.extend(found.map(|found| (up, found.0)));
            }
            for (up, other) in beside.iter().filter(|_| swaps) {
                if leads(&if *up {
                    self.down(other, tries)
                } else {
                    self.up(other, tries)
                }) {
                    continue 'again;
                }
            }
            break;
        }
        // Where every further component has died, the next count still gets a score.
        let best = &self.leader().fit;
        let is_due = swaps
            && best.count() < most
            && !self.best.contains_key(&(best.count() + 1))
            && !best.stopped();
        is_due
            .then(|| moves::halved(best, best.count() + 1))
            .flatten()
            .map(|start| self.offer(start));
    }

    /// Makes sure of a fit with exactly `count` components, and tries it again by way of one fewer.
    fn reach(&mut self, count: usize) {
        let top = self
            .best
            .values()
            .next_back()
            .expect("a first fit")
            .fit
            .clone();
        if top.count() < count || top.occupied() < count {
            let root = self.best.values().next().expect("a first fit").fit.clone();
            self.race(
                [&top, &root]
                    .into_iter()
                    .filter(|from| from.count() < count)
                    .filter_map(|from| moves::halved(from, count)),
            );
        }
        while let Some(best) = self.best.get(&count).cloned() {
            let fewer = self.down(&best.fit, 2);
            fewer.and_then(|fewer| self.up(&fewer.0, 3));
            if self.best[&count].score < best.score + least_gain(&best.fit) {
                break;
            }
        }
    }
}
