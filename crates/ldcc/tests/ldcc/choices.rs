//! What a fit chooses and checks by itself: the distance, the numbers of themes, the
//! probabilities, and the trial of a selection.

use ldcc::{Membership, Metric, Model, Options, Question, Silent, Task, Tasks};
use ndarray::{Array1, Array2, Axis};
use ndarray_rand::rand::Rng;
use ndarray_rand::rand_distr::StandardNormal;

use crate::support::{Data, assert_close, by, sampling, truth};

const SHOTS: usize = 12;

fn normal(shape: (usize, usize), stream: u64) -> Array2<f64> {
    let mut random = math::random(0, stream);
    Array2::from_shape_simple_fn(shape, || random.sample(StandardNormal))
}

/// Class c has rows 12c to 12c + 11, and belongs to group c mod `groups`.
fn grouped(classes: usize, groups: usize, apart: f64) -> Array2<f64> {
    let (centres, own) = (normal((groups, 24), 0) * apart, normal((classes, 24), 1));
    let mut features = normal((classes * SHOTS, 24), 2);
    for (row, mut item) in features.rows_mut().into_iter().enumerate() {
        item += &(&centres.row(row / SHOTS % groups) + &own.row(row / SHOTS));
    }
    features
}

fn tasks_of(features: &Array2<f64>, classes: Vec<Vec<usize>>) -> Tasks<'_> {
    let count = classes.len();
    let draw = move |index: usize, task: &mut Task| {
        for &class in &classes[index] {
            task.push_class(class, class * SHOTS..(class + 1) * SHOTS);
        }
    };
    Tasks::drawn(features.view(), count, draw).unwrap()
}

/// Tasks of three of these classes in a row, which so mix the groups.
fn pool(features: &Array2<f64>, classes: impl Iterator<Item = usize>) -> Tasks<'_> {
    let classes: Vec<usize> = classes.collect();
    tasks_of(
        features,
        classes.windows(3).map(<[usize]>::to_vec).collect(),
    )
}

fn fit(tasks: &Tasks, themes: bool) -> Model {
    let mut options = Options::default();
    options.themes = themes;
    ldcc::fit(tasks, None, &options, 0, &Silent).unwrap().model
}

fn memberships(model: &Model, tasks: &Tasks) -> Vec<Membership> {
    let embedding = model.embed(tasks, &Silent).unwrap();
    model.memberships(tasks, &embedding, &Silent).unwrap()
}

fn domain(model: &Model, tasks: &Tasks) -> Array2<f64> {
    by(model, tasks, tasks, Metric::Domain)
        .distances(&Silent)
        .unwrap()
}

#[test]
fn the_features_units_do_not_change_the_distance_but_spoil_the_cosine() {
    let features = grouped(40, 4, 1.0);
    let [first, second] = [3, 7].map(|large| {
        let mixed = &features
            * &Array1::from_shape_fn(24, |column| if column == large { 1e3 } else { 1.0 });
        let tasks = pool(&mixed, 0..40);
        let model = fit(&tasks, false);
        let found = model.tuning().unwrap().validation.unwrap();
        assert!(
            found.auc > found.cosine_auc + 0.1 && !found.groups_held_out,
            "{found:?}"
        );
        domain(&model, &tasks)
    });
    assert_close(first.view(), second.view(), 1e-7);
}

#[test]
fn the_features_units_change_neither_the_selection_nor_its_trial() {
    let features = grouped(40, 4, 1.0);
    let [first, second] = [3, 7].map(|large| {
        let mut mixed = features.clone();
        mixed.column_mut(large).mapv_inplace(|x| 1e3 * x + 5e4);
        let (tasks, target) = (pool(&mixed, 0..37), pool(&mixed, 37..40));
        let model = fit(&tasks, false);
        let comparison = model
            .compare(&target, &tasks, Question::Helps, None, &Silent)
            .unwrap();
        let chosen = comparison.select(5, 0.5, &Silent).unwrap();
        let trial = comparison.trial(&chosen, 0, &Silent).unwrap().unwrap();
        (comparison.distances(&Silent).unwrap(), chosen.tasks, trial)
    });
    assert_close(first.0.view(), second.0.view(), 1e-7);
    assert_eq!((first.1, first.2), (second.1, second.2));
}

#[test]
fn units_are_kept_where_the_small_features_are_noise() {
    let mut features = grouped(40, 4, 1.0);
    features
        .append(Axis(1), (normal((40 * SHOTS, 200), 3) * 1e-3).view())
        .unwrap();
    features.slice_mut(ndarray::s![.., 4..24]).fill(0.0);
    assert!(
        !fit(&pool(&features, 0..40), false)
            .tuning()
            .unwrap()
            .standardised
    );
}

#[test]
fn groups_are_held_out_where_the_tasks_stay_within_them() {
    let features = grouped(48, 6, 2.0);
    let within = (0..48).map(|class| (0..3).map(|next| (class + 6 * next) % 48).collect());
    let tuning = fit(&tasks_of(&features, within.collect()), false)
        .tuning()
        .unwrap();
    let found = tuning.validation.unwrap();
    assert!(found.groups_held_out && found.auc >= found.cosine_auc && found.auc > 0.95);
}

#[test]
fn a_class_counts_the_same_whatever_its_size() {
    let features = grouped(40, 4, 1.0);
    let model = fit(&pool(&features, 0..40), false);
    // Class 0 has all its items once in the first task, and twenty times in the second.
    let draw = |index: usize, task: &mut Task| {
        task.push_class(0, (0..SHOTS).cycle().take(SHOTS * (1 + 19 * (index % 2))));
        (1..3 - index / 2 * 2)
            .for_each(|class| task.push_class(class, class * SHOTS..(class + 1) * SHOTS));
    };
    let found = domain(&model, &Tasks::drawn(features.view(), 3, draw).unwrap());
    assert!(found[[0, 1]] < 1e-3 && found[[1, 2]] > 0.5, "{found}");
}

#[test]
fn a_fit_without_themes_gives_the_same_default_distances() {
    let features = grouped(24, 3, 2.0);
    let tasks = pool(&features, 0..24);
    let (quick, whole) = (fit(&tasks, false), fit(&tasks, true));
    assert_eq!(quick.alpha().dim(), (1, 1));
    assert_eq!(domain(&quick, &tasks), domain(&whole, &tasks));
}

#[test]
fn the_numbers_of_themes_are_those_that_made_the_tasks() {
    for (image_themes, task_themes) in [(6, 3), (4, 2), (5, 1)] {
        let truth =
            truth(|made| (made.image_themes, made.task_themes) = (image_themes, task_themes));
        let model = fit(&Data::drawn(&truth, sampling(80), 0).tasks(), true);
        assert_eq!(model.alpha().dim(), (task_themes, image_themes));
    }
}

#[test]
fn distinct_groups_become_themes_and_a_class_of_another_group_is_new() {
    let features = grouped(140, 7, 2.0);
    let model = fit(
        &pool(&features, (0..105).filter(|class| class % 7 < 6)),
        true,
    );
    assert_eq!(model.alpha().nrows(), 6);
    let found = memberships(
        &model,
        &tasks_of(&features, (0..140).map(|class| vec![class]).collect()),
    );
    for (class, member) in found.iter().enumerate() {
        assert_eq!(member.is_new(), class % 7 == 6, "class {class}: {member:?}");
        match member.is_new() {
            true => assert!(member.probability < 0.1),
            false => assert!(member.theme == found[class % 7].theme && member.probability > 0.8),
        }
    }
}

#[test]
fn a_class_far_out_along_a_theme_is_new() {
    let features = grouped(30, 2, 2.0);
    let (model, far) = (fit(&pool(&features, 0..30), true), &features * 50.0);
    assert!(
        memberships(&model, &pool(&far, 0..3))
            .iter()
            .all(Membership::is_new)
    );
}

#[test]
fn the_trial_tells_a_choice_that_helps_from_one_that_harms() {
    // In even tasks feature 0 tells the classes apart and feature 1 is noise; in odd ones the reverse.
    let mut features = normal((20 * 3 * SHOTS, 2), 0);
    for (row, mut item) in features.rows_mut().into_iter().enumerate() {
        let (class, telling) = (row / SHOTS, row / SHOTS / 3 % 2);
        item[telling] = 0.05 * item[telling] + (class % 3) as f64;
        item[1 - telling] *= 1.5;
    }
    let tasks = tasks_of(
        &features,
        (0..20)
            .map(|task| (3 * task..3 * task + 3).collect())
            .collect(),
    );
    let (model, pool) = (fit(&tasks, false), tasks.pick((2..20).collect()).unwrap());
    let targets = [0, 1].map(|task| tasks.pick(vec![task]).unwrap());
    let [own, other] = targets.each_ref().map(|target| {
        model
            .compare(target, &pool, Question::Helps, None, &Silent)
            .unwrap()
    });
    let chosen = own.select(3, 0.5, &Silent).unwrap();
    let [helps, harms] =
        [own, other].map(|comparison| comparison.trial(&chosen, 0, &Silent).unwrap().unwrap());
    for (trial, verdict) in [(helps, "better"), (harms, "worse")] {
        assert_eq!(
            [trial.over_random.verdict(), trial.over_untrained.verdict()],
            [verdict; 2],
            "{trial}"
        );
    }
}
