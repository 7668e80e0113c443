use ndarray::{Array2, ArrayView2};
use ndarray_rand::{RandomExt, rand_distr::StandardNormal};
use proptest::prelude::*;

/// The best total over all pairings of the rows from `row` on.
fn exhaustive(scores: ArrayView2<f64>, row: usize, taken: u32) -> f64 {
    if row == scores.nrows() {
        return 0.0;
    }
    let free = (0..scores.ncols()).filter(|column| taken >> column & 1 == 0);
    let totals =
        free.map(|column| scores[(row, column)] + exhaustive(scores, row + 1, taken | 1 << column));
    totals.fold(f64::NEG_INFINITY, f64::max)
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn assignment_matches_exhaustive_search(rows in 0..7usize, columns in 0..7usize, seed: u64) {
        let scores = Array2::<f64>::random_using((rows, columns), StandardNormal, &mut math::random(seed, 0));
        let pairs = math::best_assignment(scores.view());
        let total: f64 = pairs.iter().enumerate().filter_map(|(row, column)| Some(scores[(row, (*column)?)])).sum();
        let best = exhaustive(if rows <= columns { scores.view() } else { scores.t() }, 0, 0);
        prop_assert!((total - best).abs() < 1e-12);
    }
}

#[test]
fn kmeans_finds_separate_groups_far_from_the_origin() {
    let mut random = math::random(3, 0);
    let mut rows = Array2::<f64>::random_using((90, 2), StandardNormal, &mut random);
    for (t, mut row) in rows.rows_mut().into_iter().enumerate() {
        row += 1e9 + 30.0 * (t % 3) as f64;
    }
    let found = math::kmeans(rows.view(), None, 3, 20, &mut random);
    for t in 0..90 {
        assert_eq!(found.labels[t], found.labels[t % 3]);
        assert!((found.centres[(found.labels[t], 0)] - 1e9 - 30.0 * (t % 3) as f64).abs() < 1.0);
    }
}

#[test]
fn a_reduction_merges_in_one_order_at_any_grain() {
    for grain in [0, 2, 100] {
        let tree = math::ordered_reduce(5, grain, |i| i.to_string(), |a, b| format!("({a}{b})"));
        assert_eq!(tree.unwrap(), "((01)(2(34)))");
    }
    assert_eq!(math::ordered_reduce(0, 1, |i| i, |a, b| a + b), None);
}
