//! The weight, mean and covariance of some rows.

use math::linalg;
use ndarray::{Array1, Array2, ArrayView2, Axis, aview1};

/// Noise variance never falls below this share of a column's variance. Below it, rounding would
/// swamp the residuals' statistics.
pub(crate) const NOISE_FLOOR: f64 = 1e-10;

/// A row with less than this share of the largest weight is left out of a covariance.
const NEGLIGIBLE: f64 = 1e-12;

#[derive(Clone, Debug)]
pub(crate) struct Moments {
    pub(crate) weight: f64,
    pub(crate) mean: Array1<f64>,
    pub(crate) covariance: Array2<f64>,
}

/// The rows' weight, their mean, and R such that Rᵀ R is their covariance.
pub(super) fn centred(rows: ArrayView2<f64>, weights: &[f64]) -> (f64, Array1<f64>, Array2<f64>) {
    let weight = weights.iter().sum::<f64>().max(f64::MIN_POSITIVE);
    let mean =
        linalg::product(aview1(weights).insert_axis(Axis(0)), rows).remove_axis(Axis(0)) / weight;
    let (rows, centre) = (rows.as_standard_layout(), mean.to_vec());
    let least = NEGLIGIBLE * weights.iter().copied().fold(0.0, f64::max);
    let mut cells = Vec::with_capacity(rows.len());
    let lines = rows
        .as_slice()
        .unwrap_or_default()
        .chunks_exact(centre.len());
    for (row, share) in lines.zip(weights).filter(|(_, share)| **share > least) {
        let root = (share / weight).sqrt();
        cells.extend(
            row.iter()
                .zip(&centre)
                .map(|(value, mean)| root * (value - mean)),
        );
    }
    let centred =
        Array2::from_shape_vec((cells.len() / mean.len(), mean.len()), cells).expect("whole rows");
    (weight, mean, centred)
}

impl Moments {
    pub(crate) fn of(rows: ArrayView2<f64>, weights: &[f64]) -> Self {
        let (weight, mean, centred) = centred(rows, weights);
        Self {
            weight,
            covariance: linalg::product(centred.t(), centred.view()),
            mean,
        }
    }

    pub(crate) fn pooled(&self, other: &Self) -> Self {
        let weight = self.weight + other.weight;
        let (own, rest) = (self.weight / weight, other.weight / weight);
        let gap = &other.mean - &self.mean;
        let between =
            Array2::from_shape_fn(self.covariance.dim(), |(i, j)| own * rest * gap[i] * gap[j]);
        Self {
            weight,
            mean: &self.mean + rest * &gap,
            covariance: own * &self.covariance + rest * &other.covariance + between,
        }
    }

    /// The covariance, widened just enough to be invertible.
    pub(crate) fn regular_covariance(&self) -> Array2<f64> {
        let mut covariance = self.covariance.clone();
        let share = 1e-7 + 1e-3 / (1.0 + self.weight);
        covariance
            .diag_mut()
            .mapv_inplace(|variance| variance * (1.0 + share) + NOISE_FLOOR);
        covariance
    }

    /// Half the log determinant of the covariance.
    fn ln_volume(&self) -> f64 {
        let lower = linalg::cholesky(self.regular_covariance().view());
        lower.map_or(0.0, |lower| lower.diag().iter().map(|root| root.ln()).sum())
    }

    /// Whether these standardised rows look like wild values: they take up more room than the data,
    /// and the data's centre lies among them.
    pub(crate) fn is_scattered(&self) -> bool {
        let inverse = linalg::inverse(self.regular_covariance().view());
        let distance = inverse.map_or(0.0, |inverse| self.mean.dot(&inverse.dot(&self.mean)));
        // Values that are uniform from 0 up have their mean at a squared distance of 3 a column.
        self.ln_volume() > 0.0 && distance < 9.0 + 4.0 * self.mean.len() as f64
    }

    /// The log likelihood of these rows, known to be one Gaussian's, without the terms that every
    /// grouping shares.
    pub(crate) fn ln_likelihood(&self) -> f64 {
        self.weight * (self.weight.ln() - self.ln_volume())
    }

    /// What two groups lose, in nats, by being one Gaussian rather than two.
    pub(crate) fn joining_loss(&self, other: &Self) -> f64 {
        self.ln_likelihood() + other.ln_likelihood() - self.pooled(other).ln_likelihood()
    }

    /// What two groups gain, in nats a row, by being two Gaussians rather than one, after the
    /// price of the second one's parameters.
    pub(crate) fn separation(&self, other: &Self) -> f64 {
        let (weight, size) = (self.weight + other.weight, self.mean.len() as f64);
        let price = 0.25 * (size + 1.0) * (size + 2.0) * weight.ln().max(0.0);
        (self.joining_loss(other) - price) / weight
    }
}
