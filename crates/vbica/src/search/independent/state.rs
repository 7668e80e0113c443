//! One restart of the default method, and how it judges a move.

use math::{Gamma, Random};
use ndarray::Array2;

use super::bimodal::bimodal_count;
use super::thresholds::{
    CLUSTERS_PER_MOVE, CONFIRMING_STEPS, FEW_OUTLIERS, LEAST_GAIN, SEARCH_TOLERANCE,
    SETTLING_STEPS, STEPS_OF_DOUBT, TRIAL_STEPS,
};
use crate::analyser::Group;
use crate::analyser::pass::Tables;
use crate::analyser::posterior::{Analyser, Posterior};
use crate::data::{Cell, Row};
use crate::engine::{Goal, Iterate, Run};
use crate::engine::{Proposed, Tried};
use crate::gating::{Lines, Parameters, most_likely};
use crate::{Event, NoiseModel};

/// Where one restart ended.
pub(crate) struct Found<'a> {
    pub(crate) run: Run<'a>,
    /// The posterior after the first iteration.
    pub(crate) first: Posterior,
    pub(crate) converged: bool,
}

#[derive(Clone)]
pub(super) struct Search<'a> {
    pub(super) run: Run<'a>,
    pub(super) random: Random,
    /// The standardised rows. Gaps hold their expected values, which serve only to propose moves.
    pub(super) filled: Array2<f64>,
    /// Moves kept since the whole model last settled.
    pub(super) unsettled: usize,
}

impl<'a> Search<'a> {
    pub(super) fn new(run: Run<'a>, random: Random) -> Self {
        let mut search = Self {
            filled: run.rows.standardised(),
            run,
            random,
            unsettled: 0,
        };
        search.fill();
        search
    }

    pub(super) fn clusters(&self) -> &[Analyser] {
        &self.run.posterior.clusters
    }

    /// Whether a move is untried on a cluster. From now on it counts as tried.
    pub(super) fn first_try(&mut self, cluster: usize, event: Event) -> bool {
        let tried = &mut self.run.tried[cluster];
        let first = !tried.has(event);
        *tried = tried.with(event);
        first && !self.run.stopped()
    }

    /// In nats a cell. Wide tables converge more slowly, and their moves gain more.
    fn tolerance(run: &Run) -> f64 {
        SEARCH_TOLERANCE / (run.rows.columns() as f64).sqrt()
    }

    pub(super) fn goal(&self, steps: usize, target: f64) -> Goal {
        Goal {
            tolerance: Self::tolerance(&self.run),
            steps,
            target,
        }
    }

    pub(super) fn trial_goal_of(run: &Run) -> Goal {
        Goal::new(Self::tolerance(run), TRIAL_STEPS)
    }

    pub(super) fn trial_goal(&self, target: f64) -> Goal {
        self.goal(TRIAL_STEPS, target)
    }

    /// The bound that a move on `run` must reach.
    pub(super) fn target(run: &Run) -> f64 {
        run.bound + LEAST_GAIN + STEPS_OF_DOUBT * Self::tolerance(run) * run.cells()
    }

    /// Settles the model if a move has been kept since it last was.
    pub(super) fn catch_up(&mut self) {
        if self.unsettled > 0 {
            self.settle();
        }
    }

    pub(super) fn settle(&mut self) {
        self.unsettled = 0;
        self.run
            .iterate(self.goal(SETTLING_STEPS, f64::NEG_INFINITY));
        self.fill();
    }

    pub(super) fn fill(&mut self) {
        let Run {
            plan,
            rows,
            posterior,
            ..
        } = &self.run;
        if !rows.has_missing {
            return;
        }
        let tables = Tables::new(posterior, plan.context, Parameters::AtMeans, true);
        let shares: Lines = (0..posterior.clusters.len())
            .map(|c| self.run.pass.shares(rows, c))
            .collect();
        for (c, cluster) in posterior.clusters.iter().enumerate() {
            let is_own = |&t: &usize| {
                usize::from(rows.list[t].observed) < rows.columns() && most_likely(&shares, t) == c
            };
            let own: Vec<usize> = (0..rows.list.len()).filter(is_own).collect();
            let sources = tables.sources(&rows.select(own.iter().map(|&t| (t, 1.0))), c);
            for (&t, sources) in own.iter().zip(sources.rows()) {
                for n in (0..rows.columns()).filter(|&n| rows.read(&rows.list[t], n) != Cell::Exact)
                {
                    self.filled[(t, n)] = cluster.mixing.fitted(n, sources);
                }
            }
        }
    }

    /// Each row's weight in these clusters together.
    fn weights_in(&self, clusters: &[usize]) -> Vec<f64> {
        let mut total = vec![0.0; self.run.rows.list.len()];
        for &c in clusters {
            total
                .iter_mut()
                .zip(self.run.weights_in(c))
                .for_each(|(total, weight)| *total += weight);
        }
        total
    }

    pub(super) fn group(&self, clusters: &[usize]) -> Group {
        Group::new(self.filled.view(), &self.weights_in(clusters))
    }

    /// The noise that a new cluster must have, if clusters share it.
    pub(super) fn shared_noise(&self) -> Option<Vec<Gamma>> {
        (self.run.posterior.noise_model != NoiseModel::PerCluster)
            .then(|| self.clusters()[0].noise.clone())
    }

    pub(super) fn cluster_for(&mut self, group: &Group) -> Proposed {
        let cluster = group.cluster(
            self.run.plan,
            self.shared_noise().as_deref(),
            &mut self.random,
        );
        (cluster, Tried::default())
    }

    /// Each row's weight in some clusters and the background; 0 where that is negligible.
    pub(super) fn weights_with_background(&self, clusters: &[usize]) -> Vec<f64> {
        let others: Vec<usize> = (0..self.clusters().len())
            .filter(|c| !clusters.contains(c))
            .collect();
        let left = |(taken, row): (f64, &Row)| {
            Some(row.weight - taken)
                .filter(|&left| left > 1e-4 * row.weight)
                .unwrap_or(0.0)
        };
        self.weights_in(&others)
            .into_iter()
            .zip(&self.run.rows.list)
            .map(left)
            .collect()
    }

    /// Fits `new` clusters to the rows of those that are `gone`. Returns them, and what they gain
    /// there over the old ones. With `hopeful`, a trial that is losing is given up.
    fn fit_apart(
        &self,
        gone: &[usize],
        new: Vec<Proposed>,
        hopeful: bool,
    ) -> Option<(Vec<Proposed>, f64)> {
        let rows = self.run.rows.select(
            self.weights_with_background(gone)
                .into_iter()
                .enumerate()
                .filter(|row| row.1 > 0.0),
        );
        if rows.list.is_empty() {
            return None;
        }
        let apart = |candidates: Vec<Proposed>| {
            let (clusters, tried) = candidates.into_iter().unzip();
            let posterior = Posterior {
                clusters,
                is_part: true,
                ..self.run.posterior
            };
            Run {
                tried,
                ..Run::new(self.run.plan, &rows, posterior)
            }
        };
        let mut old = apart(gone.iter().map(|&c| self.run.candidate(c)).collect());
        old.iterate(self.goal(2, f64::NEG_INFINITY));
        let (mut trial, target) = (apart(new), Self::target(&old));
        trial.iterate(self.trial_goal(if hopeful { target } else { f64::NEG_INFINITY }));
        let gain = trial.bound - target;
        let fitted = trial.posterior.clusters.into_iter().zip(trial.tried);
        gain.is_finite().then(|| (fitted.collect(), gain))
    }

    /// Whether a trial gains by leaving rows to the background.
    pub(super) fn abandons_rows(&self, trial: &Run) -> bool {
        let outliers = |run: &Run| run.pass.sums.background / run.rows.weight;
        outliers(trial) > FEW_OUTLIERS.max(outliers(&self.run) + 0.1 * FEW_OUTLIERS)
    }

    /// Keeps a changed model if, after some steps, its bound is higher and J does not veto it.
    pub(super) fn judge(&mut self, mut trial: Run<'a>, event: Event) -> bool {
        let target = Self::target(&self.run);
        if trial.bound < target || matches!(event, Event::Merge | Event::Removal) {
            trial.iterate(self.goal(CONFIRMING_STEPS, target));
        }
        let fewer = trial.posterior.clusters.len() < self.clusters().len();
        let vetoed = fewer
            && self.run.plan.options.parts.veto
            && bimodal_count(&trial.posterior, trial.plan)
                > bimodal_count(&self.run.posterior, trial.plan);
        let kept = trial.bound >= target && !vetoed && !self.abandons_rows(&trial);
        if kept {
            self.run.adopt(trial, event);
            self.unsettled += 1;
            if self.unsettled * CLUSTERS_PER_MOVE >= self.clusters().len() {
                self.settle();
            }
        }
        kept
    }

    /// Replaces clusters by new ones, if that raises the bound.
    pub(super) fn try_replacing(
        &mut self,
        gone: &[usize],
        new: Vec<Proposed>,
        event: Event,
    ) -> bool {
        if gone.len() == self.clusters().len() {
            let mut trial = self.run.replacing(gone, new);
            trial.iterate(self.trial_goal(Self::target(&self.run)));
            return trial.bound >= Self::target(&self.run) && self.judge(trial, event);
        }
        let count = new.len();
        match self.fit_apart(gone, new, true) {
            Some((new, gain)) if new.len() == count && gain > 0.0 => {
                self.judge(self.run.replacing(gone, new), event)
            }
            _ => false,
        }
    }

    /// The run with a cluster replaced by two, whatever the bound says, unless one of them dies.
    pub(super) fn forcing_split(&self, cluster: usize, halves: Vec<Proposed>) -> Option<Run<'a>> {
        let (halves, _) = self.fit_apart(&[cluster], halves, false)?;
        let mut trial = self.run.replacing(&[cluster], halves);
        trial.iterate(self.goal(CONFIRMING_STEPS, f64::NEG_INFINITY));
        (trial.bound.is_finite() && trial.posterior.clusters.len() > self.clusters().len())
            .then_some(trial)
    }
}
