//! What the E-step starts from, and what it finds.

use math::dirichlet;

use crate::bound::Bound;
use crate::parameters::Parameters;

/// What the E-step needs of α and δ.
pub(super) struct Prior {
    pub(super) image_themes: usize,
    /// α, row after row.
    pub(super) alpha: Vec<f64>,
    /// ln B(αₗ).
    pub(super) ln_betas: Vec<f64>,
    pub(super) delta: f64,
    pub(super) ln_beta_delta: f64,
}

impl Prior {
    pub(super) fn new(parameters: &Parameters) -> Self {
        let (task_themes, image_themes) = parameters.alpha.dim();
        let alpha: Vec<f64> = parameters.alpha.iter().copied().collect();
        let ln_betas = alpha.chunks(image_themes).map(dirichlet::ln_beta).collect();
        let ln_beta_delta = dirichlet::ln_beta(&vec![parameters.delta; task_themes]);
        Self {
            image_themes,
            alpha,
            ln_betas,
            delta: parameters.delta,
            ln_beta_delta,
        }
    }
}

/// q for one task. Matrices are stored row after row.
#[derive(Clone, Debug, Default)]
pub(crate) struct Posterior {
    /// r, items × image themes, in the task's order of items.
    pub(crate) responsibilities: Vec<f64>,
    /// γ, classes × image themes.
    pub(crate) gamma: Vec<f64>,
    /// η, classes × task themes.
    pub(crate) eta: Vec<f64>,
    pub(crate) lambda: Vec<f64>,
    /// Σ η ln θ̃ over the classes, task themes × image themes.
    pub(crate) ln_shares: Vec<f64>,
    pub(crate) bound: Bound,
}

impl Posterior {
    /// Copies `other` without allocating, once this one has grown large enough.
    pub(super) fn copy_from(&mut self, other: &Self) {
        self.responsibilities.clone_from(&other.responsibilities);
        self.gamma.clone_from(&other.gamma);
        self.eta.clone_from(&other.eta);
        self.lambda.clone_from(&other.lambda);
        self.ln_shares.clone_from(&other.ln_shares);
        self.bound = other.bound;
    }
}
