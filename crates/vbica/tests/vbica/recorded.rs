//! Values as people record them: rounded, clipped, repeated, and tied to one another.

use ndarray::{Array1, Array2, Axis, array, concatenate, s};
use ndarray_rand::RandomExt;
use ndarray_rand::rand_distr::ChiSquared;
use vbica::{Data, Fit, Note, Options};

use crate::{cluster, counts, fit, has_note, normal, skewed, stack, uniform};

fn clusters(rows: &Array2<f64>) -> usize {
    counts(&fit(rows, |_| {})).len()
}

/// Two Gaussian groups of this many rows, the second moved by `gap` in every column.
fn two_blobs(rows: usize, columns: usize, gap: f64) -> Array2<f64> {
    stack(&[normal((rows, columns), 1), normal((rows, columns), 2) + gap])
}

fn parts_the_halves(fit: &Fit, rows: &Array2<f64>) -> bool {
    let found = fit.model.apply(rows.view()).unwrap().cluster;
    let in_first = |half: &[usize]| half.iter().filter(|&&c| c == 0).count() as f64;
    let (first, second) = found.split_at(found.len() / 2);
    counts(fit).len() == 2 && (in_first(first) - in_first(second)).abs() > 0.9 * first.len() as f64
}

#[test]
fn ratings_give_the_same_clusters_in_any_unit() {
    let ratings = (two_blobs(40, 3, 3.5) * 0.6 + 2.0).mapv(|x| x.round().clamp(1.0, 5.0));
    let z_scores =
        (&ratings - ratings.mean_axis(Axis(0)).unwrap()) / ratings.std_axis(Axis(0), 0.0);
    for rows in [
        &ratings / 10.0,
        &ratings * 10.0,
        &ratings + 0.5,
        z_scores,
        ratings,
    ] {
        assert!(parts_the_halves(&fit(&rows, |_| {}), &rows));
    }
}

#[test]
fn a_pile_at_a_floor_or_a_ceiling_is_censored_and_named() {
    let rows = two_blobs(150, 2, 7.0);
    let (mut floored, mut capped) = (rows.clone(), rows);
    floored.column_mut(1).mapv_inplace(|x| x.max(0.0));
    capped.column_mut(0).mapv_inplace(|x| x.min(7.75));
    for (rows, pile) in [(floored, (1, 0.0)), (capped, (0, 7.75))] {
        let found = fit(&rows, |_| {});
        assert!(parts_the_halves(&found, &rows));
        assert!(found.notes.contains(&Note::Censored(vec![pile])));
    }
}

#[test]
fn cells_marked_as_limits_keep_their_information() {
    // A limit that differs from row to row makes no pile, so only the marks can tell.
    let (truth, limits) = (normal((600, 2), 3), normal((600, 2), 4) * 0.2);
    let marks = ndarray::Zip::from(&truth)
        .and(&limits)
        .map_collect(|x, limit| -i8::from(x < limit));
    let rows = ndarray::Zip::from(&truth)
        .and(&limits)
        .map_collect(|x, limit| x.max(*limit));
    let data = Data::new(rows.view()).censored(marks.view());
    let found = vbica::fit(data, &Options::default(), 0, &vbica::Silent).unwrap();
    assert_eq!(counts(&found).len(), 1);
    let drawn = found.model.sample(20_000, 0).0;
    assert!(rows.mean().unwrap() > 0.35 && drawn.mean().unwrap().abs() < 0.15);
}

#[test]
fn rows_that_sum_to_zero_lose_no_column() {
    let rows = skewed(200, 1, 5).dot(&array![[1.2, -0.4, 0.3, -1.0]]) + normal((200, 4), 5) * 0.02;
    let rows = &rows - rows.mean_axis(Axis(1)).unwrap().insert_axis(Axis(1));
    let found = fit(&rows, |_| {});
    assert_eq!(counts(&found), [1]);
    assert!(found.notes.contains(&Note::Rank {
        rank: 3,
        columns: 4
    }));
    let left = found.model.rebuild(rows.view(), &[(0, 0)]).unwrap();
    assert!(
        left.std_axis(Axis(0), 0.0)
            .iter()
            .all(|&spread| spread < 0.03)
    );
    assert!(
        found.model.clusters()[0]
            .noise
            .iter()
            .all(|&noise| noise < 0.05)
    );
}

#[test]
fn a_rounded_dependence_invents_no_source() {
    let rows = cluster(200, 2, &[0.0; 5], 6) * 10.0;
    let rows = &rows - rows.mean_axis(Axis(1)).unwrap().insert_axis(Axis(1));
    let found = fit(&rows.mapv(|x| (10.0 * x).round() / 10.0), |_| {});
    assert_eq!(counts(&found), [2]);
    assert!(has_note!(found, Note::RoundedRank { columns: 5, .. }));
}

#[test]
fn one_blob_of_any_usual_shape_is_one_cluster() {
    for (rows, columns) in [(300, 2), (1500, 2), (600, 5)] {
        let gaussian = normal((rows, columns), 7);
        let law = ChiSquared::new(3.0).unwrap();
        let scales = Array2::<f64>::random_using((rows, 1), law, &mut math::random(0, 103));
        let student = &gaussian / &(scales / 3.0).sqrt();
        let flat = uniform((rows, columns), 7);
        let found = [&student, &gaussian.exp(), &flat, &gaussian].map(clusters);
        assert_eq!(found, [1; 4], "{rows} rows of {columns}");
    }
}

#[test]
fn repeated_rows_give_the_clusters_of_the_distinct_ones() {
    let rows = two_blobs(100, 3, 5.0);
    let found = fit(&stack(&vec![rows.clone(); 5]), |_| {});
    assert!(parts_the_halves(&found, &rows));
    assert!(found.notes.contains(&Note::Repeats {
        rows: 1000,
        distinct: 200
    }));
}

#[test]
fn extra_zeros_and_a_yes_or_no_column_are_named_and_make_no_clusters() {
    let coins = uniform((400, 3), 0);
    let tallies =
        (two_blobs(200, 3, 6.0) * 3.0 + 20.0).round() * coins.mapv(|x| f64::from(x > 0.3));
    let found = fit(&tallies, |_| {});
    assert_eq!(counts(&found).len(), 2);
    assert!(has_note!(found, Note::Censored(piles) | Note::Piled(piles) if piles.len() == 3));

    let answers = coins.slice(s![.., ..1]).round();
    let rows = concatenate![Axis(1), two_blobs(200, 3, 6.0), answers];
    let found = fit(&rows, |_| {});
    assert!(parts_the_halves(&found, &rows));
    assert!(found.notes.contains(&Note::TwoValues(vec![3])));
}

#[test]
fn copies_of_a_few_rows_are_not_taken_for_their_spread() {
    for (count, seed) in [(20, 1), (25, 2), (40, 3)] {
        let (rows, new) = (uniform((count, 30), seed), uniform((200, 30), seed + 10));
        let uneven = Array1::from_shape_fn(count, |t| 1.0 + (t % 4) as f64);
        for weights in [Array1::from_elem(count, 5.0), 10.0 * &uneven, uneven] {
            let data = Data::new(rows.view()).with_weights(weights.view());
            let found = vbica::fit(data, &Options::default(), 0, &vbica::Silent).unwrap();
            // The true log density is 0. So few rows may miss it by a nat for each column.
            let [own, new] = [&rows, &new].map(|rows| found.model.apply(rows.view()).unwrap());
            assert!(own.log_density.iter().all(|&own| own < 30.0));
            assert!(new.log_density.mean().unwrap() > -30.0);
        }
    }
}

#[test]
fn heavy_rows_among_many_columns_draw_no_component_onto_themselves() {
    let (rows, weights) = (
        uniform((9, 30), 1),
        array![3.0, 3.0, 4.0, 2.0, 4.0, 3.0, 3.0, 4.0, 1.0],
    );
    let labels: Vec<_> = (0..9).map(|t| Some(t % 3)).collect();
    let data = Data::new(rows.view())
        .with_weights(weights.view())
        .labelled(&labels);
    let found = vbica::fit(data, &Options::default(), 0, &vbica::Silent).unwrap();
    // The true log density is 0. A component that is one row gives that row about 280.
    let densities = found.model.apply(rows.view()).unwrap().log_density;
    assert!(densities.iter().all(|&own| own < 150.0), "{densities}");
}

#[test]
fn a_correlation_in_few_rows_is_modelled() {
    let mut rows = normal((60, 2), 8);
    let second = 0.65 * &rows.column(0) + 0.76 * &rows.column(1);
    rows.column_mut(1).assign(&second);
    let found = fit(&rows, |_| {});
    assert!(matches!(counts(&found)[..], [1 | 2]));
    let drawn = found.model.sample(20_000, 0).0;
    let correlation = |rows: &Array2<f64>| {
        let unit = (rows - rows.mean_axis(Axis(0)).unwrap()) / rows.std_axis(Axis(0), 0.0);
        unit.column(0).dot(&unit.column(1)) / rows.nrows() as f64
    };
    assert!((correlation(&drawn) - correlation(&rows)).abs() < 0.12);
}

#[test]
fn cells_marked_at_two_limits_are_no_pile() {
    let mut rows = normal((200, 2), 9);
    let mut marks = Array2::zeros(rows.dim());
    for t in (0..200).filter(|&t| normal((200, 2), 9)[(t, 0)] < -0.5) {
        (rows[(t, 0)], marks[(t, 0)]) = (-0.5, -1);
    }
    (rows[(0, 0)], marks[(0, 0)]) = (-2.0, -1);
    let data = Data::new(rows.view()).censored(marks.view());
    let found = vbica::fit(data, &Options::default(), 0, &vbica::Silent).unwrap();
    assert!(counts(&found).len() == 1 && !has_note!(found, Note::Piled(_)));
}
