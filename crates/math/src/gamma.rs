//! The Gamma distribution, as a prior or posterior over a precision.

use crate::{digamma, ln_gamma};

/// A density proportional to x^(shape − 1) exp(−rate · x).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Gamma {
    /// The shape, a.
    pub shape: f64,
    /// The rate, b.
    pub rate: f64,
}

impl Gamma {
    /// The Gamma distribution with this shape and mean.
    pub fn with_mean(shape: f64, mean: f64) -> Self {
        Self {
            shape,
            rate: shape / mean,
        }
    }

    /// ⟨x⟩.
    pub fn mean(&self) -> f64 {
        self.shape / self.rate
    }

    /// ⟨ln x⟩.
    pub fn expected_ln(&self) -> f64 {
        digamma(self.shape) - self.rate.ln()
    }

    /// The posterior over a Gaussian's precision, from `count` errors whose squares sum to `squares`.
    pub fn observe(&self, count: f64, squares: f64) -> Self {
        Self {
            shape: self.shape + 0.5 * count,
            rate: self.rate + 0.5 * squares,
        }
    }

    /// The distribution of `factor` · x.
    pub fn scaled(&self, factor: f64) -> Self {
        Self {
            shape: self.shape,
            rate: self.rate / factor,
        }
    }

    /// −⟨ln other⟩ under this distribution.
    pub fn cross_entropy(&self, other: &Self) -> f64 {
        ln_gamma(other.shape)
            - other.shape * other.rate.ln()
            - (other.shape - 1.0) * self.expected_ln()
            + other.rate * self.mean()
    }

    /// −⟨ln self⟩.
    pub fn entropy(&self) -> f64 {
        self.cross_entropy(self)
    }

    /// KL[self ‖ other].
    pub fn divergence(&self, other: &Self) -> f64 {
        (self.shape - other.shape) * digamma(self.shape) - ln_gamma(self.shape)
            + ln_gamma(other.shape)
            + other.shape * (self.rate / other.rate).ln()
            + self.shape * (other.rate / self.rate - 1.0)
    }
}
