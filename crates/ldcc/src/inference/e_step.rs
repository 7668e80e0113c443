//! The posterior of one task, by coordinate ascent (Eqs. 24, 27, 31 and 34).
//!
//! Each SIMD lane holds one class, so a round costs the same for any K and L and needs no sums
//! across lanes but that of Eq. 34. The item densities are exponentiated once, beforehand.

use math::dirichlet;
use math::simd::{Isa, Kernel, LANES, Level, Pack};

use super::classes::{Classes, expected_ln};
use super::posterior::{Posterior, Prior};
use super::scores::Scores;
use crate::bound::Bound;
use crate::tasks::Task;

/// The E-step stops once no entry of γ or λ, both of which are counts, moves by this much.
/// Algorithm 1 watches λ alone, which settles long before the bound does.
const SETTLED: f64 = 1e-3;
const MOST_ROUNDS: usize = 200;
/// Rounds of Eqs. 31 and 34 with which a cold start shares the classes among the task themes.
const OPENING_ROUNDS: usize = 2;

/// γ and λ of an earlier E-step, from which another can go on.
#[derive(Clone, Debug)]
pub(super) struct Start {
    pub(super) gamma: Vec<f64>,
    pub(super) lambda: Vec<f64>,
}

/// One thread's memory, reused from task to task.
#[derive(Default)]
pub(super) struct Workspace {
    groups: Vec<Classes>,
    /// ln φ̃ (Eq. 15).
    ln_phi: Vec<f64>,
    /// Scratch for λ and its sum.
    packs: Vec<Pack>,
    posterior: Posterior,
}

/// One task's E-step.
pub(super) struct EStep<'a> {
    pub(super) prior: &'a Prior,
    pub(super) scores: &'a Scores<'a>,
    pub(super) task: &'a Task,
    pub(super) start: Option<&'a Start>,
}

impl Workspace {
    pub(super) fn infer(&mut self, level: Level, step: EStep) -> &Posterior {
        level.run(Run {
            workspace: self,
            step,
        });
        &self.posterior
    }

    /// Eq. 15, with λ across the lanes.
    #[inline(always)]
    fn expect_ln_phi<S: Isa>(&mut self, isa: S) {
        let lambda = &self.posterior.lambda;
        let themes = lambda.len();
        self.packs.clear();
        self.packs
            .resize(themes / LANES + 1, Pack::from(lambda.iter().sum::<f64>()));
        for (l, &value) in lambda.iter().enumerate() {
            self.packs[l / LANES].0[l % LANES] = value;
        }
        for pack in &mut self.packs {
            *pack = isa.load(*pack).digamma().pack();
        }
        let of_total = self.packs[themes / LANES].0[LANES - 1];
        self.ln_phi.clear();
        for l in 0..themes {
            self.ln_phi
                .push(self.packs[l / LANES].0[l % LANES] - of_total);
        }
    }

    /// Eq. 34. Returns the largest change.
    #[inline(always)]
    fn update_lambda(&mut self, groups: usize, delta: f64) -> f64 {
        let mut change = 0.0_f64;
        for (l, lambda) in self.posterior.lambda.iter_mut().enumerate() {
            let mut updated = delta;
            for group in &self.groups[..groups] {
                updated += group.weight_of(l);
            }
            change = change.max((updated - *lambda).abs());
            *lambda = updated;
        }
        change
    }

    /// Eqs. 31 and 27 hold each other in place, so the start decides a class's theme. It goes by
    /// the probability of the class's items with θ integrated out.
    #[inline(always)]
    fn start_cold<S: Isa>(&mut self, isa: S, groups: usize, prior: &Prior) {
        self.posterior.lambda.clear();
        self.posterior
            .lambda
            .resize(prior.ln_betas.len(), prior.delta);
        for group in &mut self.groups[..groups] {
            group.score_themes_collapsed(isa, prior);
        }
        for _ in 0..OPENING_ROUNDS {
            self.expect_ln_phi(isa);
            for group in &mut self.groups[..groups] {
                group.update_eta(isa, &self.ln_phi);
            }
            self.update_lambda(groups, prior.delta);
        }
        for group in &mut self.groups[..groups] {
            group.update_gamma(isa, prior);
        }
    }

    /// Eqs. 16 and 20.
    fn close_bound(&mut self, prior: &Prior) {
        let Posterior { lambda, bound, .. } = &mut self.posterior;
        bound.ln_p_phi =
            (prior.delta - 1.0) * self.ln_phi.iter().sum::<f64>() - prior.ln_beta_delta;
        let linear: f64 = lambda
            .iter()
            .zip(&self.ln_phi)
            .map(|(lambda, ln)| (lambda - 1.0) * ln)
            .sum();
        bound.ln_q_phi = linear - dirichlet::ln_beta(lambda);
    }
}

struct Run<'a, 'b> {
    workspace: &'a mut Workspace,
    step: EStep<'b>,
}

impl Kernel for Run<'_, '_> {
    type Output = ();

    #[inline(always)]
    fn run<S: Isa>(self, isa: S) {
        let Self {
            workspace: work,
            step:
                EStep {
                    prior,
                    scores,
                    task,
                    start,
                },
        } = self;
        let groups = task.labels.len().div_ceil(LANES);
        if work.groups.len() < groups {
            work.groups.resize_with(groups, Classes::default);
        }
        for (index, group) in work.groups[..groups].iter_mut().enumerate() {
            group.load(task, index * LANES, scores, prior);
        }
        match start {
            None => work.start_cold(isa, groups, prior),
            Some(start) => {
                work.posterior.lambda.clone_from(&start.lambda);
                work.groups[..groups]
                    .iter_mut()
                    .for_each(|group| group.set_gamma(&start.gamma));
            }
        }

        for _ in 0..MOST_ROUNDS {
            work.expect_ln_phi(isa);
            let mut change = 0.0_f64;
            for group in &mut work.groups[..groups] {
                expected_ln(isa, &group.gamma, &mut group.ln_theta);
                group.score_themes(isa, prior);
                group.update_eta(isa, &work.ln_phi);
                group.update_counts(isa);
                change = change.max(group.update_gamma(isa, prior));
            }
            if change.max(work.update_lambda(groups, prior.delta)) < SETTLED {
                break;
            }
        }

        work.expect_ln_phi(isa);
        let posterior = &mut work.posterior;
        posterior.bound = Bound {
            items: task.items.len(),
            ..Bound::default()
        };
        posterior
            .responsibilities
            .resize(task.items.len() * prior.image_themes, 0.0);
        posterior.gamma.clear();
        posterior.eta.clear();
        posterior.ln_shares.clear();
        posterior.ln_shares.resize(prior.alpha.len(), 0.0);
        for group in &mut work.groups[..groups] {
            expected_ln(isa, &group.gamma, &mut group.ln_theta);
            group.finish_items(isa, task, scores, posterior);
            group.finish_classes(isa, prior, &work.ln_phi, posterior);
        }
        work.close_bound(prior);
    }
}
