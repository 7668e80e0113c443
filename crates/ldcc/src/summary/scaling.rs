//! The units in which `domain` and `contrast` see the features, and where a task or a class lies in them.

use ndarray::{Array1, ArrayView2, Zip};

use crate::image_theme::Moments;
use crate::options::Covariance;

/// The range of a normal feature, in deviations, over some thousands of items.
const NORMAL_RANGE: f64 = 8.0;
/// However noisy a mean is, this share of its square counts as real.
const LEAST_SIGNAL: f64 = 0.1;
/// Stands in for the variance between classes where they are all alike.
const LEAST_BETWEEN: f64 = 1e-6;

/// x ↦ (x − centre) × factors, which gives the training items a total variance of 1.
#[derive(Clone, Debug)]
pub(crate) struct Scaling {
    pub(crate) centre: Array1<f64>,
    pub(crate) factors: Array1<f64>,
    /// The total variance within a class, after scaling.
    pub(crate) within: f64,
    /// That of the classes' means.
    pub(crate) between: f64,
}

/// The scaled mean of some classes' means.
pub(crate) struct Place {
    pub(crate) mean: Array1<f64>,
    /// What the choice of items is expected to add to its square.
    pub(crate) noise: f64,
}

impl Scaling {
    /// Classes count equally. To `standardise` gives each feature a unit of its own.
    pub(crate) fn learn(items: ArrayView2<f64>, classes: &[&[usize]], standardise: bool) -> Self {
        let (width, count) = (items.ncols(), classes.len() as f64);
        let (mut means, mut inner) = (
            Moments::empty(width, Covariance::Diagonal),
            Array1::zeros(width),
        );
        let (mut low, mut high) = (
            Array1::from_elem(width, f64::MAX),
            Array1::from_elem(width, f64::MIN),
        );
        let mut degrees = 0.0;
        for rows in classes {
            let mut own = Moments::of(
                items,
                rows,
                Array1::ones(rows.len()).view(),
                Covariance::Diagonal,
            );
            inner.scaled_add(own.weight.recip(), &own.scatter.row(0));
            degrees += 1.0 - own.weight.recip();
            own.scatter.fill(0.0);
            means.absorb(Moments { weight: 1.0, ..own });
            for &row in *rows {
                Zip::from(&mut low)
                    .and(&mut high)
                    .and(items.row(row))
                    .for_each(|low, high, &x| (*low, *high) = (low.min(x), high.max(x)));
            }
        }
        let outer = means.scatter.row(0);
        let deviations = ((&inner + &outer) / count).sqrt();
        let mut factors = match standardise {
            true => units(&deviations, &low, &high).recip(),
            false => Array1::ones(width),
        };
        let total = (&deviations * &factors).pow2().sum();
        if total.is_normal() {
            factors /= total.sqrt();
        }
        let scaled = |variances: Array1<f64>| (variances.sqrt() * &factors).pow2().sum();
        Self {
            within: if degrees > 0.0 {
                scaled(inner) / degrees
            } else {
                0.0
            },
            between: (scaled(outer.to_owned()) / count).max(LEAST_BETWEEN),
            centre: means.mean,
            factors,
        }
    }

    /// Where some classes lie together. Each counts equally, whatever its size.
    pub(crate) fn place(&self, features: ArrayView2<f64>, classes: &[&[usize]]) -> Place {
        let (mut mean, mut noise) = (Array1::zeros(self.centre.len()), 0.0);
        for rows in classes {
            let weight = ((rows.len() * classes.len()) as f64).recip();
            for &row in *rows {
                Zip::from(&mut mean)
                    .and(features.row(row))
                    .and(&self.centre)
                    .for_each(|sum, x, centre| *sum += weight * (x - centre));
            }
            noise += self.within * weight / classes.len() as f64;
        }
        Place {
            mean: mean * &self.factors,
            noise,
        }
    }
}

/// Each feature's own unit: about its deviation, but far more if it varies only in a few spikes.
/// Otherwise a pixel that is hardly ever inked would decide everything once a new image inks it.
/// A constant feature has no unit, and gets the geometric mean of the others'.
fn units(deviations: &Array1<f64>, low: &Array1<f64>, high: &Array1<f64>) -> Array1<f64> {
    let own = Zip::from(deviations)
        .and(low)
        .and(high)
        .map_collect(|deviation, low, high| {
            let varies = high - low > (1e-13 * high.abs()).max(1e-150);
            let reach = (high - low) / NORMAL_RANGE;
            varies.then(|| deviation.hypot(reach * (reach / deviation).max(1.0).powi(2)))
        });
    let logs: Vec<f64> = own.iter().flatten().map(|unit| unit.ln()).collect();
    let usual = (logs.iter().sum::<f64>() / logs.len().max(1) as f64).exp();
    own.mapv(|unit| unit.unwrap_or(usual))
}

impl Place {
    /// The squared length that the mean would have with many items.
    pub(crate) fn signal(&self) -> f64 {
        let square = self.mean.dot(&self.mean);
        (square - self.noise).max(LEAST_SIGNAL * square)
    }

    /// A unit vector: the mean at the length of its signal, and then the root of `offset`.
    ///
    /// With an `offset` of 0 only the direction is left, as in the cosine. With more, two places
    /// that are both near the centre are near each other.
    pub(crate) fn on_sphere(&self, offset: f64) -> Array1<f64> {
        let (square, signal) = (self.mean.dot(&self.mean), self.signal());
        if square == 0.0 {
            return self.mean.iter().copied().chain([1.0]).collect();
        }
        let factor = (signal / square / (signal + offset)).sqrt();
        let last = (offset / (signal + offset)).sqrt();
        self.mean
            .iter()
            .map(|entry| entry * factor)
            .chain([last])
            .collect()
    }
}
