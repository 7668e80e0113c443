//! The description of a synthetic mixture, as TOML gives it.

use serde::{Deserialize, Serialize};

use super::Source;
use crate::error::{Error, Result};
use crate::limits;

/// Sizes up to this can be mixed and squared without overflow.
const LARGEST: f64 = 1e50;
const MAX_SOURCES: usize = 1000;

/// How to draw a mixture of independent components. `docs/vbica-configuration.md` has examples.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Recipe {
    /// The number of columns.
    pub columns: usize,
    /// Rows in each cluster that does not give its own.
    pub rows: Rows,
    /// The noise's standard deviation, as a share of its cluster's root-mean-square amplitude.
    pub noise: f64,
    /// Each column's noise is multiplied by a factor drawn from this range.
    pub noise_factors: [f64; 2],
    /// The standard deviation of each coordinate of a random centre.
    pub centre_spread: f64,
    /// Random mixing is standard normal; with this range, its columns are scaled to lengths in it.
    pub mixing_lengths: Option<[f64; 2]>,
    /// The least angle, in degrees, between two columns of random mixing.
    pub least_angle: f64,
    /// The share of cells that are removed.
    pub missing: f64,
    /// The share of rows that are replaced by wild values.
    pub wild: f64,
    /// The standard deviation of wild values, in standard deviations of their column.
    pub wild_size: f64,
    /// The distributions that random sources are picked from.
    pub pool: Vec<Source>,
    /// The clusters.
    pub clusters: Vec<ClusterRecipe>,
}

/// One cluster of a [`Recipe`]. What is not given is drawn.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct ClusterRecipe {
    /// Its rows.
    pub rows: Option<Rows>,
    /// Its sources.
    pub sources: Vec<Source>,
    /// How many more sources to pick from the pool.
    pub random_sources: usize,
    /// One list for each column, with one number for each source.
    pub mixing: Option<Vec<Vec<f64>>>,
    /// One number for each column.
    pub centre: Option<Vec<f64>>,
}

/// A number of rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(
    untagged,
    expecting = "expected a whole number, or a range such as [200, 400]"
)]
pub enum Rows {
    /// Exactly this many.
    Exactly(usize),
    /// A number drawn from this range, ends included.
    Between([usize; 2]),
}

impl Rows {
    pub(super) fn range(self) -> [usize; 2] {
        match self {
            Self::Exactly(rows) => [rows; 2],
            Self::Between(range) => range,
        }
    }

    fn check(self, key: &str) -> Result<usize> {
        let [least, most] = self.range();
        require(
            2 <= least && least <= most,
            key,
            "must be at least 2, and a range must not fall",
        )?;
        Ok(most)
    }
}

impl Default for Recipe {
    fn default() -> Self {
        Self {
            columns: 2,
            rows: Rows::Exactly(300),
            noise: 0.01,
            noise_factors: [1.0, 1.0],
            centre_spread: 1.0,
            mixing_lengths: None,
            least_angle: 0.0,
            missing: 0.0,
            wild: 0.0,
            wild_size: 20.0,
            pool: vec![
                Source::Laplace {},
                Source::Uniform {},
                Source::Gamma { shape: 2.0 },
                Source::Gamma { shape: 1.0 },
                Source::Beta { a: 2.0, b: 5.0 },
                Source::Beta { a: 1.0, b: 3.0 },
                Source::GeneralisedGaussian { power: 0.7 },
                Source::RectifiedGaussian { power: 1.5 },
            ],
            clusters: Vec::new(),
        }
    }
}

impl Recipe {
    /// Refuses a recipe that cannot be drawn, naming the key.
    pub fn check(&self) -> Result<()> {
        require(self.columns > 0, "columns", "must be at least 1")?;
        require(
            !self.clusters.is_empty(),
            "clusters",
            "must list at least one cluster",
        )?;
        let sizes = [
            ("noise", self.noise),
            ("centre_spread", self.centre_spread),
            ("wild_size", self.wild_size),
        ];
        for (key, size) in sizes {
            require(
                (0.0..=LARGEST).contains(&size),
                key,
                "must be from 0 to 1e50",
            )?;
        }
        for (key, share) in [("missing", self.missing), ("wild", self.wild)] {
            require(
                (0.0..1.0).contains(&share),
                key,
                "is a share: at least 0 and less than 1",
            )?;
        }
        require(
            (0.0..90.0).contains(&self.least_angle),
            "least_angle",
            "must be at least 0 and less than 90 degrees",
        )?;
        for (key, range) in [
            ("noise_factors", Some(self.noise_factors)),
            ("mixing_lengths", self.mixing_lengths),
        ] {
            let rises = |[least, most]: [f64; 2]| 0.0 <= least && least <= most && most <= LARGEST;
            require(
                range.is_none_or(rises),
                key,
                "must be a range of sizes such as [0.5, 2]",
            )?;
        }
        self.pool
            .iter()
            .try_for_each(|source| source.check("pool"))?;
        let usual = self.rows.check("rows")?;
        let (mut rows, mut width) = (0_usize, self.columns);
        for (c, cluster) in self.clusters.iter().enumerate() {
            let key = |name: &str| format!("clusters.{c}.{name}");
            cluster.check(self, &key)?;
            rows = rows.saturating_add(
                cluster
                    .rows
                    .map_or(Ok(usual), |own| own.check(&key("rows")))?,
            );
            width = width.max(cluster.source_count());
        }
        require(
            width <= limits::MAX_COLUMNS,
            "columns",
            &format!("must be at most {}", limits::MAX_COLUMNS),
        )?;
        limits::check_shape(rows, width)
            .map_err(|cause| Error::setting("rows", format!("is too large: {cause}")))
    }
}

impl ClusterRecipe {
    pub(super) fn source_count(&self) -> usize {
        self.sources.len().saturating_add(self.random_sources)
    }

    fn check(&self, recipe: &Recipe, key: &dyn Fn(&str) -> String) -> Result<()> {
        let (columns, sources) = (recipe.columns, self.source_count());
        let has_sources = (1..=MAX_SOURCES).contains(&sources);
        require(
            has_sources,
            &key("sources"),
            &format!("and `random_sources` must give 1 to {MAX_SOURCES} sources"),
        )?;
        require(
            self.random_sources == 0 || !recipe.pool.is_empty(),
            "pool",
            "must not be empty",
        )?;
        self.sources
            .iter()
            .try_for_each(|source| source.check(&key("sources")))?;
        let is_list = |list: &Vec<f64>, length| {
            list.len() == length && list.iter().all(|x| x.abs() <= LARGEST)
        };
        require(
            self.centre
                .as_ref()
                .is_none_or(|centre| is_list(centre, columns)),
            &key("centre"),
            &format!("must have {columns} finite numbers, one for each column"),
        )?;
        let is_matrix =
            |rows: &Vec<_>| rows.len() == columns && rows.iter().all(|row| is_list(row, sources));
        require(
            self.mixing.as_ref().is_none_or(is_matrix),
            &key("mixing"),
            &format!(
                "must have {columns} lists, one for each column, of {sources} finite numbers, one for each source"
            ),
        )
    }
}

fn require(holds: bool, key: &str, message: &str) -> Result<()> {
    if holds {
        Ok(())
    } else {
        Err(Error::setting(key, message))
    }
}
