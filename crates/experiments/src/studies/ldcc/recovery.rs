//! How far fitted parameters are from the true ones.

use datasets::tasks::Themes;
use ldcc::Model;
use math::best_assignment;
use ndarray::{Array2, ArrayView2, Axis};

pub(super) struct Recovery {
    /// The largest distance between a true mean and its estimate.
    pub(super) mean_error: f64,
    /// Relative errors in the Frobenius norm.
    pub(super) covariance_error: f64,
    pub(super) alpha_error: f64,
    /// The estimated total variance over the true one.
    pub(super) variance_ratio: f64,
    /// α in the order of the true themes.
    pub(super) alpha: Array2<f64>,
}

impl Recovery {
    /// `None` unless the model has the true numbers of themes, and models the features themselves.
    pub(super) fn of(model: &Model, truth: &Themes) -> Option<Self> {
        if model.alpha().dim() != truth.alpha.dim() || model.projection().is_some() {
            return None;
        }
        let means = model.means();
        let image_order = matching(truth.means.view(), means.view());
        let alpha = model.alpha().select(Axis(1), &image_order);
        let alpha = alpha.select(Axis(0), &matching(truth.alpha.view(), alpha.view()));
        let gaps = (means.select(Axis(0), &image_order) - &truth.means)
            .pow2()
            .sum_axis(Axis(1));
        let (full, variances) = (model.covariances(), model.variances());
        let (mut error, mut size, mut true_variance) = (0.0, 0.0, 0.0);
        for (true_covariance, &k) in truth.covariances.iter().zip(&image_order) {
            let found = full.as_ref().map_or_else(
                || Array2::from_diag(&variances.row(k)),
                |full| full[k].to_owned(),
            );
            error += (found - true_covariance).pow2().sum();
            size += true_covariance.pow2().sum();
            true_variance += true_covariance.diag().sum();
        }
        Some(Self {
            mean_error: gaps.fold(0.0, |largest: f64, &gap| largest.max(gap)).sqrt(),
            covariance_error: f64::sqrt(error / size),
            alpha_error: ((&alpha - &truth.alpha).pow2().sum() / truth.alpha.pow2().sum()).sqrt(),
            variance_ratio: variances.sum() / true_variance,
            alpha,
        })
    }
}

/// For each true row, the found row paired with it so that the total distance is least.
fn matching(truth: ArrayView2<f64>, found: ArrayView2<f64>) -> Vec<usize> {
    let closeness = Array2::from_shape_fn((truth.nrows(), found.nrows()), |(i, j)| {
        -(&truth.row(i) - &found.row(j)).pow2().sum().sqrt()
    });
    best_assignment(closeness.view())
        .into_iter()
        .flatten()
        .collect()
}
