//! Which kinds of cluster are tried, and in what order.
//!
//! Elliptical clusters come first, since they are cheap and give the others their groups. After
//! one restart of each kind, only the kinds within reach of the leader get the other restarts.

use std::collections::BTreeMap;

use math::Random;
use ndarray::Array2;
use rayon::prelude::*;

use super::entry::{Body, Entry, leader};
use crate::assignment::Lines;
use crate::charge::Charge;
use crate::data::Rows;
use crate::elliptical::{Climb, Search};
use crate::independent::search::{self, Found, Lead};
use crate::limits::USUAL_WIDTH;
use crate::plan::Plan;
use crate::square::Squares;
use crate::{Error, Event, Method, NoiseModel, Shape, Tails};

/// A kind gets all its restarts if its first is within this many nats a row of the leader.
const REACH: f64 = 0.1;
/// Moves may lift independent clusters above their first climb: by this many nats, for the spare
/// sources that they drop, and by this many a row.
const GAIN_OF_MOVES: (f64, f64) = (120.0, 0.05);
/// Another restart seldom lifts the same elliptical clusters by more than this many nats.
const RESTART_GAIN: f64 = 5.0;
/// While searching, square clusters have converged when a round gains this many nats a cell.
const SQUARE_TOLERANCE: f64 = 1e-4;

/// The uses of a seed's random streams. Stream 0 draws the sample.
#[derive(Clone, Copy)]
pub(super) enum Stream {
    Independent,
    Elliptical,
    Square,
    Shared,
    Description,
}

pub(crate) struct Field<'a> {
    pub(super) plan: &'a Plan<'a>,
    pub(super) rows: &'a Rows<'a>,
    pub(super) seed: u64,
    /// The search for elliptical clusters, and the rows as its first fit fills them.
    pub(super) ellipses: Option<(Search<'a>, Array2<f64>)>,
    charge: Charge,
    pub(super) entries: Vec<Entry<'a>>,
}

impl<'a> Field<'a> {
    pub(super) fn empty(plan: &'a Plan<'a>, rows: &'a Rows<'a>, seed: u64) -> Self {
        Self {
            plan,
            rows,
            seed,
            ellipses: None,
            charge: Charge::default(),
            entries: Vec::new(),
        }
    }

    /// Runs the contest on the search's rows.
    pub(crate) fn run(plan: &'a Plan<'a>, rows: &'a Rows<'a>, seed: u64) -> Result<Self, Error> {
        let mut field = Self::empty(plan, rows, seed);
        let mut shapes = vec![Shape::Independent];
        if field.offers(Shape::Elliptical) || field.offers(Shape::Square) {
            field.prepare();
            shapes = field.first_round();
            plan.monitor.advance(1);
        }
        let first = usize::from(field.ellipses.is_some());
        let one = |restart: usize| {
            let entries = if plan.monitor.cancelled() {
                Vec::new()
            } else {
                field.restart(restart, &shapes)
            };
            plan.monitor.advance(1);
            entries
        };
        let others: Vec<Entry> = (first..plan.options.restarts)
            .into_par_iter()
            .with_max_len(1)
            .flat_map_iter(one)
            .collect();
        field.entries.extend(others);
        field.look_around();
        if plan.monitor.cancelled() {
            return Err(Error::Cancelled);
        } else if field.entries.is_empty() && plan.options.shape == Shape::Square {
            return Err(Error::setting(
                "shape",
                "is `square`, which needs a source for every column and about 20 complete rows a column in each cluster; leave it out",
            ));
        }
        Ok(field)
    }

    pub(super) fn random(&self, stream: Stream, restart: usize) -> Random {
        math::random(self.seed, ((stream as u64) << 32) + 1 + restart as u64)
    }

    /// Whether the options and the table's size allow a kind. A setting that only independent
    /// clusters have asks for those.
    pub(super) fn offers(&self, shape: Shape) -> bool {
        let (options, rank) = (&self.plan.options, self.rows.scaling.rank());
        let needs_full = options.sequence || self.rows.data.labels.is_some();
        let free = options.method == Method::Default
            && options.noise == NoiseModel::Auto
            && options.tails != Tails::Heavy;
        let small = rank <= USUAL_WIDTH && rank < 2 * self.rows.list.len();
        match shape {
            Shape::Square if options.max_sources < rank => false,
            _ if options.shape != Shape::Auto => shape == options.shape,
            Shape::Elliptical => needs_full || (free && small && options.sources.is_none()),
            Shape::Square => (needs_full || free) && small && !self.rows.scaling.is_coarse(),
            _ => !needs_full,
        }
    }

    fn prepare(&mut self) {
        let options = &self.plan.options;
        self.ellipses =
            Search::new(self.plan, self.rows, self.random(Stream::Shared, 0)).map(|search| {
                let filled = search.filled(&search.root);
                (search, filled)
            });
        if let Some((_, filled)) = self
            .ellipses
            .as_ref()
            .filter(|_| options.clusters.is_none())
        {
            self.charge = Charge::new(
                self.rows,
                filled.view(),
                if self.rows.data.labels.is_some() {
                    0.0
                } else {
                    options.charge
                },
                options.sequence,
            );
        }
    }

    /// The first restart of every kind. Returns the kinds that are worth the others.
    fn first_round(&mut self) -> Vec<Shape> {
        let ladder = self.ladder(0, None);
        let Some(best) = leader(ladder.iter()) else {
            return Vec::from_iter(
                self.offers(Shape::Independent)
                    .then_some(Shape::Independent),
            );
        };
        // Sources can follow a skewed group that took several ellipses, so the count of groups
        // with gaps between them is tried too.
        let weights = |rung: &Entry| match &rung.body {
            Body::Elliptical(climb) => climb.assigned.weights(self.rows),
            _ => unreachable!("a ladder is elliptical"),
        };
        let islands = self.charge.islands(&weights(best));
        let place = |count| {
            ladder
                .iter()
                .rposition(|rung| rung.clusters <= count)
                .unwrap_or(0)
        };
        let mut places = vec![place(islands), place(best.clusters)];
        places.dedup();
        let mut groupings: Vec<Lines> = places.iter().map(|&at| weights(&ladder[at])).collect();
        groupings.retain(|_| self.plan.options.initial_clusters.is_none());
        let mut entries = self.squares(&ladder, &places);
        entries.extend(
            ladder
                .into_iter()
                .filter(|_| self.offers(Shape::Elliptical)),
        );
        // Noise is all that independent clusters have and square ones lack.
        let rival = leader(entries.iter()).map(|leader| (leader.shape(), leader.score));
        if self.offers(Shape::Independent) && rival.is_none_or(|rival| rival.0 != Shape::Square) {
            // Only a first climb from the ladder's groups foretells where the moves will end.
            let rival = rival.filter(|_| !groupings.is_empty());
            let least = rival.map_or(f64::NEG_INFINITY, |rival| {
                rival.1 - GAIN_OF_MOVES.0 - GAIN_OF_MOVES.1 * self.rows.weight
            });
            entries.extend(self.independent(0, &groupings, least));
        }
        let least = leader(entries.iter()).map_or(f64::NEG_INFINITY, |leader| {
            leader.score - REACH * self.rows.weight
        });
        let in_reach = |shape: &Shape| {
            entries
                .iter()
                .any(|entry| entry.shape() == *shape && entry.score >= least)
        };
        // One square cluster has no start to vary.
        let squares = entries
            .iter()
            .filter(|entry| entry.shape() == Shape::Square);
        let is_fixed = leader(squares).is_some_and(|best| best.clusters == 1);
        let shapes = [Shape::Elliptical, Shape::Square, Shape::Independent]
            .into_iter()
            .filter(|&shape| !(is_fixed && shape == Shape::Square))
            .filter(in_reach)
            .collect();
        self.entries = entries;
        shapes
    }

    fn restart(&self, restart: usize, shapes: &[Shape]) -> Vec<Entry<'a>> {
        let mut entries = Vec::new();
        if shapes.contains(&Shape::Elliptical) || shapes.contains(&Shape::Square) {
            let is_square = |entry: &&Entry| entry.shape() == Shape::Square;
            let count =
                leader(self.entries.iter().filter(is_square)).map_or(1, |best| best.clusters);
            // Square clusters alone need only the groups for their own count.
            let goal = (!shapes.contains(&Shape::Elliptical)).then_some(count);
            let ladder = self.ladder(restart, goal);
            if shapes.contains(&Shape::Square) {
                let at = ladder.iter().rposition(|rung| rung.clusters <= count);
                entries.extend(
                    at.and_then(|at| self.square(&ladder[at], f64::NEG_INFINITY))
                        .and_then(|found| found.1),
                );
            }
            entries.extend(
                ladder
                    .into_iter()
                    .filter(|_| self.offers(Shape::Elliptical)),
            );
        }
        if shapes.contains(&Shape::Independent) {
            entries.extend(self.independent(restart, &[], f64::NEG_INFINITY));
        }
        entries
    }

    /// If independent clusters lead, tries them with a cluster fewer and one more.
    fn look_around(&mut self) {
        let options = &self.plan.options;
        let Some(Entry {
            body: Body::Independent(found),
            restart,
            ..
        }) = leader(self.entries.iter())
        else {
            return;
        };
        if options.clusters.is_none()
            && options.method == Method::Default
            && options.parts.cluster_moves
            && found.converged
        {
            let neighbours = search::neighbours(found, self.random(Stream::Shared, 1));
            let entries: Vec<Entry> = neighbours
                .into_iter()
                .map(|found| self.enter(found, *restart))
                .collect();
            self.entries.extend(entries);
        }
    }

    /// How many clusters the leader of the first round has; 0 during that round.
    fn known(&self) -> usize {
        leader(self.entries.iter()).map_or(0, |leader| leader.clusters)
    }

    fn ladder(&self, restart: usize, goal: Option<usize>) -> Vec<Entry<'a>> {
        let Some((search, _)) = &self.ellipses else {
            return Vec::new();
        };
        let rungs = search.ladder(
            &self.charge,
            (restart, self.known()),
            goal,
            self.random(Stream::Elliptical, restart),
        );
        let wanted = rungs.into_iter().filter(|rung| {
            self.plan
                .options
                .clusters
                .is_none_or(|count| count == rung.climb.count())
        });
        let enter = |(climb, score): (Climb<'a>, f64)| Entry {
            restart,
            clusters: climb.count(),
            bound: climb.bound,
            score,
            converged: !climb.stopped(),
            bimodal: false,
            body: Body::Elliptical(climb),
        };
        wanted.map(|rung| enter((rung.climb, rung.score))).collect()
    }

    /// Square clusters from a ladder's groups: at some places, at its root, and then beside the
    /// best so far. They need fewer clusters than elliptical ones do, never more.
    fn squares(&self, ladder: &[Entry<'a>], places: &[usize]) -> Vec<Entry<'a>> {
        let (mut entries, mut scores) = (Vec::new(), BTreeMap::new());
        let top = places[places.len() - 1];
        let rival = Some(ladder[top].score).filter(|_| self.offers(Shape::Elliptical));
        let mut next = [places, &[0]].concat();
        while let Some(at) = next.pop().filter(|_| self.offers(Shape::Square)) {
            if at <= top && !scores.contains_key(&at) {
                let stands = leader(entries.iter()).map(|best| best.score);
                let target = rival
                    .into_iter()
                    .chain(stands)
                    .fold(f64::NEG_INFINITY, f64::max);
                let found = self.square(&ladder[at], target);
                scores.insert(
                    at,
                    found.as_ref().map_or(f64::NEG_INFINITY, |found| found.0),
                );
                entries.extend(found.and_then(|found| found.1));
            }
            let best = scores.iter().max_by(|a, b| a.1.total_cmp(b.1));
            if let Some((&best, _)) = best.filter(|best| next.is_empty() && best.1.is_finite()) {
                next = vec![best.saturating_sub(1), best + 1];
                next.retain(|at| *at <= top && !scores.contains_key(at));
            }
        }
        entries
    }

    /// Square clusters from a rung's groups: their score, and their entry unless they show noise.
    fn square(&self, rung: &Entry<'a>, target: f64) -> Option<(f64, Option<Entry<'a>>)> {
        let Body::Elliptical(climb) = &rung.body else {
            unreachable!("a ladder is elliptical")
        };
        let weights = Some(climb.assigned.weights(self.rows))
            .filter(|weights| Squares::suit(self.rows, weights))?;
        let target = target + self.charge.of(&weights);
        let (start, random) = (
            (weights, climb.assignment.clone()),
            &mut self.random(Stream::Square, rung.restart),
        );
        let mut squares = Squares::fit(
            self.plan,
            self.rows,
            start,
            None,
            (SQUARE_TOLERANCE, target),
            random,
        )?;
        let score = squares.bound - self.charge.of_squares(&squares.weights);
        if self.plan.options.shape != Shape::Square && squares.shows_noise(self.plan) {
            return Some((score, None));
        }
        squares.trace[0].1 = Some(Event::Unmixed);
        squares.trace.splice(..0, climb.trace.iter().copied());
        // The surcharge is against further clusters. It must not hand the same ones to a worse shape.
        let plain = squares.bound - self.charge.of(&squares.weights);
        let entry = Entry {
            restart: rung.restart,
            clusters: rung.clusters,
            bound: squares.bound,
            score: score.max(plain.min(rung.score + RESTART_GAIN)),
            converged: squares.converged && rung.converged,
            bimodal: self.plan.options.parts.veto && squares.is_bimodal(self.plan),
            body: Body::Square(squares),
        };
        Some((score, Some(entry)))
    }

    fn independent(&self, restart: usize, groupings: &[Lines], least: f64) -> Option<Entry<'a>> {
        let known = self.known();
        let lead = self.ellipses.as_ref().map(|(_, filled)| Lead {
            filled,
            groupings,
            known,
            least,
        });
        let random = self.random(Stream::Independent, restart);
        Some(self.enter(
            search::search(self.plan, self.rows, restart, lead, random)?,
            restart,
        ))
    }

    fn enter(&self, found: Found<'a>, restart: usize) -> Entry<'a> {
        let (run, clusters) = (&found.run, found.run.posterior.clusters.len());
        let weights: Lines = (0..clusters).map(|c| run.weights_in(c)).collect();
        let bound = search::evidence(run);
        let score = bound - self.charge.of(&weights);
        Entry {
            restart,
            clusters,
            bound,
            score,
            converged: found.converged,
            bimodal: found.bimodal,
            body: Body::Independent(found),
        }
    }
}
