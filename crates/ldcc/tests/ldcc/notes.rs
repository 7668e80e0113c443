//! What a fit says about itself.

use ldcc::Note;
use ndarray::Array2;
use ndarray_rand::rand::Rng;
use ndarray_rand::rand_distr::StandardNormal;

use crate::support::Data;

/// Tasks of 4 classes of 8 items. `value` gets the class and a standard normal number.
fn table(shape: (usize, usize), value: impl Fn(usize, f64) -> f64) -> Data {
    let mut random = math::random(0, 0);
    let features = Array2::from_shape_fn(shape, |(row, _)| {
        value(row / 8, random.sample(StandardNormal))
    });
    let labels = |size: usize| (0..shape.0).map(|row| row / size).collect();
    Data::new(features, labels(32), labels(8))
}

#[test]
fn tasks_from_the_model_get_no_note() {
    assert_eq!(Data::ordinary(100).fit(|_| {}).notes, []);
}

#[test]
fn classes_that_are_all_alike_let_alpha_run_away() {
    let mut data = table((1280, 2), |_, noise| noise);
    // Every class has four items of each of two kinds.
    data.features
        .slice_mut(ndarray::s![..;2, 0])
        .mapv_inplace(|x| x + 20.0);
    let fit = data.fit(|options| (options.image_themes, options.task_themes) = (2, 1));
    let sum = fit.model.alpha().sum();
    assert!(
        fit.notes.contains(&Note::RunawayAlpha {
            themes: vec![0],
            largest: sum
        }),
        "{sum}"
    );
}

#[test]
fn binary_features_collapse_the_floor_and_the_advised_one_mends_it() {
    let data = table((640, 8), |class, noise| {
        f64::from(noise + (class % 2) as f64 > 0.5)
    });
    let advice = |floor| {
        let notes = data.fit(|options| options.floor = floor).notes;
        notes.into_iter().find_map(|note| match note {
            Note::Collapsed { floor, .. } => Some(floor),
            _ => None,
        })
    };
    assert_eq!(advice(None), Some(1.0 / 12.0));
    assert_eq!(advice(Some(1.0 / 12.0)), None);
}

#[test]
fn wide_features_are_reduced_unasked() {
    let fit = table((96, 4096), |class, noise| noise + class as f64).fit(|_| {});
    assert_eq!(fit.model.means().ncols(), 64);
    assert!(fit.notes.contains(&Note::Reduced {
        features: 4096,
        components: 64
    }));
}
