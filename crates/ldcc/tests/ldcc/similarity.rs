//! Distances against their definitions, and selection.

use std::collections::HashSet;

use datasets::tasks::{Pool, Sampler, Sampling};
use ldcc::{
    ClassMatch, Error, Metric, REPEAT_PENALTY, Silent, Task, Tasks, nearest_by_kl,
    select_by_distance,
};
use ndarray::{Array2, Axis, array};
use ndarray_rand::rand::Rng;
use ndarray_rand::rand_distr::StandardNormal;

use crate::support::{Data, assert_close, by};

#[test]
fn kl_runs_from_the_query_to_the_pool() {
    let data = Data::ordinary(12);
    let (model, tasks) = (data.fit(|_| {}).model, data.tasks());
    let lambda = model.embed(&tasks, &Silent).unwrap().lambda;
    let expected = Array2::from_shape_fn((12, 12), |(q, p)| {
        math::dirichlet::divergence(&lambda.row(q).to_vec(), &lambda.row(p).to_vec())
    });
    assert_close(
        by(&model, &tasks, &tasks, Metric::Kl)
            .distances(&Silent)
            .unwrap()
            .view(),
        expected.view(),
        1e-11,
    );

    // KL[Beta(1, 1) ‖ Beta(2, 1)] = 1 − ln 2.
    let found = nearest_by_kl(
        array![[1.0, 1.0]].view(),
        array![[9.0, 1.0], [2.0, 1.0]].view(),
        1,
        &Silent,
    )
    .unwrap();
    assert_eq!(found.tasks[[0, 0]], 1);
    assert!((found.distances[[0, 0]] - (1.0 - 2_f64.ln())).abs() < 1e-12);
}

#[test]
fn mean_is_the_squared_distance_between_mean_items_over_the_variance() {
    let data = Data::drawn(&crate::support::truth(|_| {}), Sampling::new(2, 5, 10), 0);
    let means = data
        .features
        .to_shape((2, 50, 8))
        .unwrap()
        .mean_axis(Axis(1))
        .unwrap();
    let expected =
        (&means.row(0) - &means.row(1)).pow2().sum() / data.features.var_axis(Axis(0), 0.0).sum();
    let model = data.fit(|_| {}).model;
    let found = by(&model, &data.tasks(), &data.tasks(), Metric::Mean)
        .distances(&Silent)
        .unwrap();
    assert!((found[[0, 1]] - expected).abs() < 1e-12);
}

#[test]
fn moments_tells_apart_tasks_that_differ_only_in_spread() {
    let mut random = math::random(0, 0);
    let features = Array2::from_shape_fn((2000, 4), |(row, column)| {
        random.sample::<f64, _>(StandardNormal) * if column == row / 100 % 2 { 3.0 } else { 1.0 }
    });
    let data = Data::new(
        features,
        (0..2000).map(|row| row / 100).collect(),
        (0..2000).map(|row| row / 20).collect(),
    );
    let (model, tasks) = (
        data.fit(|options| options.image_themes = 1).model,
        data.tasks(),
    );
    let of_own_kind = |metric| {
        let found = by(&model, &tasks, &tasks, metric)
            .nearest(2, &Silent)
            .unwrap()
            .tasks;
        (0..20)
            .filter(|&task| found[[task, 1]] % 2 == task % 2)
            .count()
    };
    assert!(of_own_kind(Metric::Moments) == 20 && of_own_kind(Metric::Mean) < 20);
}

#[test]
fn the_mean_the_nearest_and_closest_first_agree_with_all_pairs() {
    // More tasks than one wave holds.
    let data = Data::ordinary(600);
    let (model, pool) = (Data::ordinary(30).fit(|_| {}).model, data.tasks());
    let queries = pool.pick((100..140).collect()).unwrap();
    for &metric in Metric::ALL {
        let all = by(&model, &queries, &pool, metric)
            .distances(&Silent)
            .unwrap();
        let means = by(&model, &queries, &pool, metric)
            .mean_distances(&Silent)
            .unwrap();
        let nearest = by(&model, &queries, &pool, metric)
            .nearest(7, &Silent)
            .unwrap();
        for (query, row) in all.rows().into_iter().enumerate() {
            assert!((means[query] - row.mean().unwrap()).abs() < 1e-10);
            let mut sorted = row.to_vec();
            sorted.sort_by(f64::total_cmp);
            for (rank, &task) in nearest.tasks.row(query).iter().enumerate() {
                assert!(
                    (row[task] - sorted[rank]).abs() < 1e-10
                        && (nearest.distances[[query, rank]] - sorted[rank]).abs() < 1e-10
                );
            }
        }
        let mut by_pool = all.mean_axis(Axis(0)).unwrap().to_vec();
        by_pool.sort_by(f64::total_cmp);
        let chosen = by(&model, &queries, &pool, metric)
            .select(5, 0.0, &Silent)
            .unwrap();
        assert!(
            chosen
                .distances
                .iter()
                .zip(by_pool)
                .all(|(found, expected)| (found - expected).abs() < 1e-10)
        );
    }
    let many = pool.pick(vec![0; 10_001]).unwrap();
    assert!(matches!(
        by(&model, &many, &many, Metric::Kl).distances(&Silent),
        Err(Error::TooManyPairs { .. })
    ));
}

#[test]
fn the_penalty_trades_rank_against_repeats() {
    let (features, labels) = (Array2::eye(8), [[0, 1], [0, 1], [1, 2], [3, 4], [5, 6]]);
    let pool = Tasks::drawn(features.view(), 5, |index, task: &mut Task| {
        labels[index]
            .iter()
            .for_each(|&label| task.push_class(label, [label]))
    })
    .unwrap();
    let select = |penalty| {
        select_by_distance(&pool, &[0.0, 1.0, 2.0, 3.0, 4.0], 5, penalty, &Silent).unwrap()
    };
    assert_eq!(select(0.0).tasks, [0, 1, 2, 3, 4]);
    // After task 0 the costs are 0.2 + 0.5, 0.4 + 0.25, 0.6 and 0.8; task 2 then raises task 1 to 0.95.
    assert_eq!(select(0.5).tasks, [0, 3, 2, 4, 1]);
    assert_eq!(select(0.5).repeats, [0.0, 0.0, 0.5, 0.0, 1.5]);
}

#[test]
fn a_pool_that_numbers_every_tasks_classes_alike_still_avoids_repeats() {
    // Many items a class, so that tasks seldom share one; then few, in classes that overlap; then
    // many again, with one feature in other units.
    for (size, spread, unit) in [(2000, 0.3, 1.0), (6, 1.5, 1.0), (2000, 0.3, 1e3)] {
        let mut random = math::random(5, 0);
        let centres =
            Array2::from_shape_simple_fn((60, 16), || random.sample::<f64, _>(StandardNormal));
        let mut features = Array2::from_shape_fn((60 * size, 16), |(row, d)| {
            centres[[row / size, d]] + spread * random.sample::<f64, _>(StandardNormal)
        });
        features.column_mut(0).mapv_inplace(|value| value * unit);
        let names: Vec<String> = (0..60 * size).map(|row| (row / size).to_string()).collect();
        let sampler = Sampler::new(
            Pool::from_labels(names.iter().map(|name| ("", &name[..]))),
            Sampling::new(300, 5, 5),
            0,
            0,
        )
        .unwrap();
        let tasks = |local: bool| {
            let sampler = &sampler;
            let draw = move |index, task: &mut Task| {
                sampler.draw(index, |class, rows| {
                    task.push_class(if local { task.classes().len() } else { class }, rows)
                });
            };
            Tasks::drawn(features.view(), 300, draw).unwrap()
        };
        let labels = |task: usize| {
            tasks(false)
                .get(task)
                .unwrap()
                .classes()
                .map(|(label, _)| label)
                .collect::<Vec<_>>()
        };
        let distances: Vec<f64> = (0..300)
            .map(|task| labels(task).iter().sum::<usize>() as f64)
            .collect();
        let select = |local, penalty| {
            select_by_distance(&tasks(local), &distances, 10, penalty, &Silent).unwrap()
        };
        let distinct = |chosen: &[usize]| {
            chosen
                .iter()
                .flat_map(|&task| labels(task))
                .collect::<HashSet<_>>()
                .len()
        };
        let (closest, by_label, by_features) = (
            select(true, 0.0),
            select(false, REPEAT_PENALTY),
            select(true, REPEAT_PENALTY),
        );
        assert_eq!(
            (by_label.class_match, by_features.class_match),
            (ClassMatch::Labels, ClassMatch::Features)
        );
        assert!(distinct(&by_features.tasks) > distinct(&closest.tasks) + 4);
        assert!(distinct(&by_features.tasks) + 1 >= distinct(&by_label.tasks));
    }
}
