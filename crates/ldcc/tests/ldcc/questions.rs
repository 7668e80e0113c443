//! The default distances of the two questions, and stored vectors.

use ldcc::{Error, Metric, Model, Note, Question, Silent, Task, Tasks, Vectors};
use ndarray::{Array2, s};
use ndarray_rand::rand::Rng;
use ndarray_rand::rand_distr::StandardNormal;

use crate::support::{Data, assert_close, by, options};

/// Blocks of 40 items, whose features 0 and 1 are the two bits of the item's position mod 4.
fn corners() -> Array2<f64> {
    let mut random = math::random(0, 0);
    Array2::from_shape_fn((800, 4), |(row, column)| {
        ((row % 4) >> column & 1) as f64 + 0.1 * random.sample::<f64, _>(StandardNormal)
    })
}

/// Tasks 2b and 2b + 1 have the items of block b, and are labelled by feature 0 and by feature 1.
fn relabelled(features: &Array2<f64>, shots: usize) -> Tasks<'_> {
    let draw = move |index: usize, task: &mut Task| {
        for class in 0..2 {
            let block = index / 2 * 40..index / 2 * 40 + 40;
            let own = block.filter(|row| row >> (index % 2) & 1 == class);
            task.push_class(class, own.take(shots));
        }
    };
    Tasks::drawn(features.view(), 40, draw).unwrap()
}

fn fitted(tasks: &Tasks) -> Model {
    ldcc::fit(tasks, None, &options(|_| {}), 0, &Silent)
        .unwrap()
        .model
}

#[test]
fn contrast_goes_by_the_labels_and_domain_by_the_items() {
    let distances = |width: usize| {
        let features = corners().slice_move(s![.., ..width]);
        let tasks = relabelled(&features, 20);
        let model = fitted(&tasks);
        [Question::SameKind, Question::Helps].map(|question| {
            let comparison = model.compare(&tasks, &tasks, question, None, &Silent);
            comparison.unwrap().distances(&Silent).unwrap()
        })
    };
    let [kind, helps] = distances(4);
    assert!(kind[[0, 1]] < 1e-9 && kind[[0, 2]] > 1e-3);
    // Standardised, the two features of noise count too, but the labels still decide.
    let (alike, unlike) = (helps.slice(s![0, ..;2]), helps.slice(s![0, 1..;2]));
    assert!(alike.iter().all(|near| unlike.iter().all(|far| near < far)));

    // Without noise the summaries are diag(4, −5) and diag(−5, 4), at a cosine of −40 / 41.
    let [_, helps] = distances(2);
    assert!((helps[[0, 1]] - (2.0 + 80.0 / 41.0)).abs() < 0.1);
    assert!(helps[[0, 2]] < 0.1);
}

#[test]
fn domain_stands_in_for_contrast_without_shots_or_labels() {
    let features = corners();
    let (pool, one_shot) = (relabelled(&features, 20), relabelled(&features, 1));
    let model = fitted(&pool);
    let unlabelled = Tasks::drawn(features.view(), 1, |_, task| task.push_class(0, 0..40));
    let unlabelled = unlabelled.unwrap().unlabelled();
    for targets in [&one_shot, &unlabelled] {
        let comparison = model
            .compare(targets, &pool, Question::Helps, None, &Silent)
            .unwrap();
        assert_eq!(comparison.metric(), Metric::Domain);
        assert_eq!(comparison.notes(), [Note::ContrastReplaced]);
    }
    for metric in [Metric::Contrast, Metric::Kl] {
        let refusal = by(&model, &unlabelled, &pool, metric).distances(&Silent);
        assert!(matches!(refusal, Err(Error::NeedsLabels(_))));
    }
}

#[test]
fn the_default_distances_do_not_depend_on_the_themes() {
    let data = Data::ordinary(10);
    let tasks = data.tasks();
    let models = [
        data.fit(|_| {}).model,
        data.fit(|options| (options.image_themes, options.components) = (1, Some(2)))
            .model,
    ];
    for metric in [Metric::Domain, Metric::Contrast] {
        let [first, second] = models
            .each_ref()
            .map(|model| by(model, &tasks, &tasks, metric).distances(&Silent));
        assert_eq!(first.unwrap(), second.unwrap());
    }
}

#[test]
fn stored_vectors_answer_as_their_tasks_do_under_their_own_model_alone() {
    let data = Data::ordinary(12);
    let (model, tasks) = (data.fit(|_| {}).model, data.tasks());
    let other = data.fit(|options| options.image_themes = 2).model;
    for &metric in Metric::ALL {
        let bytes = model.vectors(&tasks, metric, &Silent).unwrap().to_bytes();
        let pool = Vectors::from_bytes(&bytes).unwrap();
        let stored = model
            .compare(&tasks, &pool, Question::Helps, None, &Silent)
            .unwrap();
        let direct = by(&model, &tasks, &tasks, metric)
            .distances(&Silent)
            .unwrap();
        assert_close(
            stored.distances(&Silent).unwrap().view(),
            direct.view(),
            1e-12,
        );
        assert_eq!(
            stored.select(5, 0.5, &Silent).unwrap().tasks,
            by(&model, &tasks, &tasks, metric)
                .select(5, 0.5, &Silent)
                .unwrap()
                .tasks
        );
        let refusal = other.compare(&tasks, &pool, Question::Helps, None, &Silent);
        assert_eq!(refusal.unwrap_err(), Error::OtherModel);
    }
}
