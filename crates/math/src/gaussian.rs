//! Gaussian distributions in one and in many dimensions.

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, ArrayViewMut1};

use crate::{LN_2PI, linalg};

/// A Gaussian in one dimension.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Normal {
    /// The mean.
    pub mean: f64,
    /// The inverse of the variance.
    pub precision: f64,
}

impl Normal {
    /// ln of the density at `x`.
    pub fn ln_density(&self, x: f64) -> f64 {
        0.5 * (self.precision.ln() - LN_2PI - self.precision * (x - self.mean).powi(2))
    }

    /// ⟨(x − point)²⟩.
    pub fn expected_square_from(&self, point: f64) -> f64 {
        (self.mean - point).powi(2) + 1.0 / self.precision
    }

    /// −⟨ln other⟩ under this distribution.
    pub fn cross_entropy(&self, other: &Self) -> f64 {
        0.5 * (LN_2PI - other.precision.ln()
            + other.precision * self.expected_square_from(other.mean))
    }

    /// −⟨ln self⟩.
    pub fn entropy(&self) -> f64 {
        0.5 * (LN_2PI + 1.0 - self.precision.ln())
    }

    /// KL[self ‖ other].
    pub fn divergence(&self, other: &Self) -> f64 {
        0.5 * ((self.precision / other.precision).ln()
            + other.precision * self.expected_square_from(other.mean)
            - 1.0)
    }
}

/// A Gaussian with a full covariance, factored once so that densities are triangular products.
#[derive(Clone, Debug)]
pub struct Multivariate {
    mean: Array1<f64>,
    whitener: Array2<f64>,
    ln_normaliser: f64,
}

impl Multivariate {
    /// `None` if the covariance, whose lower triangle is read, is not positive definite.
    pub fn new(mean: ArrayView1<f64>, covariance: ArrayView2<f64>) -> Option<Self> {
        let whitener = linalg::invert_lower(linalg::cholesky(covariance)?.view());
        let ln_normaliser = whitener.diag().iter().map(|d| d.ln() - 0.5 * LN_2PI).sum();
        Some(Self {
            mean: mean.to_owned(),
            whitener,
            ln_normaliser,
        })
    }

    /// The inverse of the covariance's lower Cholesky factor.
    pub fn whitener(&self) -> ArrayView2<'_, f64> {
        self.whitener.view()
    }

    /// ln of the density at the mean.
    pub fn ln_normaliser(&self) -> f64 {
        self.ln_normaliser
    }

    /// chol(Σ)⁻¹ (x − μ) for each row x.
    pub fn whiten(&self, rows: ArrayView2<f64>) -> Array2<f64> {
        let centred = &rows - &self.mean;
        let mut white = Array2::zeros(rows.raw_dim());
        linalg::lower_product(
            white.view_mut().reversed_axes(),
            self.whitener.view(),
            centred.t(),
        );
        white
    }

    /// Writes the log density of each row to `out`.
    pub fn ln_densities(&self, rows: ArrayView2<f64>, mut out: ArrayViewMut1<f64>) {
        for (out, white) in out.iter_mut().zip(self.whiten(rows).rows()) {
            *out = self.ln_normaliser - 0.5 * white.dot(&white);
        }
    }
}
