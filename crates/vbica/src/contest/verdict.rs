//! The contest's result: the winner, the restarts, the runners-up, and what decided between them.

use rayon::prelude::*;

use super::entry::{Entry, leader};
use super::field::Field;
use super::finish::Finished;
use crate::data::Rows;
use crate::{Alternative, Error, Event, Model, Note, Restart, Shape, Step};

/// A choice is close if another count scores within this many nats: odds of about 20,000 to 1,
/// were the model exactly right.
const CLOSE: f64 = 10.0;
/// The bound prefers another count if that is this many nats higher.
const CLEARLY: f64 = 3.0;

pub(crate) struct Verdict {
    pub(crate) model: Model,
    pub(crate) first_model: Model,
    /// The best model of each other restart.
    pub(crate) others: Vec<Model>,
    pub(crate) converged: bool,
    pub(crate) trace: Vec<Step>,
    pub(crate) restarts: Vec<Restart>,
    pub(crate) alternatives: Vec<Alternative>,
    pub(crate) notes: Vec<Note>,
}

impl Verdict {
    /// Finishes the leader, on `all_rows` if the search had others.
    pub(crate) fn of<'a>(field: &Field<'a>, all_rows: Option<&'a Rows<'a>>) -> Result<Self, Error> {
        let winner = leader(field.entries.iter()).ok_or(Error::Breakdown)?;
        let of_restart = |restart: usize| {
            leader(
                field
                    .entries
                    .iter()
                    .filter(move |entry| entry.restart == restart),
            )
        };
        // One square cluster has no start to vary, so the other restarts did not try it.
        let is_fixed = winner.shape() == Shape::Square && winner.clusters == 1;
        let others: Vec<&Entry> = (0..field.plan.options.restarts)
            .filter(|&restart| restart != winner.restart && !is_fixed)
            .filter_map(of_restart)
            .collect();
        let (finished, (first_model, models)) = rayon::join(
            || {
                field.or_decomposed(
                    field.finish(winner, all_rows)?,
                    all_rows.unwrap_or(field.rows),
                )
            },
            || {
                (
                    field.first_model(winner),
                    others
                        .par_iter()
                        .map(|entry| field.model(entry))
                        .collect::<Vec<_>>(),
                )
            },
        );
        if field.plan.monitor.cancelled() {
            return Err(Error::Cancelled);
        }
        let Finished {
            model,
            trace,
            converged,
        } = finished?;
        let bound = Some(trace[trace.len() - 1].0)
            .filter(|bound| bound.is_finite())
            .ok_or(Error::Breakdown)?;
        let shift = bound - winner.bound;

        let restart = |entry: &Entry, model: &Model| Restart {
            evidence_bound: entry.bound + shift,
            sources: model
                .clusters()
                .iter()
                .map(|cluster| cluster.sources.len())
                .collect(),
            converged: entry.converged,
            bimodal: entry.bimodal,
            chosen: false,
        };
        let mut restarts: Vec<Restart> = others
            .iter()
            .zip(&models)
            .map(|(entry, model)| restart(entry, model))
            .collect();
        let place = others.partition_point(|entry| entry.restart < winner.restart);
        restarts.insert(
            place,
            Restart {
                evidence_bound: bound,
                converged,
                chosen: true,
                ..restart(winner, &model)
            },
        );

        let rivals = by_count(field, winner, model.clusters().len());
        let best_bound = |count: usize| {
            let same = field.entries.iter().filter(|entry| entry.clusters == count);
            same.map(|entry| entry.bound)
                .fold(f64::NEG_INFINITY, f64::max)
        };
        let alternative = |entry: &Entry| Alternative {
            clusters: entry.clusters,
            evidence_bound: best_bound(entry.clusters) + shift,
            score: entry.score + shift,
            chosen: false,
        };
        let mut alternatives: Vec<Alternative> =
            rivals.iter().map(|entry| alternative(entry)).collect();
        alternatives.push(Alternative {
            clusters: model.clusters().len(),
            evidence_bound: bound,
            chosen: true,
            ..alternative(winner)
        });
        alternatives.sort_by_key(|alternative| alternative.clusters);

        let splits = trace
            .iter()
            .filter(|step| step.1 == Some(Event::SplitByJ))
            .count();
        let notes = [
            overruled(field, winner),
            close(&rivals, winner),
            (splits > 0).then_some(Note::SplitByJ(splits)),
        ];
        Ok(Self {
            first_model: first_model.unwrap_or_else(|| model.clone()),
            model,
            others: models,
            converged,
            trace: trace
                .into_iter()
                .enumerate()
                .map(|(iteration, (bound, event))| Step {
                    iteration,
                    bound,
                    event,
                })
                .collect(),
            restarts,
            alternatives,
            notes: notes.into_iter().flatten().collect(),
        })
    }
}

/// The entry with the best score at each count but the winner's, which `finished` with that many.
fn by_count<'e, 'a>(field: &'e Field<'a>, winner: &Entry, finished: usize) -> Vec<&'e Entry<'a>> {
    let is_rival = |entry: &&Entry| {
        entry.score.is_finite() && ![winner.clusters, finished].contains(&entry.clusters)
    };
    let mut rivals: Vec<&Entry> = field.entries.iter().filter(is_rival).collect();
    rivals.sort_by(|a, b| {
        a.clusters
            .cmp(&b.clusters)
            .then(b.score.total_cmp(&a.score))
    });
    rivals.dedup_by_key(|entry| entry.clusters);
    rivals
}

/// The bound's own answer, if J or the charge chose another.
fn overruled(field: &Field, winner: &Entry) -> Option<Note> {
    let best = |by_j: bool, lead: &dyn Fn(&Entry) -> f64| {
        let others = field
            .entries
            .iter()
            .filter(|entry| entry.clusters != winner.clusters);
        let ahead = others.filter(|entry| lead(entry) > CLEARLY);
        let own = ahead.max_by(|a, b| lead(a).total_cmp(&lead(b)))?;
        Some(Note::Overruled {
            by_j,
            clusters: own.clusters,
            nats: lead(own),
        })
    };
    best(true, &|entry| entry.score - winner.score)
        .or_else(|| best(false, &|entry| entry.bound - winner.bound))
}

fn close(rivals: &[&Entry], winner: &Entry) -> Option<Note> {
    let behind = rivals
        .iter()
        .filter(|entry| (0.0..CLOSE).contains(&(winner.score - entry.score)));
    let next = behind.max_by(|a, b| a.score.total_cmp(&b.score))?;
    Some(Note::CloseChoice {
        clusters: next.clusters,
        nats: winner.score - next.score,
    })
}
