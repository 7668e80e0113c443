//! Distances from elsewhere that the studies compare with. They use all the features and no model.

use std::collections::HashMap;

use ldcc::{Task, Tasks};
use math::{best_assignment, linalg};
use ndarray::{Array1, Array2, ArrayView2, Axis};

use crate::Result;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Baseline {
    /// The squared distance between the tasks' mean items.
    FullMean,
    /// The squared 2-Wasserstein distance between Gaussians fitted to the tasks.
    Bures,
    /// Alvarez-Melis and Fusi, 2020: optimal transport of the items, where moving one costs its
    /// squared distance plus the Bures distance between the two classes.
    Otdd,
}

impl Baseline {
    pub(super) const ALL: [Self; 3] = [Self::FullMean, Self::Bures, Self::Otdd];

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::FullMean => "full_mean",
            Self::Bures => "bures",
            Self::Otdd => "otdd",
        }
    }

    /// The distance of each pair of a query and a task of the pool. Pairs of one task of the pool
    /// should stand together, so that it is prepared once.
    pub(super) fn distances(
        self,
        queries: &Tasks,
        pool: &Tasks,
        pairs: &[(usize, usize)],
    ) -> Result<Vec<f64>> {
        const MOST_KEPT: usize = 16;
        let (mut kept, mut distances) = (HashMap::new(), Vec::new());
        for run in pairs.chunk_by(|a, b| a.1 == b.1) {
            let other = Cloud::of(pool.features(), &pool.get(run[0].1)?);
            if kept.len() > MOST_KEPT {
                kept.clear();
            }
            for &(query, _) in run {
                let task = queries.get(query)?;
                let own = kept
                    .entry(query)
                    .or_insert_with(|| Cloud::of(queries.features(), &task));
                distances.push(match self {
                    Self::FullMean => own.whole.gap(&other.whole),
                    Self::Bures => own.whole.bures(&other.whole),
                    Self::Otdd => own.transport(&other),
                });
            }
        }
        Ok(distances)
    }

    /// Queries × pool.
    pub(super) fn matrix(self, queries: &Tasks, pool: &Tasks) -> Result<Array2<f64>> {
        let rows = queries.count();
        let pairs: Vec<_> = (0..rows * pool.count())
            .map(|pair| (pair % rows, pair / rows))
            .collect();
        let distances = self.distances(queries, pool, &pairs)?;
        Ok(Array2::from_shape_fn(
            (rows, pool.count()),
            |(query, task)| distances[task * rows + query],
        ))
    }
}

struct Gaussian {
    mean: Array1<f64>,
    /// A, with AᵀA the covariance.
    factor: Array2<f64>,
}

impl Gaussian {
    fn of(items: Array2<f64>) -> Self {
        let count = items.nrows() as f64;
        let mean = items.sum_axis(Axis(0)) / count;
        Self {
            factor: (items - &mean) / count.sqrt(),
            mean,
        }
    }

    fn gap(&self, other: &Self) -> f64 {
        (&self.mean - &other.mean).pow2().sum()
    }

    /// tr (Σ^½ Σ′ Σ^½)^½ is the sum of the singular values of A A′ᵀ, which has only items × items.
    fn bures(&self, other: &Self) -> f64 {
        let cross = linalg::product(self.factor.view(), other.factor.t());
        let shared = linalg::eigen(linalg::product(cross.view(), cross.t()).view()).map_or(
            f64::NAN,
            |squares| {
                squares
                    .values
                    .iter()
                    .map(|square| square.max(0.0).sqrt())
                    .sum()
            },
        );
        self.gap(other) + self.factor.pow2().sum() + other.factor.pow2().sum() - 2.0 * shared
    }
}

struct Cloud {
    items: Array2<f64>,
    class_of: Vec<usize>,
    classes: Vec<Gaussian>,
    whole: Gaussian,
}

impl Cloud {
    fn of(features: ArrayView2<f64>, task: &Task) -> Self {
        let classes = || task.classes().map(|(_, rows)| rows);
        let items = features.select(Axis(0), &classes().collect::<Vec<_>>().concat());
        Self {
            class_of: classes()
                .enumerate()
                .flat_map(|(class, rows)| vec![class; rows.len()])
                .collect(),
            classes: classes()
                .map(|rows| Gaussian::of(features.select(Axis(0), rows)))
                .collect(),
            whole: Gaussian::of(items.clone()),
            items,
        }
    }

    /// Between equally many items, the optimal transport is an assignment. The larger task is thinned evenly.
    fn transport(&self, other: &Self) -> f64 {
        let labels = Array2::from_shape_fn((self.classes.len(), other.classes.len()), |(a, b)| {
            self.classes[a].bures(&other.classes[b])
        });
        let count = self.items.nrows().min(other.items.nrows());
        let [(own, own_class), (theirs, their_class)] = [self, other].map(|cloud| {
            let rows: Vec<usize> = (0..count)
                .map(|item| item * cloud.items.nrows() / count)
                .collect();
            let classes: Vec<usize> = rows.iter().map(|&row| cloud.class_of[row]).collect();
            (
                cloud.items.select(Axis(0), &rows) - &self.whole.mean,
                classes,
            )
        });
        let products = linalg::product(own.view(), theirs.t());
        let gains = Array2::from_shape_fn((count, count), |(a, b)| {
            2.0 * products[[a, b]] - labels[[own_class[a], their_class[b]]]
        });
        let matched = best_assignment(gains.view())
            .into_iter()
            .flatten()
            .enumerate();
        (own.pow2().sum() + theirs.pow2().sum() - matched.map(|(a, b)| gains[[a, b]]).sum::<f64>())
            / count as f64
    }
}

#[cfg(test)]
mod tests {
    use approx::assert_abs_diff_eq;
    use ndarray::array;

    use super::*;

    #[test]
    fn on_a_line_the_baselines_have_their_closed_forms() {
        // Means 3 and 10, deviations √5 and √20; the second task lists its classes the other way round.
        let features = array![[0.0], [2.0], [4.0], [6.0], [16.0], [12.0], [8.0], [4.0]];
        let tasks = Tasks::drawn(features.view(), 2, |index, task| {
            (0..2).for_each(|class| {
                task.push_class(class, (0..2).map(|shot| 4 * index + 2 * class + shot))
            });
        })
        .unwrap();
        // Sorted items move by 4, 6, 8 and 10, and their classes by 5 and 9, with deviations 1 and 2.
        let transport = (16.0 + 36.0 + 64.0 + 100.0) / 4.0 + (26.0 + 82.0) / 2.0;
        for (baseline, expected) in Baseline::ALL.into_iter().zip([49.0, 49.0 + 5.0, transport]) {
            let found = baseline.matrix(&tasks, &tasks).unwrap();
            assert_abs_diff_eq!(found[[0, 1]], expected, epsilon = 1e-5);
            assert_abs_diff_eq!(found[[1, 1]], 0.0, epsilon = 1e-5);
        }
    }
}
