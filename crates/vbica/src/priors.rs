//! The hyperparameters of Eqs. 10–12. They apply to standardised data.

use math::{Gamma, Normal};
use ndarray::ArrayView1;
use serde::{Deserialize, Serialize};

use crate::Error;

/// Hyperparameters. Each that is left out takes the method's own value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Priors {
    /// d₀(ρ), for the clusters' weights.
    pub cluster_concentration: Option<f64>,
    /// d₀(π), for the weights of a source's Gaussians.
    pub gaussian_concentration: Option<f64>,
    /// Λ₀(φ), for the means of a source's Gaussians.
    pub gaussian_mean_precision: Option<f64>,
    /// a₀(β), for the precisions of a source's Gaussians.
    pub gaussian_shape: Option<f64>,
    /// b₀(β).
    pub gaussian_rate: Option<f64>,
    /// a₀(α), for the precision of each column of a mixing matrix.
    pub relevance_shape: Option<f64>,
    /// b₀(α).
    pub relevance_rate: Option<f64>,
    /// Λ₀(ν), for the clusters' centres.
    pub centre_precision: Option<f64>,
    /// a₀(Ψ), for the noise precisions.
    pub noise_shape: Option<f64>,
    /// b₀(Ψ).
    pub noise_rate: Option<f64>,
}

pub(crate) const HYPERPARAMETERS: usize = 10;

impl Priors {
    /// Each hyperparameter's key, given value, value in the paper, and value in the default method.
    fn table(&self) -> [(&'static str, Option<f64>, f64, f64); HYPERPARAMETERS] {
        [
            (
                "priors.cluster_concentration",
                self.cluster_concentration,
                1e-3,
                1e-3,
            ),
            (
                "priors.gaussian_concentration",
                self.gaussian_concentration,
                1e-3,
                1.0,
            ),
            (
                "priors.gaussian_mean_precision",
                self.gaussian_mean_precision,
                1.0,
                1.0,
            ),
            ("priors.gaussian_shape", self.gaussian_shape, 1.2, 0.5),
            ("priors.gaussian_rate", self.gaussian_rate, 0.1, 0.01),
            ("priors.relevance_shape", self.relevance_shape, 1e-3, 0.1),
            ("priors.relevance_rate", self.relevance_rate, 1e-3, 1e-3),
            ("priors.centre_precision", self.centre_precision, 1e-3, 0.1),
            ("priors.noise_shape", self.noise_shape, 1e-3, 1e-3),
            ("priors.noise_rate", self.noise_rate, 1e-3, 1e-9),
        ]
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        for (key, value, ..) in self.table() {
            if let Some(value) = value.filter(|value| !(1e-12..=1e6).contains(value)) {
                return Err(Error::setting(
                    key,
                    format!("must be from 1e-12 to 1e6, not {value}"),
                ));
            }
        }
        Ok(())
    }

    /// The paper's values, for columns that were divided by these scales. The paper does not
    /// standardise, so its two rates that have a unit are taken in the data's own. Data in small
    /// units would be drowned by them, and counts as having a spread of 1.
    pub(crate) fn of_paper(mut self, scales: ArrayView1<f64>) -> Prior {
        let variance = (2.0 * scales.ln().mean().unwrap_or(0.0)).exp();
        let (paper, variance) = (Self::default().resolve(true), variance.clamp(1.0, 1e6));
        (self.relevance_rate).get_or_insert(paper.relevance.rate / variance);
        self.noise_rate.get_or_insert(paper.noise.rate / variance);
        self.resolve(true)
    }

    /// Fills in those left out, with the paper's values or the default method's.
    pub(crate) fn resolve(&self, as_in_paper: bool) -> Prior {
        Prior::from_values(self.table().map(|(_, given, paper, default)| {
            given.unwrap_or(if as_in_paper { paper } else { default })
        }))
    }
}

/// P(θ).
#[derive(Clone, Debug)]
pub(crate) struct Prior {
    pub(crate) cluster_concentration: f64,
    pub(crate) gaussian_concentration: f64,
    pub(crate) gaussian_mean: Normal,
    pub(crate) gaussian_precision: Gamma,
    pub(crate) relevance: Gamma,
    pub(crate) centre: Normal,
    pub(crate) noise: Gamma,
    /// The same numbers in the order of [`Priors`], for the model file.
    pub(crate) values: [f64; HYPERPARAMETERS],
}

impl Prior {
    pub(crate) fn from_values(values: [f64; HYPERPARAMETERS]) -> Self {
        let gamma = |at: usize| Gamma {
            shape: values[at],
            rate: values[at + 1],
        };
        let centred = |at: usize| Normal {
            mean: 0.0,
            precision: values[at],
        };
        Self {
            cluster_concentration: values[0],
            gaussian_concentration: values[1],
            gaussian_mean: centred(2),
            gaussian_precision: gamma(3),
            relevance: gamma(5),
            centre: centred(7),
            noise: gamma(8),
            values,
        }
    }
}
