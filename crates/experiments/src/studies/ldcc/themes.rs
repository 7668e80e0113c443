//! Do the task themes find the groups of the training classes better than k-means does?

use std::collections::HashMap;

use ldcc::ClassTheme;
use ndarray::{Array2, Axis};

use super::corpus::Corpus;
use crate::studies::vbica::agreement::adjusted_rand_index;

const KMEANS_STARTS: usize = 10;
const KMEANS_ROUNDS: usize = 100;
const KMEANS_STREAM: u64 = 0x7E3E << 48;

/// The adjusted Rand index with the groups: of the classes' themes, and of as many k-means
/// clusters of their mean items. `None` unless there are two groups or more.
pub(super) fn agreements(
    corpus: &Corpus,
    classes: &[ClassTheme],
    themes: usize,
    seed: u64,
) -> Option<[f64; 2]> {
    let mut numbers = HashMap::new();
    let mut groups = Vec::new();
    let mut means = Array2::zeros((classes.len(), corpus.features.ncols()));
    for (class, mut mean) in classes.iter().zip(means.rows_mut()) {
        let (class, next) = (&corpus.train.classes()[class.label], numbers.len());
        groups.push(*numbers.entry(&class.group).or_insert(next));
        let items = corpus.features.select(Axis(0), &class.rows);
        mean.assign(&items.mean_axis(Axis(0))?);
    }
    if numbers.len() < 2 {
        return None;
    }
    let mut random = math::random(seed, KMEANS_STREAM);
    let clusters = (0..KMEANS_STARTS)
        .map(|_| math::kmeans(means.view(), None, themes, KMEANS_ROUNDS, &mut random))
        .min_by(|a, b| a.inertia.total_cmp(&b.inertia))?;
    let found = [
        classes.iter().map(|class| class.theme).collect(),
        clusters.labels,
    ];
    Some(found.map(|labels| adjusted_rand_index(groups.iter().copied().zip(labels))))
}
