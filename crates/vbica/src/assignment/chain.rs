//! Rows in time order, whose clusters follow a Markov chain: the forward–backward algorithm.

use math::simd;
use ndarray::{Array2, ArrayView2};

use super::lines::{Assigned, Lines};
use crate::data::Rows;

/// Normalises the scores along each stretch, which may begin in any cluster with equal probability.
/// `moves` holds the probabilities of going from each cluster to each.
pub(super) fn assign(mut scores: Lines, moves: ArrayView2<f64>, rows: &Rows) -> Assigned {
    let (count, length) = (scores.len(), rows.list.len());
    let mut ln_normalisers = simd::softmax_across(&mut scores);
    let moves: Vec<f64> = moves.iter().copied().collect();
    let (mut forward, mut totals) = (vec![0.0; length * count], vec![0.0; length]);
    for t in 0..length {
        let (before, now) = forward.split_at_mut(t * count);
        let now = &mut now[..count];
        if rows.follows(t) {
            for (from, moves) in before[(t - 1) * count..]
                .iter()
                .zip(moves.chunks_exact(count))
            {
                now.iter_mut()
                    .zip(moves)
                    .for_each(|(now, chance)| *now += from * chance);
            }
        } else {
            now.fill(1.0 / count as f64);
        }
        now.iter_mut()
            .zip(&scores)
            .for_each(|(now, line)| *now *= line[t]);
        totals[t] = now.iter().sum();
        now.iter_mut().for_each(|now| *now /= totals[t]);
        ln_normalisers[t] += totals[t].ln();
    }
    let (mut backward, mut ahead) = (vec![1.0; count], vec![0.0; count]);
    let mut steps = Array2::<f64>::zeros((count, count));
    for t in (0..length).rev() {
        for (c, line) in scores.iter_mut().enumerate() {
            ahead[c] = line[t] * backward[c] / totals[t];
            line[t] = forward[t * count + c] * backward[c];
        }
        if !rows.follows(t) {
            backward.fill(1.0);
            continue;
        }
        for (c, moves) in moves.chunks_exact(count).enumerate() {
            backward[c] = 0.0;
            for (d, (chance, ahead)) in moves.iter().zip(&ahead).enumerate() {
                backward[c] += chance * ahead;
                steps[(c, d)] += forward[(t - 1) * count + c] * chance * ahead;
            }
        }
    }
    Assigned {
        probabilities: scores,
        outlier: vec![0.0; length],
        ln_normalisers,
        steps: steps.into_iter().collect(),
    }
}
