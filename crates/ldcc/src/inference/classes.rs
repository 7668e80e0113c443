//! The updates and bound terms of up to eight classes of a task, one in each SIMD lane.

use std::ops::Range;

use math::LN_2PI;
use math::simd::{Isa, LANES, Lanes, Pack};

use super::posterior::{Posterior, Prior};
use super::scores::{LN_NEGLIGIBLE, Scores};
use crate::tasks::Task;

/// Eight classes. Lanes past the task's last class, and items past a class's last, have no weight.
#[derive(Default)]
pub(super) struct Classes {
    /// Which classes of the task.
    span: Range<usize>,
    /// 1 in the lanes that hold a class.
    is_class: Pack,
    /// For each position in a class, 1 in the lanes that have an item there.
    is_item: Vec<Pack>,
    /// Positions × image themes.
    densities: Vec<Pack>,
    pub(super) gamma: Vec<Pack>,
    /// ln θ̃ (Eq. 9).
    pub(super) ln_theta: Vec<Pack>,
    /// θ̃.
    theta: Vec<Pack>,
    /// Σₙ r, for each image theme.
    counts: Vec<Pack>,
    /// For each position, 1 / Σₖ θ̃ₖ pₖ: what normalises r.
    normalisers: Vec<Pack>,
    /// ⟨ln Dir(θ | αₗ)⟩, the bracket of Eq. 13.
    theme_scores: Vec<Pack>,
    eta: Vec<Pack>,
}

impl Classes {
    /// Takes the classes from `first` on.
    pub(super) fn load(&mut self, task: &Task, first: usize, scores: &Scores, prior: &Prior) {
        let (image_themes, task_themes) = (prior.image_themes, prior.ln_betas.len());
        self.span = first..task.labels.len().min(first + LANES);
        let longest = self
            .span
            .clone()
            .map(|class| task.span(class).len())
            .max()
            .unwrap_or(0);
        let reset = |packs: &mut Vec<Pack>, length, value: f64| {
            packs.clear();
            packs.resize(length, Pack::from(value));
        };
        reset(&mut self.is_item, longest, 0.0);
        reset(&mut self.normalisers, longest, 0.0);
        reset(&mut self.densities, longest * image_themes, 1.0);
        reset(&mut self.gamma, image_themes, 1.0);
        for packs in [&mut self.ln_theta, &mut self.theta, &mut self.counts] {
            reset(packs, image_themes, 0.0);
        }
        reset(&mut self.theme_scores, task_themes, 0.0);
        reset(&mut self.eta, task_themes, 0.0);
        self.is_class = Pack::ZERO;
        for (lane, class) in (0..LANES).zip(self.span.clone()) {
            self.is_class.0[lane] = 1.0;
            let positions = self
                .densities
                .chunks_exact_mut(image_themes)
                .zip(&mut self.is_item);
            for ((packs, is_item), &row) in positions.zip(&task.items[task.span(class)]) {
                is_item.0[lane] = 1.0;
                for (pack, &density) in packs.iter_mut().zip(scores.of(row).densities) {
                    pack.0[lane] = density;
                }
            }
        }
    }

    /// Takes γ from that of the whole task.
    pub(super) fn set_gamma(&mut self, gamma: &[f64]) {
        let rows = gamma.chunks_exact(self.gamma.len()).skip(self.span.start);
        for (lane, row) in (0..LANES).zip(rows) {
            self.gamma
                .iter_mut()
                .zip(row)
                .for_each(|(pack, &value)| pack.0[lane] = value);
        }
    }

    /// Σ η of one task theme over these classes.
    #[inline(always)]
    pub(super) fn weight_of(&self, theme: usize) -> f64 {
        let mut weights = self.eta[theme];
        for lane in 0..LANES {
            weights.0[lane] *= self.is_class.0[lane];
        }
        weights.sum()
    }

    /// Eq. 24, summed over each class's items: r ∝ θ̃ · p(x).
    #[inline(always)]
    pub(super) fn update_counts<S: Isa>(&mut self, isa: S) {
        let themes = self.theta.len();
        for (theta, ln_theta) in self.theta.iter_mut().zip(&self.ln_theta) {
            *theta = isa.load(*ln_theta).max(LN_NEGLIGIBLE).exp().pack();
        }
        self.counts.fill(Pack::ZERO);
        let positions = self.densities.chunks_exact(themes).zip(&self.is_item);
        for ((densities, is_item), normaliser) in positions.zip(&mut self.normalisers) {
            let mut total = isa.all(0.0);
            for (density, theta) in densities.iter().zip(&self.theta) {
                total = isa.load(*density).mul_add(*theta, total);
            }
            *normaliser = (isa.load(*is_item) / total).pack();
        }
        for (densities, normaliser) in self.densities.chunks_exact(themes).zip(&self.normalisers) {
            for (density, count) in densities.iter().zip(&mut self.counts) {
                isa.load(*density).add_times_to(*normaliser, count);
            }
        }
        for (count, theta) in self.counts.iter_mut().zip(&self.theta) {
            *count = (isa.load(*count) * *theta).pack();
        }
    }

    /// Eq. 27, as Σ r + Σ η α. Returns the largest change.
    #[inline(always)]
    pub(super) fn update_gamma<S: Isa>(&mut self, isa: S, prior: &Prior) -> f64 {
        let mut change = isa.all(0.0);
        for (k, gamma) in self.gamma.iter_mut().enumerate() {
            let mut updated = isa.load(self.counts[k]);
            for (l, eta) in self.eta.iter().enumerate() {
                updated = isa
                    .load(*eta)
                    .mul_add(prior.alpha[l * prior.image_themes + k], updated);
            }
            change = change.max((updated - *gamma).abs());
            *gamma = updated.pack();
        }
        (change * self.is_class)
            .pack()
            .0
            .into_iter()
            .fold(0.0, f64::max)
    }

    /// The bracket of Eq. 13, for each task theme.
    #[inline(always)]
    pub(super) fn score_themes<S: Isa>(&mut self, isa: S, prior: &Prior) {
        for (l, alpha) in prior.alpha.chunks_exact(prior.image_themes).enumerate() {
            let mut score = isa.all(-prior.ln_betas[l]);
            for (ln_theta, alpha) in self.ln_theta.iter().zip(alpha) {
                score = isa.load(*ln_theta).mul_add(alpha - 1.0, score);
            }
            self.theme_scores[l] = score.pack();
        }
    }

    /// ln B(αₗ + Σ r) − ln B(αₗ), with r taken under equal θ.
    #[inline(always)]
    pub(super) fn score_themes_collapsed<S: Isa>(&mut self, isa: S, prior: &Prior) {
        self.update_counts(isa);
        for (l, alpha) in prior.alpha.chunks_exact(prior.image_themes).enumerate() {
            for ((gamma, count), &alpha) in self.gamma.iter_mut().zip(&self.counts).zip(alpha) {
                *gamma = (isa.load(*count) + alpha).pack();
            }
            self.theme_scores[l] = (ln_beta(isa, &self.gamma) - prior.ln_betas[l]).pack();
        }
    }

    /// Eq. 31.
    #[inline(always)]
    pub(super) fn update_eta<S: Isa>(&mut self, isa: S, ln_phi: &[f64]) {
        let mut largest = isa.all(f64::NEG_INFINITY);
        for ((eta, score), &ln_phi) in self.eta.iter_mut().zip(&self.theme_scores).zip(ln_phi) {
            *eta = (isa.load(*score) + ln_phi).pack();
            largest = largest.max(*eta);
        }
        let mut total = isa.all(0.0);
        for eta in &mut self.eta {
            *eta = (isa.load(*eta) - largest).exp().pack();
            total = total + *eta;
        }
        let scale = total.recip();
        for eta in &mut self.eta {
            *eta = (scale * *eta).pack();
        }
    }

    /// Writes r (Eq. 24) and adds Eqs. 7, 8 and 17 to the bound.
    #[inline(always)]
    pub(super) fn finish_items<S: Isa>(
        &mut self,
        isa: S,
        task: &Task,
        scores: &Scores,
        out: &mut Posterior,
    ) {
        self.update_counts(isa);
        let themes = self.theta.len();
        let (mut ln_largest, mut ln_relative) = (0.0, 0.0);
        for (lane, class) in (0..LANES).zip(self.span.clone()) {
            for (item, normaliser) in task.span(class).zip(&self.normalisers) {
                let score = scores.of(task.items[item]);
                let responsibilities = &mut out.responsibilities[item * themes..][..themes];
                let mut expected = 0.0;
                for (k, r) in responsibilities.iter_mut().enumerate() {
                    *r = score.densities[k] * self.theta[k].0[lane] * normaliser.0[lane];
                    expected += *r * score.ln_densities[k];
                }
                ln_relative += expected;
                ln_largest += score.ln_largest;
            }
        }
        let mut ln_p_z = isa.all(0.0);
        for (count, ln_theta) in self.counts.iter().zip(&self.ln_theta) {
            ln_p_z = isa
                .load(*count)
                .mul_add(isa.load(*ln_theta).max(LN_NEGLIGIBLE), ln_p_z);
        }
        // ln r = ln θ̃ + ln p + ln normaliser, so Eq. 17 needs one logarithm an item rather than K.
        let mut ln_q_z = ln_p_z;
        for (normaliser, is_item) in self.normalisers.iter().zip(&self.is_item) {
            ln_q_z = ln_q_z + isa.load(*is_item).if_less(0.5, 1.0, *normaliser).ln();
        }
        out.bound.ln_p_x += ln_largest + ln_relative;
        out.bound.ln_p_z += ln_p_z.pack().sum();
        out.bound.ln_q_z += ln_q_z.pack().sum() + ln_relative;
    }

    /// Writes γ, η and Σ η ln θ̃, and adds Eqs. 13, 14, 18 and 19 to the bound.
    #[inline(always)]
    pub(super) fn finish_classes<S: Isa>(
        &mut self,
        isa: S,
        prior: &Prior,
        ln_phi: &[f64],
        out: &mut Posterior,
    ) {
        self.score_themes(isa, prior);
        for (l, sums) in out
            .ln_shares
            .chunks_exact_mut(prior.image_themes)
            .enumerate()
        {
            let eta = isa.load(self.eta[l]) * self.is_class;
            out.bound.ln_p_theta += (eta * self.theme_scores[l]).pack().sum();
            out.bound.ln_p_y += eta.pack().sum() * ln_phi[l];
            out.bound.ln_q_y += (eta * eta.max(f64::MIN_POSITIVE).ln()).pack().sum();
            for (sum, ln_theta) in sums.iter_mut().zip(&self.ln_theta) {
                *sum += (eta * *ln_theta).pack().sum();
            }
        }
        let mut ln_q_theta = -ln_beta(isa, &self.gamma);
        for (gamma, ln_theta) in self.gamma.iter().zip(&self.ln_theta) {
            ln_q_theta = (isa.load(*gamma) - 1.0).mul_add(*ln_theta, ln_q_theta);
        }
        out.bound.ln_q_theta += (ln_q_theta * self.is_class).pack().sum();
        for lane in 0..self.span.len() {
            out.gamma.extend(self.gamma.iter().map(|pack| pack.0[lane]));
            out.eta.extend(self.eta.iter().map(|pack| pack.0[lane]));
        }
    }
}

/// Eq. 9.
#[inline(always)]
pub(super) fn expected_ln<S: Isa>(isa: S, gamma: &[Pack], out: &mut [Pack]) {
    let mut total = isa.all(0.0);
    for gamma in gamma {
        total = total + *gamma;
    }
    let of_total = total.digamma();
    for (out, gamma) in out.iter_mut().zip(gamma) {
        *out = (isa.load(*gamma).digamma() - of_total).pack();
    }
}

/// Eq. 12.
#[inline(always)]
fn ln_beta<S: Isa>(isa: S, concentration: &[Pack]) -> Lanes<S> {
    let (mut sum, mut total) = (isa.all(0.0), isa.all(0.0));
    for value in concentration {
        sum = sum + ln_gamma(isa, isa.load(*value));
        total = total + *value;
    }
    sum - ln_gamma(isa, total)
}

/// ln Γ(x) = ln Γ(x + 8) − ln Π (x + i), with Stirling's series (Abramowitz and Stegun 6.1.41).
#[inline(always)]
fn ln_gamma<S: Isa>(isa: S, x: Lanes<S>) -> Lanes<S> {
    const SERIES: [f64; 6] = [
        -691.0 / 360_360.0,
        1.0 / 1188.0,
        -1.0 / 1680.0,
        1.0 / 1260.0,
        -1.0 / 360.0,
        1.0 / 12.0,
    ];
    let mut product = x;
    for i in 1..8 {
        product = product * (x + f64::from(i));
    }
    let shifted = x + 8.0;
    let inverse = shifted.recip();
    let mut series = isa.all(0.0);
    for coefficient in SERIES {
        series = series.mul_add(inverse * inverse, coefficient);
    }
    (shifted - 0.5) * shifted.ln() - shifted + 0.5 * LN_2PI + series * inverse - product.ln()
}
