//! A small prototypical network (Snell, Swersky and Zemel, 2017): f(x) = x + relu(x W₁ + b) W₂.
//!
//! W₂ starts at 0, so the untrained network is the identity. Each step of Adam lowers the cross
//! entropy of one task's queries, given prototypes made of its other items.

use ldcc::Task;
use math::{linalg, softmax};
use ndarray::{Array2, ArrayView2, Axis, Zip};
use ndarray_rand::rand::Rng;
use ndarray_rand::rand_distr::StandardNormal;

/// Items of each class that make its prototype in training.
const SUPPORTS: usize = 3;
const WEIGHT_STREAM: u64 = 0x4E75 << 48;
/// Adam's usual rates of decay.
const DECAYS: (f64, f64) = (0.9, 0.999);

/// W₁, b as one row, and W₂.
type Weights = [Array2<f64>; 3];

pub(super) struct Network {
    weights: Weights,
    /// The root mean square of the training items' features, by which inputs are divided.
    unit: f64,
}

/// One step's items.
struct Episode {
    inputs: Array2<f64>,
    /// Classes × items: the weight of each item in each prototype.
    averaging: Array2<f64>,
    /// Each query's row and class.
    queries: Vec<(usize, usize)>,
}

impl Network {
    pub(super) fn new(features: ArrayView2<f64>, tasks: &[Task], hidden: usize, seed: u64) -> Self {
        let (width, mut random) = (features.ncols(), math::random(seed, WEIGHT_STREAM));
        let rows = || {
            tasks
                .iter()
                .flat_map(Task::classes)
                .flat_map(|(_, rows)| rows)
        };
        let squares: f64 = rows()
            .map(|&row| features.row(row).dot(&features.row(row)))
            .sum();
        let first = Array2::from_shape_simple_fn((width, hidden), || {
            random.sample::<f64, _>(StandardNormal) / (width as f64).sqrt()
        });
        Self {
            weights: [
                first,
                Array2::zeros((1, hidden)),
                Array2::zeros((hidden, width)),
            ],
            unit: (squares / (rows().count() * width) as f64)
                .sqrt()
                .max(f64::MIN_POSITIVE),
        }
    }

    pub(super) fn embed(&self, items: ArrayView2<f64>) -> Array2<f64> {
        self.forward((&items / self.unit).view()).1
    }

    /// Takes the tasks in turn, with other supports on each round.
    pub(super) fn train(
        &mut self,
        features: ArrayView2<f64>,
        tasks: &[Task],
        steps: usize,
        rate: f64,
    ) {
        let zeros = || {
            self.weights
                .each_ref()
                .map(|weight| Array2::<f64>::zeros(weight.raw_dim()))
        };
        let (mut means, mut squares) = (zeros(), zeros());
        for step in 0..steps {
            let episode = self.episode(features, &tasks[step % tasks.len()], step / tasks.len());
            let (_, gradients) = self.loss(&episode);
            let unbiased = |decay: f64| 1.0 - decay.powi(step as i32 + 1);
            let (pace, spread) = (rate / unbiased(DECAYS.0), unbiased(DECAYS.1).recip());
            for (part, gradient) in gradients.iter().enumerate() {
                Zip::from(&mut self.weights[part])
                    .and(&mut means[part])
                    .and(&mut squares[part])
                    .and(gradient)
                    .for_each(|weight, mean, square, &gradient| {
                        *mean = DECAYS.0 * *mean + (1.0 - DECAYS.0) * gradient;
                        *square = DECAYS.1 * *square + (1.0 - DECAYS.1) * gradient * gradient;
                        *weight -= pace * *mean / ((*square * spread).sqrt() + 1e-8);
                    });
            }
        }
    }

    fn episode(&self, features: ArrayView2<f64>, task: &Task, round: usize) -> Episode {
        let all: Vec<usize> = task.classes().flat_map(|(_, rows)| rows).copied().collect();
        let (mut averaging, mut queries, mut start) = (
            Array2::zeros((task.classes().len(), all.len())),
            Vec::new(),
            0,
        );
        for (class, (_, rows)) in task.classes().enumerate() {
            let supports = (rows.len() - 1).clamp(1, SUPPORTS);
            for position in 0..rows.len() {
                let item = start + (position + round * supports) % rows.len();
                match position < supports {
                    true => averaging[[class, item]] = 1.0 / supports as f64,
                    false => queries.push((item, class)),
                }
            }
            start += rows.len();
        }
        Episode {
            inputs: features.select(Axis(0), &all) / self.unit,
            averaging,
            queries,
        }
    }

    /// The hidden units and the outputs.
    fn forward(&self, inputs: ArrayView2<f64>) -> (Array2<f64>, Array2<f64>) {
        let [first, bias, second] = &self.weights;
        let hidden = (linalg::product(inputs, first.view()) + bias).mapv_into(|sum| sum.max(0.0));
        let outputs = linalg::product(hidden.view(), second.view()) + inputs;
        (hidden, outputs)
    }

    /// The queries' mean cross entropy, and its gradient.
    fn loss(&self, episode: &Episode) -> (f64, Weights) {
        let (hidden, outputs) = self.forward(episode.inputs.view());
        let prototypes = linalg::product(episode.averaging.view(), outputs.view());
        // Logits are −‖output − prototype‖² / 2√D, less a term that all classes share.
        let sharpness = (outputs.ncols() as f64).sqrt().recip();
        let logits = (linalg::product(outputs.view(), prototypes.t())
            - prototypes.pow2().sum_axis(Axis(1)) / 2.0)
            * sharpness;
        let (mut loss, mut by_logit) = (0.0, Array2::zeros(logits.raw_dim()));
        let share = (episode.queries.len() as f64).recip();
        for &(item, class) in &episode.queries {
            let mut probabilities = logits.row(item).to_vec();
            softmax(&mut probabilities);
            loss -= share * probabilities[class].ln();
            probabilities[class] -= 1.0;
            by_logit
                .row_mut(item)
                .scaled_add(share * sharpness, &ndarray::aview1(&probabilities));
        }
        let by_prototype = linalg::product(by_logit.t(), outputs.view())
            - &prototypes * &by_logit.sum_axis(Axis(0)).insert_axis(Axis(1));
        let by_output = linalg::product(by_logit.view(), prototypes.view())
            + linalg::product(episode.averaging.t(), by_prototype.view());
        let mut by_hidden = linalg::product(by_output.view(), self.weights[2].t());
        by_hidden.zip_mut_with(&hidden, |slope, &unit| *slope *= f64::from(unit > 0.0));
        let gradients = [
            linalg::product(episode.inputs.t(), by_hidden.view()),
            by_hidden.sum_axis(Axis(0)).insert_axis(Axis(0)),
            linalg::product(hidden.t(), by_output.view()),
        ];
        (loss, gradients)
    }
}

#[cfg(test)]
mod tests {
    use approx::assert_abs_diff_eq;

    use super::*;

    #[test]
    fn the_gradient_agrees_with_finite_differences() {
        let features = Array2::from_shape_fn((14, 3), |(row, column)| {
            ((row * row + 5 * column) as f64).sin()
        });
        let mut task = Task::default();
        for (class, rows) in [0..6, 6..8, 8..13, 13..14].into_iter().enumerate() {
            task.push_class(class, rows);
        }
        let tasks = [task];
        let mut network = Network::new(features.view(), &tasks, 5, 0);
        // At the start W₂ is 0, and so are the other two gradients.
        network.train(features.view(), &tasks, 5, 0.1);
        let episode = network.episode(features.view(), &tasks[0], 1);
        for (part, gradient) in network.loss(&episode).1.iter().enumerate() {
            assert!(gradient.iter().any(|slope| slope.abs() > 1e-3));
            for (index, &slope) in gradient.indexed_iter() {
                let mut moved = |by: f64| {
                    network.weights[part][index] += by;
                    network.loss(&episode).0
                };
                let (above, below, _) = (moved(1e-6), moved(-2e-6), moved(1e-6));
                assert_abs_diff_eq!(slope, (above - below) / 2e-6, epsilon = 1e-7);
            }
        }
    }
}
