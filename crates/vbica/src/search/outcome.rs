//! What a search ends with: the finished winner, the restarts, and the runners-up.

use std::sync::Arc;

use rayon::prelude::*;

use super::candidate::{Candidate, Problem, leader};
use super::family::family_of;
use super::job::Job;
use super::recording;
use super::restarts::{Searched, Winner, failure};
use crate::blocks::Scoring;
use crate::data::Rows;
use crate::engine::Mixture;
use crate::gating::Lines;
use crate::model::portraits;
use crate::plan::Stream;
use crate::selection::Rerun;
use crate::{Alternative, Error, Event, Fit, Method, Model, Note, Restart, Step};

/// The evidence prefers another count if that is this many nats higher: odds of 20 to 1.
const CLEARLY: f64 = 3.0;
/// With `new_classes`, a component that holds less than this weight of labelled rows has no class.
const UNLABELLED: f64 = 0.5;

/// A fit before it is judged, and what the other restarts made of the sample.
pub(crate) struct Found {
    pub(crate) fit: Fit,
    pub(crate) reruns: Vec<Rerun>,
}

impl Job<'_> {
    /// The model of a mixture whose components have these weights in the problem's rows.
    fn model(
        &self,
        problem: &Problem,
        mixture: &Mixture,
        weights: &Lines,
        clusters: Vec<usize>,
        restart: usize,
    ) -> Model {
        let (plan, mut mixture) = (problem.plan, mixture.clone());
        if plan.options.new_classes {
            free_unlabelled(&mut mixture.assignment.classes, weights, problem.rows());
        }
        let random = &mut plan.random(Stream::Description, restart);
        let described = portraits(
            plan,
            &mixture,
            &clusters,
            weights,
            problem.filled.view(),
            random,
        );
        Model::new(mixture, clusters, self.columns.clone(), &described)
    }

    /// A fit with no restarts or runners-up, from a candidate that is finished on rows of this weight.
    pub(super) fn alone(
        &self,
        problem: &Problem,
        finished: &Candidate,
        weights: &Lines,
        total: f64,
    ) -> Result<Fit, Error> {
        let clusters = problem.clusters(&finished.mixture, weights);
        let mut fit = Fit::from(self.model(problem, &finished.mixture, weights, clusters, 0));
        let step = |(iteration, &(bound, event)): (usize, &(f64, _))| Step {
            iteration,
            bound: bound * total,
            event,
        };
        fit.trace = finished.trace.iter().enumerate().map(step).collect();
        (fit.iterations, fit.converged) = (fit.trace.len() - 1, finished.converged);
        fit.evidence_bound = Some(fit.trace[fit.iterations].bound)
            .filter(|bound| bound.is_finite())
            .ok_or(Error::Breakdown)?;
        let (evidence_bound, converged, sources) =
            (fit.evidence_bound, fit.converged, fit.model.source_counts());
        let score =
            (evidence_bound - problem.score.charge(problem.rows(), weights, false)).max(f64::MIN);
        fit.alternatives = vec![Alternative {
            clusters: sources.len(),
            evidence_bound,
            score,
            chosen: true,
        }];
        fit.restarts = vec![Restart {
            evidence_bound,
            sources,
            converged,
            bimodal: finished.bimodal,
            chosen: true,
        }];
        let splits = fit
            .trace
            .iter()
            .filter(|step| step.event == Some(Event::SplitByJ))
            .count();
        fit.notes
            .extend((splits > 0).then_some(Note::SplitByJ(splits)));
        Ok(fit)
    }

    /// Finishes the leader, on `all` the rows if the search had others.
    pub(super) fn conclude(
        &self,
        problem: &Problem,
        searched: Searched,
        all: Option<&Problem>,
    ) -> Result<Found, Error> {
        let Searched {
            candidates,
            winners,
        } = searched;
        let best = leader(&candidates).ok_or_else(|| failure(problem))?;
        let rerun = |winner: &Winner| {
            let (
                own,
                Candidate {
                    mixture,
                    weights,
                    restart,
                    ..
                },
            ) = (problem.select(&winner.rows), &winner.candidate);
            let model = self.model(&own, mixture, weights, winner.clusters.clone(), *restart);
            Ok(Rerun {
                found: model.explain(self.sample.data(), Scoring::Rough)?,
                sources: model.source_counts(),
            })
        };
        let (fit, reruns) = rayon::join(
            || self.finished(problem, best, all),
            || {
                winners
                    .par_iter()
                    .filter(|_| winners.len() > 1)
                    .map(rerun)
                    .collect::<Result<Vec<_>, Error>>()
            },
        );
        let (mut fit, mut reruns) = (fit?, reruns?);
        // The others stand as far from the winner as they did in the search.
        let (shift, chosen) = (fit.evidence_bound - best.evidence, fit.restarts[0].clone());
        let restart =
            |(winner, rerun): (&Winner, &Rerun)| match winner.candidate.restart == best.restart {
                true => chosen.clone(),
                false => Restart {
                    evidence_bound: winner.evidence + shift,
                    sources: rerun.sources.clone(),
                    converged: winner.candidate.converged,
                    bimodal: winner.candidate.bimodal,
                    chosen: false,
                },
            };
        if !reruns.is_empty() {
            fit.restarts = winners.iter().zip(&reruns).map(restart).collect();
            // Resamples judge the fit. In the paper's method, the restarts that were not chosen do.
            let is_paper = problem.plan.options.method == Method::Paper;
            reruns.remove(
                fit.restarts
                    .iter()
                    .position(|own| own.chosen && is_paper)
                    .unwrap_or(0),
            );
        }
        fit.alternatives[0].score = best.score + shift;
        let own_counts = [best.count(), fit.model.clusters().len()];
        let mut rivals: Vec<&Candidate> = candidates
            .iter()
            .filter(|own| own.score.is_finite() && !own_counts.contains(&own.count()))
            .collect();
        fit.notes.extend(overruled(&rivals, best));
        rivals.sort_by_key(|own| own.count());
        for same in rivals.chunk_by(|a, b| a.count() == b.count()) {
            let most = |of: fn(&&Candidate) -> f64| {
                same.iter().map(of).fold(f64::NEG_INFINITY, f64::max) + shift
            };
            let (evidence_bound, score) = (most(|own| own.evidence), most(|own| own.score));
            fit.alternatives.push(Alternative {
                clusters: same[0].count(),
                evidence_bound,
                score,
                chosen: false,
            });
        }
        fit.alternatives.sort_by_key(|own| own.clusters);
        Ok(Found { fit, reruns })
    }

    fn finished(
        &self,
        problem: &Problem,
        best: &Candidate,
        all: Option<&Problem>,
    ) -> Result<Fit, Error> {
        let (last, options) = (all.unwrap_or(problem), &problem.plan.options);
        let mut finished = best.clone();
        if all.is_some() || (best.converged && options.method == Method::Default) {
            let event = if all.is_some() {
                Event::AllRows
            } else {
                Event::Resumed
            };
            finished = family_of(best)
                .finish(last, best, event)
                .ok_or_else(|| failure(problem))?;
        }
        let weights_of = |mixture: &Mixture| {
            Arc::new(
                mixture
                    .assign(&problem.table, Scoring::Rough)
                    .weights(problem.rows()),
            )
        };
        let weights = if all.is_some() {
            weights_of(&finished.mixture)
        } else {
            finished.weights.clone()
        };
        let mut fit = self.alone(problem, &finished, &weights, last.rows().weight)?;
        // A sample can be too small to show what a source for every column gains.
        let has_many = matches!(fit.model.clusters(), [only] if 2 * only.sources.len() > last.rows().scaling.rank());
        let unmixed = (has_many && options.max_clusters > 1)
            .then(|| recording::decomposition(last))
            .flatten();
        if let Some(mut own) = unmixed.filter(|own| own.evidence > finished.evidence) {
            own.trace.splice(..0, finished.trace);
            fit = self.alone(problem, &own, &weights_of(&own.mixture), last.rows().weight)?;
        }
        if all.is_some() {
            fit.model = fit.model.centred_on(&last.table);
        }
        if let Some(first) = &best.first {
            fit.first_model = self.model(
                problem,
                first,
                &weights_of(first),
                (0..first.count()).collect(),
                0,
            );
        }
        if problem.plan.monitor.cancelled() {
            Err(Error::Cancelled)
        } else {
            Ok(fit)
        }
    }
}

/// Takes the class from each component without labelled rows, unless it is its class's best.
fn free_unlabelled(classes: &mut [Option<usize>], weights: &Lines, rows: &Rows) {
    let labelled = |line: &Vec<f64>| {
        (0..line.len())
            .filter(|&t| rows.label(t).is_some())
            .map(|t| line[t] / rows.list[t].weight)
            .sum::<f64>()
    };
    let (labelled, before) = (
        Vec::from_iter(weights.iter().map(labelled)),
        classes.to_vec(),
    );
    for (c, class) in classes.iter_mut().enumerate() {
        let has_better =
            (0..before.len()).any(|other| before[other] == *class && labelled[other] > labelled[c]);
        *class = class.filter(|_| labelled[c] >= UNLABELLED || !has_better);
    }
}

/// The evidence's own answer, if J or the charge chose another.
fn overruled(rivals: &[&Candidate], winner: &Candidate) -> Option<Note> {
    let best = |by_j: bool, lead: &dyn Fn(&Candidate) -> f64| {
        let ahead = rivals.iter().filter(|own| lead(own) > CLEARLY);
        let own = ahead.max_by(|a, b| lead(a).total_cmp(&lead(b)))?;
        Some(Note::Overruled {
            by_j,
            clusters: own.count(),
            nats: lead(own),
        })
    };
    best(true, &|own| own.score - winner.score)
        .or_else(|| best(false, &|own| own.evidence - winner.evidence))
}
