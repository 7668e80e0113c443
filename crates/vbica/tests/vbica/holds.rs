//! An answer that holds: the same clusters on a rerun, and a confidence that is measured.

use ndarray::{Array1, Array2, Axis, array, concatenate};
use vbica::{Choice, Data, Fit, Options, Shape};

use crate::{counts, fit, normal, stack, uniform};

fn blobs(rows: usize, centres: &Array2<f64>, seed: u64) -> Array2<f64> {
    let of = |(c, centre)| normal((rows, centres.ncols()), 100 * seed + c as u64) + centre;
    stack(&Vec::from_iter(centres.outer_iter().enumerate().map(of)))
}

/// The share of the rows in the commonest cluster of their group, for groups of equally many rows.
fn purity(fit: &Fit, rows: &Array2<f64>, groups: usize) -> f64 {
    let found = fit.model.apply(rows.view()).unwrap().cluster;
    let commonest = |own: &[usize]| {
        (0..groups)
            .map(|c| own.iter().filter(|&&d| d == c).count())
            .max()
            .unwrap()
    };
    found
        .chunks(found.len() / groups)
        .map(commonest)
        .sum::<usize>() as f64
        / found.len() as f64
}

#[test]
fn the_seed_the_order_and_each_columns_unit_sign_and_origin_change_nothing() {
    let rows = (blobs(
        70,
        &array![[0.0, 0.0, 0.0], [5.0, 0.0, 2.0], [0.0, 5.0, 4.0]],
        0,
    ) * 0.3)
        .exp();
    let first = fit(&rows, |_| {}).model.apply(rows.view()).unwrap().cluster;
    for seed in 1..4 {
        let order: Vec<usize> = (0..210).map(|t| (t * 11 + seed) % 210).collect();
        let (units, origins) = (
            normal((1, 3), seed as u64).powi(3),
            normal((1, 3), 9) * 50.0,
        );
        let changed = (&rows * units + origins)
            .select(Axis(0), &order)
            .select(Axis(1), &[2, 0, 1]);
        let found = vbica::fit(
            Data::new(changed.view()),
            &Options::default(),
            seed as u64,
            &vbica::Silent,
        )
        .unwrap();
        assert_eq!(counts(&found).len(), 3);
        let own = found.model.apply(changed.view()).unwrap().cluster;
        let mut pairs: Vec<_> = order.iter().map(|&t| first[t]).zip(own).collect();
        pairs.sort_unstable();
        pairs.dedup();
        assert_eq!(pairs.len(), 3);
    }
}

#[test]
fn a_count_is_clear_only_if_every_resample_finds_it() {
    let at = |apart: f64| fit(&blobs(60, &array![[0.0, 0.0], [apart, 0.0]], 1), |_| {});
    let far = at(9.0);
    assert_eq!(
        (far.choice, far.count_support, &far.counts[..]),
        (Choice::Clear, Some(1.0), &[(2, 1.0)][..])
    );
    assert!(far.stability.iter().all(|own| own.always_found));
    // Somewhere on the way from one group to two, the resamples must disagree.
    let doubtful = (0..12)
        .map(|step| at(2.8 + 0.15 * f64::from(step)))
        .find(|own| own.counts.len() > 1)
        .unwrap();
    assert!(doubtful.choice != Choice::Clear && doubtful.count_support < Some(1.0));
    assert!(
        doubtful
            .together
            .iter()
            .any(|&share| share > 0.0 && share < 1.0)
    );
    assert_eq!(
        fit(&normal((60, 2), 0), |options| options.restarts = 1).choice,
        Choice::Uncertain
    );
}

#[test]
fn an_arc_is_one_cluster_of_several_components() {
    let arc = |seed: u64| {
        let along = normal((1500, 1), seed + 10);
        concatenate![
            Axis(1),
            2.0 * &along,
            0.6 * along.pow2(),
            0.3 * along.powi(3),
            0.0 * &along
        ] + 0.4 * normal((1500, 4), seed)
    };
    let rows =
        stack(&[arc(0), arc(1) + array![0.0, 0.0, 0.0, 5.0]]).dot(&(Array2::<f64>::eye(4) - 0.5));
    let found = fit(&rows, |_| {});
    assert!(counts(&found).len() == 2 && found.model.components() > 2);
    assert!(purity(&found, &rows, 2) > 0.98);
}

#[test]
fn columns_that_say_nothing_hide_no_group_and_have_no_relevance() {
    let centres = 1.9
        * array![
            [1.0, 1.0, 0.0, 0.0, -1.0],
            [-1.0, 0.0, 1.0, 1.0, 0.0],
            [0.0, -1.0, -1.0, -1.0, 1.0]
        ];
    let rows = concatenate![Axis(1), blobs(100, &centres, 2), normal((300, 280), 3)];
    let found = fit(&rows, |_| {});
    assert!(counts(&found).len() == 3 && purity(&found, &rows, 3) > 0.97);
    let (telling, useless) = found.relevance.split_at(5);
    assert!(telling.iter().all(|&own| own > 0.25) && useless.iter().all(|&own| own < 0.06));
}

#[test]
fn a_wide_table_has_the_groups_of_its_leading_axes_and_noise_has_none() {
    let rows = blobs(30, &(0.5 * normal((3, 1500), 4)), 4);
    let found = fit(&rows, |_| {});
    assert!(counts(&found).len() == 3 && purity(&found, &rows, 3) == 1.0);
    assert_eq!(counts(&fit(&normal((90, 1500), 5), |_| {})).len(), 1);
}

#[test]
fn the_noisier_groups_of_a_wide_table_are_not_left_to_the_background() {
    let sizes = [40, 30, 20, 15, 12, 10, 8, 6];
    let group = |(c, &rows): (u64, &usize)| {
        let shared = normal((rows, 3), c).dot(&normal((3, 300), 10 + c));
        let noise = normal((rows, 300), 20 + c) * (1 + c % 3) as f64;
        0.3 * (shared + noise) + normal((1, 300), 30 + c)
    };
    let rows = stack(&Vec::from_iter((0..).zip(&sizes).map(group)));
    let found = fit(&rows, |_| {});
    assert_eq!(counts(&found).len(), sizes.len());
    for (cluster, size) in found.model.clusters().iter().zip(sizes) {
        assert!((141.0 * cluster.weight - size as f64).abs() < 1.5);
    }
}

#[test]
fn a_group_too_rare_for_the_sample_is_found() {
    let rows = stack(&[normal((120_000, 4), 6), 0.5 * normal((30, 4), 7) + 9.0]);
    let found = fit(&rows, |_| {});
    assert_eq!(counts(&found).len(), 2);
    assert!((found.model.clusters()[1].weight * 120_030.0 - 30.0).abs() < 2.0);
}

#[test]
fn thirty_groups_need_no_flag() {
    let rows = blobs(40, &(6.0 * normal((30, 6), 8)), 8);
    let found = fit(&rows, |options| options.restarts = 2);
    assert!(counts(&found).len() == 30 && purity(&found, &rows, 30) > 0.99);
}

#[test]
fn one_subjects_rows_are_no_cluster() {
    // Twenty subjects with twelve rows each. The last is somewhat unusual, and very consistent.
    let subjects: Vec<usize> = (0..240).map(|t| t / 12).collect();
    let spread =
        Array1::from_shape_fn(240, |t| if t < 228 { 1.0 } else { 0.05 }).insert_axis(Axis(1));
    let rows = normal((240, 4), 9) * &spread + spread.mapv(|own| 2.0 * f64::from(own < 1.0));
    let count = |data: Data| {
        counts(&vbica::fit(data, &Options::default(), 0, &vbica::Silent).unwrap()).len()
    };
    let data = Data::new(rows.view());
    assert_eq!([count(data), count(data.with_subjects(&subjects))], [2, 1]);
}

#[test]
fn an_exact_count_is_delivered_though_the_rows_have_fewer_groups() {
    let rows = ((normal((150, 4), 10) + 4.0 * uniform((150, 1), 10).round()) * 10.0).round();
    for shape in [Shape::Auto, Shape::Elliptical, Shape::Independent] {
        let found = fit(&rows, |options| {
            (options.shape, options.clusters) = (shape, Some(10))
        });
        assert_eq!(counts(&found).len(), 10, "{shape:?}");
    }
}

#[test]
fn a_rare_group_may_be_as_broad_as_the_others() {
    let group = |rows: usize, seed: u64| {
        crate::cluster(rows, 3, &[0.0; 10], seed) + 0.3 * normal((rows, 10), seed + 7)
    };
    let rows = stack(&[group(50_000, 11), group(60, 12) + 7.0]);
    assert_eq!(counts(&fit(&rows, |options| options.restarts = 2)).len(), 2);
}
