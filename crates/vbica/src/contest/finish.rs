//! Turning entries into models, and taking the winner on to all the rows.

use super::entry::{Body, Entry};
use super::field::{Field, Stream};
use crate::assignment::{Assignment, Lines};
use crate::data::Rows;
use crate::elliptical::Climb;
use crate::independent::kind::Independent;
use crate::independent::posterior::Posterior;
use crate::independent::search;
use crate::kind::Scoring;
use crate::square::Squares;
use crate::{Error, Event, Method, Model, Refinement};

/// With `new_classes`, a cluster that holds less than this weight of labelled rows has no class.
const UNLABELLED: f64 = 0.5;

/// The winner, at the end. Its bounds are in the data's units.
pub(crate) struct Finished {
    pub(crate) model: Model,
    pub(crate) trace: Vec<(f64, Option<Event>)>,
    pub(crate) converged: bool,
}

impl Finished {
    pub(super) fn bound(&self) -> f64 {
        self.trace[self.trace.len() - 1].0
    }
}

impl<'a> Field<'a> {
    fn of_posterior(&self, posterior: &Posterior) -> Model {
        let kind = Independent {
            posterior: posterior.clone(),
        };
        Model::new(
            self.plan.context.clone(),
            &kind,
            &posterior.assignment(&self.plan.context.prior),
        )
    }

    fn of_climb(&self, climb: &Climb, restart: usize) -> Model {
        let (search, _) = self
            .ellipses
            .as_ref()
            .expect("a climb comes from the search");
        let kind = search.described(climb, &mut self.random(Stream::Description, restart));
        let assignment = self.classed(
            &climb.assignment,
            &climb.assigned.weights(self.rows),
            self.rows,
        );
        Model::new(self.plan.context.clone(), &kind, &assignment)
    }

    fn of_squares(&self, squares: &Squares, rows: &Rows) -> Model {
        Model::new(
            self.plan.context.clone(),
            &squares.kind,
            &self.classed(&squares.assignment, &squares.weights, rows),
        )
    }

    /// The assignment, in which clusters without labelled rows have no class, if that is allowed.
    fn classed(&self, assignment: &Assignment, weights: &Lines, rows: &Rows) -> Assignment {
        let mut assignment = assignment.clone();
        let labelled = |line: &Vec<f64>| {
            (0..line.len())
                .filter(|&t| rows.label(t).is_some())
                .map(|t| line[t] / rows.list[t].weight)
                .sum::<f64>()
        };
        let labelled: Vec<f64> = weights.iter().map(labelled).collect();
        let before = assignment.classes.clone();
        for (c, class) in assignment
            .classes
            .iter_mut()
            .enumerate()
            .filter(|_| self.plan.options.new_classes)
        {
            let has_better = (0..before.len())
                .any(|other| before[other] == *class && labelled[other] > labelled[c]);
            *class = class.filter(|_| labelled[c] >= UNLABELLED || !has_better);
        }
        assignment
    }

    pub(super) fn model(&self, entry: &Entry) -> Model {
        match &entry.body {
            Body::Elliptical(climb) => self.of_climb(climb, entry.restart),
            Body::Independent(found) => self.of_posterior(&found.run.posterior),
            Body::Square(squares) => self.of_squares(squares, self.rows),
        }
    }

    /// The model that an entry's search began with.
    pub(super) fn first_model(&self, entry: &Entry) -> Option<Model> {
        match (&entry.body, &self.ellipses) {
            (Body::Independent(found), _) => Some(self.of_posterior(&found.first)),
            (_, Some((search, _))) if entry.clusters > search.root.count() => {
                Some(self.of_climb(&search.root, 0))
            }
            _ => None,
        }
    }

    /// Takes an entry to the final tolerance, on `all_rows` if the search had others.
    pub(super) fn finish(
        &self,
        entry: &Entry<'a>,
        all_rows: Option<&'a Rows<'a>>,
    ) -> Result<Finished, Error> {
        let (options, last_rows) = (&self.plan.options, all_rows.unwrap_or(self.rows));
        let (growth, changes) = (
            last_rows.weight / self.rows.weight,
            [self.rows.unit_change(), last_rows.unit_change()],
        );
        let searched = |steps: &[(f64, Option<Event>)]| {
            steps
                .iter()
                .map(|&(bound, event)| ((bound + changes[0]) * growth, event))
                .collect::<Vec<_>>()
        };
        let finished = |&(bound, event): &(f64, Option<Event>)| (bound + changes[1], event);
        match &entry.body {
            Body::Independent(found) => {
                let (mut run, mut converged, mut on_sample) =
                    (found.run.clone(), found.converged, 0);
                if options.method == Method::Default {
                    on_sample = search::finish(&mut run, all_rows);
                    converged = !run.stopped();
                }
                let mut trace = searched(&run.trace[..on_sample]);
                trace.extend(run.trace[on_sample..].iter().map(finished));
                trace.extend(trace.is_empty().then(|| finished(&(run.bound, None))));
                // The trace holds the bounds of the passes, which leave out some of the evidence.
                let rest = search::evidence(&run) - run.bound;
                trace.iter_mut().for_each(|step| step.0 += rest);
                Ok(Finished {
                    model: self.of_posterior(&run.posterior),
                    trace,
                    converged,
                })
            }
            Body::Elliptical(climb) => {
                let mut climb = climb.clone();
                climb.finish();
                let so_far = Finished {
                    model: self.of_climb(&climb, entry.restart),
                    trace: searched(&climb.trace),
                    converged: !climb.stopped(),
                };
                match all_rows {
                    Some(rows) => self.refined(so_far, rows),
                    None => Ok(so_far),
                }
            }
            Body::Square(squares)
                if all_rows.is_none() && squares.tolerance <= options.tolerance =>
            {
                let mut last = squares.clone();
                if options.parts.polish {
                    last.polish(
                        self.plan,
                        last_rows,
                        &mut self.random(Stream::Square, entry.restart),
                    );
                }
                Ok(Finished {
                    model: self.of_squares(&last, last_rows),
                    trace: searched(&last.trace),
                    converged: entry.converged,
                })
            }
            Body::Square(squares) => {
                let weights = match all_rows {
                    Some(rows) => Model::in_order(
                        self.plan.context.clone(),
                        std::sync::Arc::new(squares.kind.clone()),
                        squares.assignment.clone(),
                    )
                    .assign(rows, Scoring::Rough)
                    .weights(rows),
                    None => squares.weights.clone(),
                };
                let (start, random) = (
                    (weights, squares.assignment.clone()),
                    &mut self.random(Stream::Square, entry.restart),
                );
                let mut last = Squares::fit(
                    self.plan,
                    last_rows,
                    start,
                    Some(squares),
                    (options.tolerance, f64::NEG_INFINITY),
                    random,
                )
                .ok_or(Error::Breakdown)?;
                if options.parts.polish {
                    last.polish(self.plan, last_rows, random);
                }
                let mut trace = searched(&squares.trace);
                let from = trace.len();
                trace.extend(last.trace.iter().map(finished));
                trace[from].1 = Some(if all_rows.is_some() {
                    Event::AllRows
                } else {
                    Event::Unmixed
                });
                Ok(Finished {
                    model: self.of_squares(&last, last_rows),
                    trace,
                    converged: last.converged && entry.converged,
                })
            }
        }
    }

    /// Goes on from a model of the sample, on all the rows.
    fn refined(
        &self,
        Finished {
            model,
            mut trace,
            mut converged,
        }: Finished,
        rows: &Rows,
    ) -> Result<Finished, Error> {
        let (mut refinement, from) = (Refinement::new(model, &self.plan.options), trace.len());
        loop {
            let settled = refinement.step(&refinement.candidate().statistics_of(rows))?;
            let bound = refinement.bound().ok_or(Error::Breakdown)?;
            if trace.len() == from || bound > trace[trace.len() - 1].0 {
                trace.push((bound, (trace.len() == from).then_some(Event::AllRows)));
            }
            converged &= settled || trace.len() <= self.plan.options.max_iterations;
            if settled || !converged || self.plan.monitor.cancelled() {
                return Ok(Finished {
                    model: refinement.model(),
                    trace,
                    converged,
                });
            }
        }
    }
}
