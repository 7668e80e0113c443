//! Tasks drawn from the LDCC model itself, with known parameters.

use math::{Random, linalg, softmax};
use ndarray::{Array1, Array2, ArrayView1};
use ndarray_rand::rand::Rng;
use ndarray_rand::rand_distr::{Distribution, Gamma, StandardNormal};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::sampler::Sampling;
use super::setting::require;
use crate::Result;

/// The sequence whose first stream gives the parameters.
const PARAMETER_SEQUENCE: u16 = u16::MAX;
/// The most numbers in one set of generated tasks: 4 GiB.
const MOST_NUMBERS: usize = 1 << 29;

/// A family of LDCC models, in which each task theme favours its own image themes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct ThemeOptions {
    /// K.
    pub image_themes: usize,
    /// L. Task theme l favours the image themes k with k mod L = l.
    pub task_themes: usize,
    /// D.
    pub features: usize,
    /// The standard deviation of each entry of the means. Covariances have eigenvalues from 0.5 to 1.5.
    pub separation: f64,
    /// α of a favoured image theme, give or take a quarter.
    pub favoured_alpha: f64,
    /// α of the others, likewise.
    pub other_alpha: f64,
    /// δ.
    pub delta: f64,
}

impl Default for ThemeOptions {
    fn default() -> Self {
        Self {
            image_themes: 6,
            task_themes: 3,
            features: 8,
            separation: 2.0,
            favoured_alpha: 4.0,
            other_alpha: 0.4,
            delta: 0.5,
        }
    }
}

impl ThemeOptions {
    /// Refuses values out of range.
    pub fn check(&self) -> Result<()> {
        require(
            "image_themes",
            (1..=256).contains(&self.image_themes),
            "from 1 to 256",
        )?;
        require(
            "task_themes",
            (1..=256).contains(&self.task_themes),
            "from 1 to 256",
        )?;
        require(
            "features",
            (1..=1024).contains(&self.features),
            "from 1 to 1024",
        )?;
        require(
            "separation",
            (0.0..=1e6).contains(&self.separation),
            "from 0 to 1e6",
        )?;
        for (key, value) in [
            ("favoured_alpha", self.favoured_alpha),
            ("other_alpha", self.other_alpha),
            ("delta", self.delta),
        ] {
            require(key, (1e-6..=1e6).contains(&value), "from 1e-6 to 1e6")?;
        }
        Ok(())
    }
}

/// The parameters of one model.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Themes {
    /// μ, K × D.
    pub means: Array2<f64>,
    /// Each Σ.
    pub covariances: Vec<Array2<f64>>,
    /// α, L × K.
    pub alpha: Array2<f64>,
    /// A with AAᵀ = Σ, for each theme.
    factors: Vec<Array2<f64>>,
    delta: f64,
    seed: u64,
}

/// Generated tasks, one after another.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct GeneratedTasks {
    /// Items × features.
    pub features: Array2<f64>,
    /// Each item's task.
    pub task: Vec<usize>,
    /// Each item's class, numbered across all tasks.
    pub class: Vec<usize>,
    /// Each class's true task theme.
    pub class_themes: Vec<usize>,
}

impl Themes {
    /// One model of the family.
    pub fn new(options: &ThemeOptions, seed: u64) -> Result<Self> {
        options.check()?;
        let ThemeOptions {
            image_themes,
            task_themes,
            features,
            ..
        } = *options;
        let random = &mut Sampling::stream(seed, PARAMETER_SEQUENCE, 0);
        let means = normals((image_themes, features), random) * options.separation;
        let factor = |_| {
            // The eigenvectors of a Wishart matrix are a uniformly random rotation.
            let noise = normals((features, features), random);
            let axes = linalg::eigen(linalg::product(noise.t(), noise.view()).view())
                .expect("finite")
                .vectors;
            axes * Array1::from_shape_simple_fn(features, || {
                random.random_range(0.5..1.5_f64).sqrt()
            })
        };
        let factors: Vec<_> = (0..image_themes).map(factor).collect();
        let covariances = factors
            .iter()
            .map(|factor| linalg::product(factor.view(), factor.t()))
            .collect();
        let alpha = Array2::from_shape_fn((task_themes, image_themes), |(l, k)| {
            let level = if k % task_themes == l {
                options.favoured_alpha
            } else {
                options.other_alpha
            };
            level * random.random_range(0.75..1.25)
        });
        Ok(Self {
            means,
            covariances,
            alpha,
            factors,
            delta: options.delta,
            seed,
        })
    }

    /// Draws tasks. Sequences with different numbers are independent.
    pub fn tasks(&self, sampling: &Sampling, sequence: u16) -> Result<GeneratedTasks> {
        sampling.check()?;
        let (dimensions, shots) = (self.means.ncols(), sampling.shots);
        let size = [sampling.max_ways, shots, dimensions]
            .into_iter()
            .fold(sampling.count, usize::saturating_mul);
        require(
            "count",
            size <= MOST_NUMBERS,
            &format!("lower: count × max_ways × shots × features may not pass {MOST_NUMBERS}"),
        )?;
        let draw =
            |task: usize| self.task(sampling, &mut Sampling::stream(self.seed, sequence, task));
        let drawn: Vec<_> = (0..sampling.count).into_par_iter().map(draw).collect();
        let (mut values, mut task, mut class_themes) = (Vec::new(), Vec::new(), Vec::new());
        for (index, (items, themes)) in drawn.into_iter().enumerate() {
            task.resize(task.len() + themes.len() * shots, index);
            values.extend(items);
            class_themes.extend(themes);
        }
        let features =
            Array2::from_shape_vec((task.len(), dimensions), values).expect("whole rows");
        Ok(GeneratedTasks {
            features,
            class: (0..task.len()).map(|row| row / shots).collect(),
            task,
            class_themes,
        })
    }

    /// One task's items, row after row, and its classes' themes.
    fn task(&self, sampling: &Sampling, random: &mut Random) -> (Vec<f64>, Vec<usize>) {
        let phi = dirichlet(
            Array1::from_elem(self.alpha.nrows(), self.delta).view(),
            random,
        );
        let (mut items, mut themes) = (Vec::new(), Vec::new());
        for _ in 0..random.random_range(sampling.fewest_ways()..=sampling.max_ways) {
            let theme = categorical(&phi, random);
            let theta = dirichlet(self.alpha.row(theme), random);
            for white in normals((sampling.shots, self.means.ncols()), random).rows() {
                let k = categorical(&theta, random);
                items.extend(
                    self.factors[k]
                        .rows()
                        .into_iter()
                        .zip(self.means.row(k))
                        .map(|(row, mean)| mean + row.dot(&white)),
                );
            }
            themes.push(theme);
        }
        (items, themes)
    }
}

fn normals(shape: (usize, usize), random: &mut Random) -> Array2<f64> {
    Array2::from_shape_simple_fn(shape, || random.sample(StandardNormal))
}

/// Works on logarithms, by Gamma(a) = Gamma(a + 1) · U^(1/a), because draws of small a underflow.
fn dirichlet(concentration: ArrayView1<f64>, random: &mut Random) -> Vec<f64> {
    let ln_gamma_draw = |&a: &f64| {
        let boosted: f64 = Gamma::new(a + 1.0, 1.0)
            .expect("a checked shape")
            .sample(random);
        boosted.ln() + (1.0 - random.random::<f64>()).ln() / a
    };
    let mut shares: Vec<f64> = concentration.iter().map(ln_gamma_draw).collect();
    softmax(&mut shares);
    shares
}

fn categorical(shares: &[f64], random: &mut Random) -> usize {
    let mut left: f64 = random.random();
    let passed = |share: &f64| {
        left -= share;
        left < 0.0
    };
    shares.iter().position(passed).unwrap_or(shares.len() - 1)
}
