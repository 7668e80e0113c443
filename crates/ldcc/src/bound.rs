//! The evidence lower bound, term by term.

use std::ops::AddAssign;

/// The nine terms of the bound, each an expectation under the posterior q, summed over tasks.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Bound {
    /// Eq. 7: ⟨ln p(x | z, μ, Σ)⟩.
    pub ln_p_x: f64,
    /// Eq. 8: ⟨ln p(z | θ)⟩.
    pub ln_p_z: f64,
    /// Eq. 13: ⟨ln p(θ | y, α)⟩.
    pub ln_p_theta: f64,
    /// Eq. 14: ⟨ln p(y | φ)⟩.
    pub ln_p_y: f64,
    /// Eq. 16: ⟨ln p(φ | δ)⟩.
    pub ln_p_phi: f64,
    /// Eq. 17: ⟨ln q(z)⟩.
    pub ln_q_z: f64,
    /// Eq. 18: ⟨ln q(θ)⟩.
    pub ln_q_theta: f64,
    /// Eq. 19: ⟨ln q(y)⟩.
    pub ln_q_y: f64,
    /// Eq. 20: ⟨ln q(φ)⟩.
    pub ln_q_phi: f64,
    /// The number of items, counting each as often as it occurs.
    pub items: usize,
}

impl Bound {
    /// The lower bound on the log evidence, in nats.
    pub fn total(&self) -> f64 {
        self.ln_p_x
            + (self.ln_p_z - self.ln_q_z)
            + (self.ln_p_theta - self.ln_q_theta)
            + (self.ln_p_y - self.ln_q_y)
            + (self.ln_p_phi - self.ln_q_phi)
    }

    /// The bound in nats an item.
    pub fn per_item(&self) -> f64 {
        self.total() / self.items as f64
    }

    /// The terms, in the order of their equations.
    pub(crate) fn terms(&mut self) -> [&mut f64; 9] {
        [
            &mut self.ln_p_x,
            &mut self.ln_p_z,
            &mut self.ln_p_theta,
            &mut self.ln_p_y,
            &mut self.ln_p_phi,
            &mut self.ln_q_z,
            &mut self.ln_q_theta,
            &mut self.ln_q_y,
            &mut self.ln_q_phi,
        ]
    }
}

impl AddAssign for Bound {
    fn add_assign(&mut self, mut other: Self) {
        self.items += other.items;
        self.terms()
            .into_iter()
            .zip(other.terms())
            .for_each(|(own, other)| *own += *other);
    }
}
