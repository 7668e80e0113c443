//! Starting values, which the paper leaves open.
//!
//! Image themes start as k-means clusters of the items. Task themes start as k-means clusters of
//! the classes' square-rooted shares of those; equal rows of α would never separate.

use math::{Monitor, Random, dirichlet, kmeans, ordered_reduce};
use ndarray::{Array1, Array2, ArrayView2, Axis};
use rayon::prelude::*;

use super::batch::Ascent;
use super::sample::Sample;
use crate::error::{Error, Result, proceed};
use crate::image_theme::{ImageTheme, Moments};
use crate::options::Options;
use crate::parameters::Parameters;
use crate::statistics::Statistics;

pub(super) const KMEANS_ROUNDS: usize = 25;
/// Clustering the classes is so cheap that each start takes the best of several.
const CLASS_CLUSTERINGS: usize = 3;
/// Added to a class's counts before α exists: Jeffreys' prior.
const PSEUDO_COUNT: f64 = 0.5;

pub(super) struct Starts<'a, 'b> {
    pub(super) sample: &'a Sample<'b>,
    /// The sample's leading principal components, on which k-means runs.
    pub(super) coordinates: ArrayView2<'a, f64>,
    pub(super) options: &'a Options,
    pub(super) floor: f64,
    pub(super) seed: u64,
}

struct Best {
    parameters: Parameters,
    bound: f64,
    all_bounds: Vec<f64>,
}

impl Starts<'_, '_> {
    /// The start with the highest bound after a few iterations on the sample, and every start's bound.
    pub(super) fn best(&self, monitor: &dyn Monitor) -> Result<(Parameters, Vec<f64>)> {
        let (
            Options {
                restarts,
                start_iterations,
                tolerance,
                ..
            },
            tasks,
        ) = (self.options, &self.sample.tasks);
        monitor.begin("starts", *restarts as u64);
        let attempt = |restart: usize| {
            proceed(monitor)?;
            let start = self.draw(&mut math::random(self.seed, 1 + restart as u64))?;
            let mut ascent = Ascent::new(start, tasks, monitor)?;
            for _ in 0..*start_iterations {
                if ascent.iterate(tasks, monitor)? < *tolerance {
                    break;
                }
            }
            monitor.advance(1);
            let bound = ascent.statistics.bound.per_item();
            Ok(Best {
                parameters: ascent.parameters,
                bound,
                all_bounds: vec![bound],
            })
        };
        let better = |earlier: Result<Best>, later: Result<Best>| {
            let (earlier, later) = (earlier?, later?);
            let all_bounds = [&earlier.all_bounds[..], &later.all_bounds[..]].concat();
            // Starts that found the same themes in another order differ by rounding alone, which
            // must not pick between them: it changes with the data's units.
            let winner = if later.bound > earlier.bound + 1e-6 {
                later
            } else {
                earlier
            };
            Ok(Best {
                all_bounds,
                ..winner
            })
        };
        let best = ordered_reduce(*restarts, 1, attempt, better).ok_or(Error::NoTasks)??;
        Ok((best.parameters, best.all_bounds))
    }

    fn draw(&self, random: &mut Random) -> Result<Parameters> {
        let Options {
            image_themes,
            task_themes,
            delta,
            covariance,
            ..
        } = *self.options;
        let labels = kmeans(self.coordinates, None, image_themes, KMEANS_ROUNDS, random).labels;
        let rows: Vec<usize> = (0..labels.len()).collect();
        let mut statistics = Statistics::empty(
            (task_themes, image_themes),
            self.sample.items.ncols(),
            covariance,
        );
        statistics.items = cluster_moments(self.sample.items.view(), &rows, &labels, self.options);
        self.cluster_classes(&labels, random, &mut statistics);

        // A cluster that came out empty starts as a theme of all the items.
        let mut unused = Vec::new();
        if statistics.items.iter().any(|theme| theme.weight == 0.0) {
            let all = Moments::of_all(self.sample.items.view(), covariance);
            unused = vec![ImageTheme::estimate(&all, self.floor)?; image_themes];
        }
        let blank = Parameters {
            image_themes: unused,
            alpha: Array2::ones((task_themes, image_themes)),
            image_shares: Array1::zeros(image_themes),
            task_shares: Array1::zeros(task_themes),
            delta,
            floor: self.floor,
            form: covariance,
            steps: 0,
        };
        blank.maximised(&statistics)
    }

    /// Fills in the statistics of α, given each item's cluster.
    fn cluster_classes(&self, labels: &[usize], random: &mut Random, statistics: &mut Statistics) {
        let (task_themes, image_themes) = statistics.ln_shares.dim();
        let mut counts = Array2::<f64>::zeros((self.sample.classes.len(), image_themes));
        for (class, rows) in self.sample.classes.iter().enumerate() {
            rows.iter()
                .for_each(|&row| counts[[class, labels[row]]] += 1.0);
        }
        let roots = (&counts / &counts.sum_axis(Axis(1)).insert_axis(Axis(1))).sqrt();
        let clusterings = (0..CLASS_CLUSTERINGS)
            .map(|_| kmeans(roots.view(), None, task_themes, KMEANS_ROUNDS, random));
        let themes = clusterings
            .min_by(|a, b| a.inertia.total_cmp(&b.inertia))
            .map(|best| best.labels);
        for (counts, theme) in counts.rows().into_iter().zip(themes.unwrap_or_default()) {
            let gamma: Vec<f64> = counts.iter().map(|count| count + PSEUDO_COUNT).collect();
            statistics.classes[theme] += 1.0;
            let sums = statistics.ln_shares.row_mut(theme);
            sums.into_iter()
                .zip(dirichlet::expected_ln(&gamma))
                .for_each(|(sum, ln)| *sum += ln);
        }
    }
}

/// The moments of each cluster, where `labels` gives the cluster of each of `rows`.
pub(super) fn cluster_moments(
    items: ArrayView2<f64>,
    rows: &[usize],
    labels: &[usize],
    options: &Options,
) -> Vec<Moments> {
    let of_cluster = |cluster: usize| {
        let weights = Array1::from_iter(labels.iter().map(|&label| f64::from(label == cluster)));
        Moments::of(items, rows, weights.view(), options.covariance)
    };
    (0..options.image_themes)
        .into_par_iter()
        .map(of_cluster)
        .collect()
}
