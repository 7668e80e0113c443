//! A fitted cluster as the user sees it, whatever its kind.

use math::{LN_2PI, Normal};
use ndarray::{Array1, Array2};

/// Points on each side of a Gaussian, within 5 deviations, for the entropy of a density.
const QUADRATURE_POINTS: i32 = 20;

/// One cluster: x = centre + mixing · sources + noise.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Cluster {
    /// Its share of the rows that belong to any cluster.
    pub weight: f64,
    /// Its class, if the model was fitted with labels and the cluster belongs to a known one.
    pub class: Option<usize>,
    /// Its mean.
    pub centre: Array1<f64>,
    /// Columns × sources. Each column's largest entry is positive.
    pub mixing: Array2<f64>,
    /// Sources × columns: the least-squares estimate of the sources from x − centre.
    pub unmixing: Array2<f64>,
    /// The noise's standard deviation in each column; under Student-t noise, its scale.
    pub noise: Array1<f64>,
    /// Its sources, strongest first. A cluster that is only noise has none.
    pub sources: Vec<Source>,
}

/// One source, of mean 0 and variance 1.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Source {
    /// The length of its column of the mixing matrix.
    pub strength: f64,
    /// Its density's Gaussians, from left to right.
    pub gaussians: Vec<Gaussian>,
    /// Whether it is too close to Gaussian to be identified. Two such sources of one cluster may
    /// be any rotation of each other.
    pub near_gaussian: bool,
}

/// One Gaussian of a source's density.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Gaussian {
    /// Its share of the density.
    pub weight: f64,
    /// Its mean.
    pub mean: f64,
    /// Its standard deviation.
    pub deviation: f64,
}

impl Gaussian {
    /// Its part of the source's density at `x`, weight included.
    pub fn density(&self, x: f64) -> f64 {
        self.weight
            * Normal {
                mean: self.mean,
                precision: self.deviation.powi(-2),
            }
            .ln_density(x)
            .exp()
    }
}

impl Source {
    /// The fitted density at `x`.
    pub fn density(&self, x: f64) -> f64 {
        self.gaussians
            .iter()
            .map(|gaussian| gaussian.density(x))
            .sum()
    }

    /// The entropy of a unit Gaussian less that of this density, each seen through noise of this variance.
    pub(crate) fn negentropy(&self, noise: f64) -> f64 {
        let blur = |gaussian: &Gaussian| Gaussian {
            deviation: (gaussian.deviation.powi(2) + noise).sqrt(),
            ..*gaussian
        };
        let seen = Self {
            gaussians: self.gaussians.iter().map(blur).collect(),
            ..*self
        };
        let step = 5.0 / f64::from(QUADRATURE_POINTS);
        let mut entropy = 0.0;
        for gaussian in &seen.gaussians {
            for point in -QUADRATURE_POINTS..=QUADRATURE_POINTS {
                let x = gaussian.mean + gaussian.deviation * step * f64::from(point);
                entropy -= gaussian.density(x)
                    * gaussian.deviation
                    * step
                    * seen.density(x).max(f64::MIN_POSITIVE).ln();
            }
        }
        0.5 * (1.0 + LN_2PI + noise.ln_1p()) - entropy
    }
}
