//! k-means from a greedy k-means++ start.

use ndarray::{Array1, Array2, ArrayView2, Axis};
use ndarray_rand::rand::Rng;

use crate::{Random, linalg};

/// What [`kmeans`] found.
#[derive(Clone, Debug)]
pub struct Clustering {
    /// Clusters × columns. A cluster that ends with no rows keeps its last centre.
    pub centres: Array2<f64>,
    /// Each row's cluster.
    pub labels: Vec<usize>,
    /// The weighted sum of squared distances to the centres.
    pub inertia: f64,
}

/// Clusters one or more finite rows, with optional positive weights, in at most `iterations` rounds.
pub fn kmeans(
    rows: ArrayView2<f64>,
    weights: Option<&[f64]>,
    clusters: usize,
    iterations: usize,
    random: &mut Random,
) -> Clustering {
    let weights = weights.map_or_else(|| vec![1.0; rows.nrows()], <[f64]>::to_vec);
    // Distances come from products, which lose their digits far from the origin.
    let origin = rows.row(0);
    let rows = &rows - &origin;
    let points = Points {
        squares: rows.rows().into_iter().map(|row| row.dot(&row)).collect(),
        rows,
        weights,
    };
    let mut found = points.assign(points.seeds(clusters, random));
    for _ in 0..iterations {
        let next = points.assign(points.means(&found));
        let settled = next.labels == found.labels;
        found = next;
        if settled {
            break;
        }
    }
    found.centres += &origin;
    found
}

struct Points {
    rows: Array2<f64>,
    squares: Array1<f64>,
    weights: Vec<f64>,
}

impl Points {
    /// Squared distances, centres × rows.
    fn distances(&self, centres: ArrayView2<f64>) -> Array2<f64> {
        let mut distances = linalg::product(centres, self.rows.t());
        for (mut line, centre) in distances.rows_mut().into_iter().zip(centres.rows()) {
            let square = centre.dot(&centre);
            line.zip_mut_with(&self.squares, |d, own| {
                *d = (own + square - 2.0 * *d).max(0.0)
            });
        }
        distances
    }

    fn seeds(&self, clusters: usize, random: &mut Random) -> Array2<f64> {
        let trials = 2 + (clusters as f64).ln() as usize;
        let mut chosen = Vec::with_capacity(clusters);
        let mut costs = vec![f64::INFINITY; self.weights.len()];
        for seed in 0..clusters {
            let (odds, trials) = if seed == 0 {
                (&self.weights, 1)
            } else {
                (&costs, trials)
            };
            let candidates: Vec<usize> = (0..trials).map(|_| draw(odds, random)).collect();
            let distances = self.distances(self.rows.select(Axis(0), &candidates).view());
            let mut best = (f64::INFINITY, candidates[0], costs.clone());
            for (&candidate, line) in candidates.iter().zip(distances.rows()) {
                let lowered: Vec<f64> = (0..costs.len())
                    .map(|t| costs[t].min(self.weights[t] * line[t]))
                    .collect();
                let total = lowered.iter().sum();
                if total < best.0 {
                    best = (total, candidate, lowered);
                }
            }
            chosen.push(best.1);
            costs = best.2;
        }
        self.rows.select(Axis(0), &chosen)
    }

    fn assign(&self, centres: Array2<f64>) -> Clustering {
        let mut nearest = vec![f64::INFINITY; self.weights.len()];
        let mut labels = vec![0; nearest.len()];
        for (cluster, line) in self
            .distances(centres.view())
            .rows()
            .into_iter()
            .enumerate()
        {
            for ((nearest, label), &distance) in nearest.iter_mut().zip(&mut labels).zip(line) {
                if distance < *nearest {
                    (*nearest, *label) = (distance, cluster);
                }
            }
        }
        let inertia = nearest.iter().zip(&self.weights).map(|(d, w)| d * w).sum();
        Clustering {
            centres,
            labels,
            inertia,
        }
    }

    fn means(&self, found: &Clustering) -> Array2<f64> {
        let mut shares = Array2::zeros((found.centres.nrows(), self.weights.len()));
        for (row, &label) in found.labels.iter().enumerate() {
            shares[(label, row)] = self.weights[row];
        }
        let mut means = linalg::product(shares.view(), self.rows.view());
        for (cluster, mut mean) in means.rows_mut().into_iter().enumerate() {
            match shares.row(cluster).sum() {
                0.0 => mean.assign(&found.centres.row(cluster)),
                total => mean /= total,
            }
        }
        means
    }
}

/// An index drawn in proportion to `odds`; the last one if they are all 0.
fn draw(odds: &[f64], random: &mut Random) -> usize {
    let mut left = random.random::<f64>() * odds.iter().sum::<f64>();
    let passed = |odds: &f64| {
        left -= odds;
        left < 0.0
    };
    odds.iter().position(passed).unwrap_or(odds.len() - 1)
}
