//! Synthetic mixtures of independent components, with their truth.
//!
//! ```
//! let recipe: datasets::mixture::Recipe = toml::from_str(
//!     "columns = 3\nrows = 100\nclusters = [{ random_sources = 2 }, { random_sources = 1 }]",
//! )?;
//! assert_eq!(recipe.draw(7)?.data.dim(), (200, 3));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod recipe;
mod source;

use math::{Random, linalg, random};
use ndarray::{Array1, Array2};
use ndarray_rand::rand::Rng;
use ndarray_rand::rand::seq::{SliceRandom, index};
use ndarray_rand::rand_distr::StandardNormal;

pub use recipe::{ClusterRecipe, Recipe, Rows};
pub use source::Source;

use crate::error::{Error, Result};

/// The first of the generator's random streams, far from those that a fit with the same seed uses.
const STREAMS: u64 = 0xDA7A << 48;

/// Drawn data and how it was made.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Mixture {
    /// Rows × columns, with the clusters shuffled together and NaN in removed cells.
    pub data: Array2<f64>,
    /// The row, column and value of each removed cell.
    pub removed: Vec<(usize, usize, f64)>,
    /// Each row's cluster, or `None` if it was replaced by wild values.
    pub cluster: Vec<Option<usize>>,
    /// The clusters, in the recipe's order.
    pub clusters: Vec<Cluster>,
}

/// The truth about one cluster.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Cluster {
    /// The rows of the data that were drawn from it, in order.
    pub rows: Vec<usize>,
    /// Those rows × sources.
    pub sources: Array2<f64>,
    /// Each source's distribution.
    pub kinds: Vec<Source>,
    /// Columns × sources.
    pub mixing: Array2<f64>,
    /// Its mean.
    pub centre: Array1<f64>,
}

impl Recipe {
    /// Draws a mixture. Structure, noise, wild rows and gaps have separate random streams, so that
    /// changing the amount of one leaves the others as they were.
    pub fn draw(&self, seed: u64) -> Result<Mixture> {
        self.check()?;
        let stream = |part: u64| random(seed, STREAMS + part);
        let mut rng = stream(0);
        let factors =
            Array1::from_shape_simple_fn(self.columns, || between(self.noise_factors, &mut rng));
        let mut cluster = Vec::new();
        for (c, recipe) in self.clusters.iter().enumerate() {
            let [least, most] = recipe.rows.unwrap_or(self.rows).range();
            cluster.resize(cluster.len() + rng.random_range(least..=most), Some(c));
        }
        cluster.shuffle(&mut rng);

        let mut data = Array2::zeros((cluster.len(), self.columns));
        let (mut clusters, mut noise_rng) = (Vec::new(), stream(1));
        for (c, recipe) in self.clusters.iter().enumerate() {
            let rows = (0..cluster.len())
                .filter(|&t| cluster[t] == Some(c))
                .collect();
            let truth = self.draw_cluster(recipe, rows, &mut stream(4 + c as u64))?;
            let clean = linalg::product(truth.sources.view(), truth.mixing.t());
            let noise = &factors * (self.noise * clean.std(0.0));
            for (&t, clean) in truth.rows.iter().zip(clean.rows()) {
                for (n, cell) in data.row_mut(t).iter_mut().enumerate() {
                    *cell = clean[n] + truth.centre[n] + noise[n] * normal(&mut noise_rng);
                }
            }
            clusters.push(truth);
        }
        let mut mixture = Mixture {
            data,
            removed: Vec::new(),
            cluster,
            clusters,
        };
        mixture.make_wild(self.wild, self.wild_size, &mut stream(2));
        mixture.remove_cells(self.missing, &mut stream(3));
        Ok(mixture)
    }

    fn draw_cluster(
        &self,
        recipe: &ClusterRecipe,
        rows: Vec<usize>,
        rng: &mut Random,
    ) -> Result<Cluster> {
        let mut kinds = recipe.sources.clone();
        kinds.extend(
            (0..recipe.random_sources).map(|_| self.pool[rng.random_range(0..self.pool.len())]),
        );
        let mixing = match &recipe.mixing {
            Some(given) => Array2::from_shape_fn((self.columns, kinds.len()), |(n, m)| given[n][m]),
            None => self.draw_mixing(kinds.len(), rng)?,
        };
        let centre = match &recipe.centre {
            Some(given) => Array1::from(given.clone()),
            None => Array1::from_shape_simple_fn(self.columns, || self.centre_spread * normal(rng)),
        };
        let mut values = Vec::new();
        kinds
            .iter()
            .for_each(|kind| kind.draw(rows.len(), rng, &mut values));
        let sources = Array2::from_shape_vec((kinds.len(), rows.len()), values)
            .expect("one run of values per source");
        Ok(Cluster {
            rows,
            sources: sources.reversed_axes(),
            kinds,
            mixing,
            centre,
        })
    }

    fn draw_mixing(&self, sources: usize, rng: &mut Random) -> Result<Array2<f64>> {
        const ATTEMPTS: usize = 1000;
        let largest_cosine = self.least_angle.to_radians().cos();
        let mut mixing = Array2::zeros((self.columns, sources));
        let mut directions: Vec<Array1<f64>> = Vec::new();
        for mut column in mixing.columns_mut() {
            let attempt = |_| {
                let drawn = Array1::from_shape_simple_fn(self.columns, || normal(rng));
                let length = drawn.dot(&drawn).sqrt();
                let direction = drawn / length;
                let is_apart = |other: &Array1<f64>| other.dot(&direction).abs() <= largest_cosine;
                (self.least_angle == 0.0 || directions.iter().all(is_apart))
                    .then_some((direction, length))
            };
            let Some((direction, length)) = (0..ATTEMPTS).find_map(attempt) else {
                let message = format!(
                    "is too large for {sources} sources in {} columns",
                    self.columns
                );
                return Err(Error::setting("least_angle", message));
            };
            column.assign(
                &(&direction
                    * self
                        .mixing_lengths
                        .map_or(length, |range| between(range, rng))),
            );
            directions.push(direction);
        }
        Ok(mixing)
    }
}

impl Mixture {
    fn make_wild(&mut self, share: f64, size: f64, rng: &mut Random) {
        let rows = self.data.nrows();
        let chosen = index::sample(rng, rows, (share * rows as f64).round() as usize);
        if chosen.is_empty() {
            return;
        }
        for mut column in self.data.columns_mut() {
            let (mean, deviation) = (column.sum() / rows as f64, column.std(0.0));
            chosen
                .iter()
                .for_each(|t| column[t] = mean + size * deviation * normal(rng));
        }
        chosen.iter().for_each(|t| self.cluster[t] = None);
    }

    fn remove_cells(&mut self, share: f64, rng: &mut Random) {
        for ((row, column), cell) in self.data.indexed_iter_mut() {
            if share > 0.0 && rng.random_bool(share) {
                self.removed
                    .push((row, column, std::mem::replace(cell, f64::NAN)));
            }
        }
    }
}

fn normal(rng: &mut Random) -> f64 {
    rng.sample(StandardNormal)
}

fn between([least, most]: [f64; 2], rng: &mut Random) -> f64 {
    least + (most - least) * rng.random::<f64>()
}
