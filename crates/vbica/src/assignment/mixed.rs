//! Rows that are independent of each other: Eq. 23.

use math::simd;

use super::lines::{Assigned, Lines};

/// Normalises the scores, with a log weight for each cluster. `background` holds each row's score
/// there, weight included.
pub(super) fn assign(
    mut scores: Lines,
    ln_weights: &[f64],
    background: Option<Vec<f64>>,
) -> Assigned {
    for (line, ln_weight) in scores.iter_mut().zip(ln_weights) {
        line.iter_mut().for_each(|score| *score += ln_weight);
    }
    let in_clusters = simd::softmax_across(&mut scores);
    let (outlier, ln_normalisers) = match background {
        None => (vec![0.0; in_clusters.len()], in_clusters),
        Some(background) => {
            let mut either = [in_clusters, background];
            let ln_normalisers = simd::softmax_across(&mut either);
            let [_, outlier] = either;
            (outlier, ln_normalisers)
        }
    };
    Assigned {
        probabilities: scores,
        outlier,
        ln_normalisers,
        steps: Vec::new(),
    }
}
