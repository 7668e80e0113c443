//! Drawing new rows from a model.

use math::Random;
use ndarray::{Array1, Array2};
use ndarray_rand::rand::Rng;
use ndarray_rand::rand_distr::{StandardNormal, StudentT};

use super::fitted::Model;

/// An index drawn by weights that sum to 1.
fn draw(mut weights: impl ExactSizeIterator<Item = f64>, random: &mut Random) -> usize {
    let (last, mut left) = (weights.len() - 1, random.random::<f64>());
    let passed = |weight: f64| {
        left -= weight;
        left < 0.0
    };
    weights.position(passed).unwrap_or(last)
}

impl Model {
    /// `count` rows drawn from the clusters, without outliers, and the cluster of each.
    pub fn sample(&self, count: usize, seed: u64) -> (Array2<f64>, Vec<usize>) {
        let (mut random, scaling) = (math::random(seed, 0), &self.context.scaling);
        let student = self
            .degrees_of_freedom()
            .and_then(|freedom| StudentT::new(freedom).ok());
        let (mut rows, mut labels) = (
            Array2::zeros((count, self.columns())),
            Vec::with_capacity(count),
        );
        for mut row in rows.rows_mut() {
            let c = draw(
                self.clusters.iter().map(|cluster| cluster.weight),
                &mut random,
            );
            let cluster = &self.clusters[c];
            let noise = |deviation: f64| match student {
                Some(student) => deviation * random.sample(student),
                None => deviation * random.sample::<f64, _>(StandardNormal),
            };
            let noise: Array1<f64> = (&cluster.noise / &scaling.scale).mapv(noise);
            // New rows obey the data's dependences.
            let excess = scaling
                .dependences
                .t()
                .dot(&scaling.dependences.dot(&noise));
            row.assign(&(&cluster.centre + (noise - excess) * &scaling.scale));
            for (source, column) in cluster.sources.iter().zip(cluster.mixing.columns()) {
                let gaussian = source.gaussians[draw(
                    source.gaussians.iter().map(|gaussian| gaussian.weight),
                    &mut random,
                )];
                row.scaled_add(
                    gaussian.mean + gaussian.deviation * random.sample::<f64, _>(StandardNormal),
                    &column,
                );
            }
            labels.push(c);
        }
        (rows, labels)
    }
}
