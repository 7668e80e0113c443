//! Every distance as a dot product of one vector for each task, its *form*.
//!
//! All pairs are then a matrix product, and a mean distance is a product with a mean form.

use math::dirichlet;
use ndarray::aview1;

use crate::metric::Metric;

/// Which argument of the distance a task is.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Side {
    Query,
    Pool,
}

impl Side {
    pub(super) fn opposite(self) -> Self {
        if self == Self::Query {
            Self::Pool
        } else {
            Self::Query
        }
    }

    /// Turns a task's vector into its form.
    pub(super) fn make_form(self, metric: Metric, vector: &mut Vec<f64>) {
        match metric {
            Metric::Kl => self.push_kl(&std::mem::take(vector), vector),
            _ => self.make_euclidean(vector),
        }
    }

    /// Appends the form for KL[Dir(q) ‖ Dir(p)] = ln B(p) − p · ⟨ln φ⟩ + (q · ⟨ln φ⟩ − ln B(q)).
    pub(super) fn push_kl(self, lambda: &[f64], form: &mut Vec<f64>) {
        if self == Self::Pool {
            form.extend(lambda);
            return form.extend([dirichlet::ln_beta(lambda), 1.0]);
        }
        let mut own = -dirichlet::ln_beta(lambda);
        for (ln, lambda) in dirichlet::expected_ln(lambda).zip(lambda) {
            own += lambda * ln;
            form.push(-ln);
        }
        form.extend([1.0, own]);
    }

    /// Turns a point into its form for ‖q − p‖² = −2 q · p + ‖p‖² + ‖q‖².
    fn make_euclidean(self, point: &mut Vec<f64>) {
        let square = aview1(point).dot(&aview1(point));
        if self == Self::Pool {
            return point.extend([square, 1.0]);
        }
        point.iter_mut().for_each(|value| *value *= -2.0);
        point.extend([1.0, square]);
    }
}
