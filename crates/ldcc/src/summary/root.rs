//! The square root of a task's covariance, which is most of the cost of its summary.

use math::linalg;
use ndarray::{Array2, ArrayView2};

/// The iteration is used while the smallest singular value is at least this share of the largest.
const LEAST_RATIO: f64 = 1e-4;

/// The symmetric square root of XᵀX / N, for rows X about any centre.
pub(super) fn covariance_root(centred: ArrayView2<f64>) -> Array2<f64> {
    let is_full_rank = centred.nrows() > centred.ncols();
    let quick = is_full_rank.then(|| by_iteration(centred)).flatten();
    quick.unwrap_or_else(|| by_eigenvectors(centred))
}

/// With the covariance LLᵀ, the root is LUᵀ for the orthogonal factor U of L. The scaled
/// Newton–Schulz iteration of Chen and Chow finds U by about twenty small products, in a
/// fraction of the time of an eigendecomposition. `None` if the covariance is nearly singular.
fn by_iteration(centred: ArrayView2<f64>) -> Option<Array2<f64>> {
    let covariance = linalg::product(centred.t(), centred) / centred.nrows() as f64;
    let lower = linalg::cholesky(covariance.view())?;
    // Frobenius norms bound the singular values, which then stay between `least` and 1.
    let largest = covariance.diag().sum().sqrt();
    let mut least = linalg::invert_lower(lower.view())
        .pow2()
        .sum()
        .sqrt()
        .recip()
        / largest;
    if least.is_nan() || least < LEAST_RATIO {
        return None;
    }
    let mut factor = &lower / largest;
    let (mut step, mut next) = (covariance, factor.clone());
    while least < 1.0 - 1e-14 {
        let scale = (3.0 / (1.0 + least + least * least)).sqrt();
        let (linear, cubic) = (1.5 * scale, -0.5 * scale.powi(3));
        linalg::product_into(step.view_mut(), factor.t(), factor.view());
        step *= cubic;
        step.diag_mut().mapv_inplace(|entry| entry + linear);
        linalg::product_into(next.view_mut(), factor.view(), step.view());
        std::mem::swap(&mut factor, &mut next);
        least *= linear + cubic * least * least;
    }
    Some(linalg::product(lower.view(), factor.t()))
}

fn by_eigenvectors(centred: ArrayView2<f64>) -> Array2<f64> {
    let (count, components) = centred.dim();
    // XXᵀ has the same eigenvalues, and is the smaller matrix for a task of few items.
    let is_few = count < components;
    let tall = if is_few { centred.t() } else { centred };
    let gram = linalg::product(tall.t(), tall) / count as f64;
    let Some(spectrum) = linalg::eigen(gram.view()) else {
        return Array2::from_elem((components, components), f64::INFINITY);
    };
    // The root would raise rounding errors of 1e-16 to 1e-8.
    let least = 1e-13 * spectrum.values[0];
    let factor = |power: fn(f64) -> f64| {
        &spectrum.vectors
            * &spectrum
                .values
                .mapv(|value| if value > least { power(value) } else { 0.0 })
    };
    let half = match is_few {
        true => {
            linalg::product(tall, factor(|value| value.sqrt().sqrt().recip()).view())
                / (count as f64).sqrt()
        }
        false => factor(|value| value.sqrt().sqrt()),
    };
    linalg::product(half.view(), half.t())
}

#[cfg(test)]
mod tests {
    use ndarray::Axis;

    use super::*;

    #[test]
    fn the_root_squares_to_the_covariance_for_few_items_and_for_many() {
        for count in [1, 3, 6, 7, 20] {
            let items =
                Array2::from_shape_fn((count, 6), |(n, d)| ((n * n + 7 * d * n + d) as f64).sin());
            let centred = &items - &items.mean_axis(Axis(0)).unwrap();
            let root = covariance_root(centred.view());
            let error = root.dot(&root) - centred.t().dot(&centred) / count as f64;
            assert!(
                error.iter().all(|e| e.abs() < 1e-12),
                "{count} items: {error}"
            );
            assert!(
                linalg::eigen(root.view())
                    .unwrap()
                    .values
                    .iter()
                    .all(|&value| value > -1e-12)
            );
        }
    }
}
