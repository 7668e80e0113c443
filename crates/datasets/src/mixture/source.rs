//! The distributions of synthetic sources.

use math::{LN_2PI, Random, ln_gamma};
use ndarray_rand::rand::Rng;
use ndarray_rand::rand_distr::{Beta, Gamma, StandardNormal};
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};

/// Outside this range, draws underflow or the variance overflows.
const SHAPES: std::ops::RangeInclusive<f64> = 0.1..=100.0;

/// A source's distribution, shifted and scaled to mean 0 and variance 1.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case", deny_unknown_fields)]
#[non_exhaustive]
pub enum Source {
    /// ∝ exp(−x²/2).
    Gaussian {},
    /// ∝ exp(−|x|).
    Laplace {},
    /// Flat on an interval.
    Uniform {},
    /// ∝ x^(shape − 1) exp(−x) for x > 0.
    Gamma {
        /// 1 gives the exponential distribution.
        shape: f64,
    },
    /// ∝ x^(a − 1) (1 − x)^(b − 1) between 0 and 1.
    Beta {
        /// The shape at 0.
        a: f64,
        /// The shape at 1.
        b: f64,
    },
    /// ∝ exp(−|x|^power).
    GeneralisedGaussian {
        /// The paper's q.
        power: f64,
    },
    /// ∝ exp(−x^power) for x > 0.
    RectifiedGaussian {
        /// The paper's q.
        power: f64,
    },
}

impl Source {
    /// The true density at `x`.
    pub fn density(self, x: f64) -> f64 {
        let (mean, deviation) = self.raw_moments();
        deviation * self.raw_log_density(mean + deviation * x).exp()
    }

    /// Appends `count` draws to `values`.
    pub(super) fn draw(self, count: usize, rng: &mut Random, values: &mut Vec<f64>) {
        let (mean, deviation) = self.raw_moments();
        values.extend((0..count).map(|_| (self.raw_draw(rng) - mean) / deviation));
    }

    pub(super) fn check(self, key: &str) -> Result<()> {
        let shapes = match self {
            Self::Gaussian {} | Self::Laplace {} | Self::Uniform {} => return Ok(()),
            Self::Gamma { shape } => [shape; 2],
            Self::Beta { a, b } => [a, b],
            Self::GeneralisedGaussian { power } | Self::RectifiedGaussian { power } => [power; 2],
        };
        if shapes.iter().all(|shape| SHAPES.contains(shape)) {
            return Ok(());
        }
        let (least, most) = SHAPES.into_inner();
        Err(Error::setting(
            key,
            format!("has {self}, but shapes and powers must be from {least} to {most}"),
        ))
    }

    /// The mean and standard deviation of the textbook form.
    fn raw_moments(self) -> (f64, f64) {
        // ⟨|x|ᵏ⟩ under exp(−|x|^power).
        let absolute =
            |k: f64, power: f64| (ln_gamma((k + 1.0) / power) - ln_gamma(1.0 / power)).exp();
        let (mean, variance) = match self {
            Self::Gaussian {} => (0.0, 1.0),
            Self::Laplace {} => (0.0, 2.0),
            Self::Uniform {} => (0.5, 1.0 / 12.0),
            Self::Gamma { shape } => (shape, shape),
            Self::Beta { a, b } => (a / (a + b), a * b / ((a + b).powi(2) * (a + b + 1.0))),
            Self::GeneralisedGaussian { power } => (0.0, absolute(2.0, power)),
            Self::RectifiedGaussian { power } => {
                let mean = absolute(1.0, power);
                (mean, absolute(2.0, power) - mean * mean)
            }
        };
        (mean, variance.sqrt())
    }

    fn raw_log_density(self, x: f64) -> f64 {
        let one_sided = |power: f64| -x.abs().powf(power) - ln_gamma(1.0 + 1.0 / power);
        match self {
            Self::Gaussian {} => -0.5 * (x * x + LN_2PI),
            Self::Laplace {} => one_sided(1.0) - 2f64.ln(),
            Self::Uniform {} if (0.0..=1.0).contains(&x) => 0.0,
            Self::Gamma { shape } if x > 0.0 => (shape - 1.0) * x.ln() - x - ln_gamma(shape),
            Self::Beta { a, b } if 0.0 < x && x < 1.0 => {
                let ln_beta = ln_gamma(a) + ln_gamma(b) - ln_gamma(a + b);
                (a - 1.0) * x.ln() + (b - 1.0) * (-x).ln_1p() - ln_beta
            }
            Self::GeneralisedGaussian { power } => one_sided(power) - 2f64.ln(),
            Self::RectifiedGaussian { power } if x >= 0.0 => one_sided(power),
            _ => f64::NEG_INFINITY,
        }
    }

    fn raw_draw(self, rng: &mut Random) -> f64 {
        match self {
            Self::Gaussian {} => rng.sample(StandardNormal),
            Self::Laplace {} => Self::GeneralisedGaussian { power: 1.0 }.raw_draw(rng),
            Self::Uniform {} => rng.random(),
            Self::Gamma { shape } => rng.sample(Gamma::new(shape, 1.0).expect("checked")),
            Self::Beta { a, b } => rng.sample(Beta::new(a, b).expect("checked")),
            Self::GeneralisedGaussian { power } => {
                let size = Self::RectifiedGaussian { power }.raw_draw(rng);
                if rng.random() { size } else { -size }
            }
            Self::RectifiedGaussian { power } => Self::Gamma { shape: 1.0 / power }
                .raw_draw(rng)
                .powf(1.0 / power),
        }
    }
}

impl std::fmt::Display for Source {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Gaussian {} => write!(f, "Gaussian"),
            Self::Laplace {} => write!(f, "Laplace"),
            Self::Uniform {} => write!(f, "uniform"),
            Self::Gamma { shape } => write!(f, "gamma({shape})"),
            Self::Beta { a, b } => write!(f, "beta({a}, {b})"),
            Self::GeneralisedGaussian { power } => write!(f, "generalised({power})"),
            Self::RectifiedGaussian { power } => write!(f, "rectified({power})"),
        }
    }
}
