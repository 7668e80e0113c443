//! The distances between tasks, by name.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};

/// How far one task is from another. None of these changes with the features' origin or unit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Metric {
    /// The squared distance between summaries of the tasks' means, covariances and offsets from
    /// the image themes, from 0 to 12. It tells related tasks apart best.
    #[default]
    Moments,
    /// The paper's: KL[Dir(λ of the query) ‖ Dir(λ of the pool's task)]. Not symmetric.
    Kl,
    /// The baseline: the squared distance between the tasks' mean items, over the total variance
    /// of the training items.
    Mean,
}

impl Metric {
    /// Every metric, the default first.
    pub const ALL: &[Self] = &[Self::Moments, Self::Kl, Self::Mean];
}

impl fmt::Display for Metric {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Moments => "moments",
            Self::Kl => "kl",
            Self::Mean => "mean",
        })
    }
}

impl FromStr for Metric {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let known = Self::ALL
            .iter()
            .find(|metric| metric.to_string().eq_ignore_ascii_case(name));
        known.copied().ok_or_else(|| {
            Error::option(
                "metric",
                format!("must be moments, kl or mean, not `{name}`"),
            )
        })
    }
}
