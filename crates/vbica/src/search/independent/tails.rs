//! Choosing the noise's tails, by the bound.

use super::state::Search;
use super::thresholds::{FIRST_BACKGROUND, PRICE_OF_FREEDOM, VISIBLE_NOISE};
use crate::analyser::pass::Reach;
use crate::analyser::posterior::{Analyser, Posterior, Student};
use crate::engine::{Iterate, Run};
use crate::plan::Plan;
use crate::{Event, Method, NoiseModel, Tails};

/// Clusters with their own noise, and the tails that a search begins with. The default method
/// searches with a background, so that wild rows never shape a cluster.
pub(super) fn starting_posterior(clusters: Vec<Analyser>, plan: &Plan) -> Posterior {
    let options = &plan.options;
    let heavy = options.tails == Tails::Heavy;
    Posterior {
        clusters,
        noise_model: NoiseModel::PerCluster,
        is_part: false,
        student: (heavy && plan.context.scaling.dependences.is_empty()).then_some(Student::START),
        background: (heavy || (options.tails == Tails::Auto && options.method == Method::Default))
            .then_some(FIRST_BACKGROUND),
    }
}

impl Search<'_> {
    /// Tries Student-t noise in place of Gaussian noise, or the reverse. Keeps the better.
    pub(super) fn choose_tails(&mut self) {
        let Run {
            plan,
            rows,
            posterior,
            bound,
            ..
        } = &self.run;
        let sources = self
            .clusters()
            .iter()
            .map(|cluster| cluster.rows * cluster.sources.len() as f64)
            .sum::<f64>()
            / rows.weight;
        let visible = sources <= (1.0 - VISIBLE_NOISE) * rows.columns() as f64
            && plan.context.scaling.dependences.is_empty();
        if plan.options.tails != Tails::Auto
            || !(visible || posterior.student.is_some())
            || self.run.stopped()
        {
            return;
        }
        let (student, target) = match posterior.student {
            None => (
                Some(Student::START),
                Self::target(&self.run) + PRICE_OF_FREEDOM,
            ),
            Some(_) => (None, bound - PRICE_OF_FREEDOM),
        };
        let posterior = Posterior {
            student,
            ..posterior.clone()
        };
        let tried = self
            .run
            .tried
            .iter()
            .map(|tried| tried.only(Event::SplitByJ))
            .collect();
        let mut trial = Run {
            tried,
            ..self.run.afresh(posterior)
        };
        trial.iterate(self.trial_goal(target));
        if trial.bound >= target {
            self.run.adopt(trial, Event::Tails);
            self.settle();
        }
    }
}

/// Removes the background if the bound is no lower without it.
pub(super) fn drop_background(run: &mut Run) {
    if run.plan.options.tails == Tails::Auto && run.posterior.background.is_some() && !run.stopped()
    {
        let without = Posterior {
            background: None,
            ..run.posterior.clone()
        };
        if run.step_to(without, Reach::Near, run.bound) {
            run.trace.pop();
            run.trace.push((run.bound, Some(Event::Tails)));
        }
    }
}
