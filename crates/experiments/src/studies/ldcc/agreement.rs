//! Rank statistics.

/// Each value's rank from 1, with ties sharing their mean rank.
fn ranks(values: &[f64]) -> Vec<f64> {
    let mut order: Vec<usize> = (0..values.len()).collect();
    order.sort_by(|&a, &b| values[a].total_cmp(&values[b]));
    let (mut ranks, mut below) = (vec![0.0; values.len()], 0);
    for tied in order.chunk_by(|&a, &b| values[a] == values[b]) {
        tied.iter()
            .for_each(|&index| ranks[index] = below as f64 + (tied.len() + 1) as f64 / 2.0);
        below += tied.len();
    }
    ranks
}

/// Spearman's correlation. NaN if either list is constant.
pub(super) fn rank_correlation(first: &[f64], second: &[f64]) -> f64 {
    let middle = (first.len() + 1) as f64 / 2.0;
    let (first, second) = (ranks(first), ranks(second));
    let product = |a: &[f64], b: &[f64]| {
        a.iter()
            .zip(b)
            .map(|(a, b)| (a - middle) * (b - middle))
            .sum::<f64>()
    };
    product(&first, &second) / (product(&first, &first) * product(&second, &second)).sqrt()
}

/// The chance that one of `far` exceeds one of `near`, ties counting half: the area under the ROC curve.
pub(super) fn auc(near: &[f64], far: &[f64]) -> f64 {
    let rank_sum: f64 = ranks(&[far, near].concat())[..far.len()].iter().sum();
    let (near, far) = (near.len() as f64, far.len() as f64);
    (rank_sum - far * (far + 1.0) / 2.0) / (near * far)
}

#[cfg(test)]
mod tests {
    use approx::assert_abs_diff_eq;

    use super::*;

    #[test]
    fn the_auc_counts_pairs_and_halves_ties() {
        // Of the six pairs, four are in order and one is tied.
        assert_eq!(auc(&[1.0, 3.0], &[2.0, 3.0, 4.0]), 4.5 / 6.0);
    }

    #[test]
    fn the_rank_correlation_is_that_of_scipys_documentation() {
        let found = rank_correlation(&[1.0, 2.0, 3.0, 4.0, 5.0], &[5.0, 6.0, 7.0, 8.0, 7.0]);
        assert_abs_diff_eq!(found, 0.820_782_681_668_123_3, epsilon = 1e-12);
    }
}
