//! A fitted cluster in the data's units, with sources of mean 0 and variance 1, strongest first.

use math::{LN_2PI, Normal};
use ndarray::{Array1, Array2, ArrayView1, Axis};

use crate::data::Scaling;
use crate::independent::posterior::{Analyser, SourceDensity};

/// A source is told from a Gaussian when its density gains this many nats over one, on all its
/// cluster's rows, and one more for each source that it could be mixed with.
const IDENTIFIED: f64 = 8.0;
/// Points on each side of a Gaussian, within 5 deviations, for the entropy of a density.
const QUADRATURE_POINTS: i32 = 20;

/// One cluster: x = centre + mixing · sources + noise.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Cluster {
    /// Its share of the rows that belong to any cluster.
    pub weight: f64,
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
    fn negentropy(&self, noise: f64) -> f64 {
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

/// How a reported source is read from the posterior's: (s at `index` − `mean`) / `unit`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Reading {
    index: usize,
    mean: f64,
    unit: f64,
}

impl Reading {
    pub(super) fn of(&self, sources: ArrayView1<f64>) -> f64 {
        (sources[self.index] - self.mean) / self.unit
    }

    fn gaussians(&self, density: &SourceDensity) -> Vec<Gaussian> {
        let read = |(weight, gaussian): (f64, Normal)| Gaussian {
            weight,
            mean: (gaussian.mean - self.mean) / self.unit,
            deviation: 1.0 / (gaussian.precision.sqrt() * self.unit.abs()),
        };
        let mut gaussians: Vec<Gaussian> = density.gaussians().map(read).collect();
        gaussians.sort_by(|a, b| a.mean.total_cmp(&b.mean));
        gaussians
    }
}

pub(super) fn describe(
    cluster: &Analyser,
    weight: f64,
    scaling: &Scaling,
) -> (Cluster, Vec<Reading>) {
    let precisions = cluster.precisions();
    let in_units = &cluster.mixing.mean * &scaling.scale.view().insert_axis(Axis(1));
    let read = |(index, source): (usize, &SourceDensity)| {
        let column = in_units.column(index);
        let largest = column.fold(0.0, |largest: f64, &entry| {
            if entry.abs() > largest.abs() {
                entry
            } else {
                largest
            }
        });
        let length = column.fold(0.0, |length: f64, &entry| length.hypot(entry));
        (
            length * source.variance.sqrt(),
            Reading {
                index,
                mean: source.mean,
                unit: source.variance.sqrt().copysign(largest),
            },
        )
    };
    let mut readings: Vec<(f64, Reading)> = cluster.sources.iter().enumerate().map(read).collect();
    readings.sort_by(|a, b| b.0.total_cmp(&a.0));

    let (columns, count) = in_units.dim();
    let (unmixing, ratios) = (
        cluster.mixing.unmixing(&precisions),
        cluster.signal_to_noise(),
    );
    let means: Array1<f64> = cluster.sources.iter().map(|source| source.mean).collect();
    let source = |&(strength, reading): &(f64, Reading)| {
        let source = Source {
            strength,
            gaussians: reading.gaussians(&cluster.sources[reading.index]),
            near_gaussian: false,
        };
        Source {
            near_gaussian: cluster.rows * source.negentropy(1.0 / ratios[reading.index])
                < IDENTIFIED + count as f64,
            ..source
        }
    };
    let described = Cluster {
        weight,
        centre: Array1::from_shape_fn(columns, |n| {
            scaling.offset[n] + scaling.scale[n] * cluster.mixing.fitted(n, means.view())
        }),
        mixing: Array2::from_shape_fn((columns, count), |(n, m)| {
            in_units[(n, readings[m].1.index)] * readings[m].1.unit
        }),
        unmixing: Array2::from_shape_fn((count, columns), |(m, n)| {
            unmixing[(readings[m].1.index, n)] / (readings[m].1.unit * scaling.scale[n])
        }),
        noise: Array1::from_shape_fn(columns, |n| scaling.scale[n] / precisions[n].sqrt()),
        sources: readings.iter().map(source).collect(),
    };
    (
        described,
        readings.into_iter().map(|(_, reading)| reading).collect(),
    )
}
