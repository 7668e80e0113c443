//! Bad and awkward input gives an error or a finite result, never a panic.

use ndarray::{Array1, Array2, array};
use proptest::prelude::*;
use vbica::{Data, Error, Method, NoiseModel, Options, Tails};

use crate::two_clusters;

fn refusal(data: Data, edit: impl FnOnce(&mut Options)) -> Error {
    let mut options = Options::default();
    edit(&mut options);
    vbica::fit(data, &options, 0, &math::Silent).unwrap_err()
}

#[test]
fn bad_cells_weights_and_settings_are_named() {
    let mut rows = two_clusters(0);
    let key = |error: Error| match error {
        Error::Setting { key, .. } => key,
        other => panic!("{other}"),
    };
    assert_eq!(
        key(refusal(Data::new(rows.view()), |options| options.restarts = 0)),
        "restarts"
    );
    assert_eq!(
        key(refusal(Data::new(rows.view()), |options| options.sources = Some(6))),
        "sources"
    );
    assert_eq!(
        key(refusal(Data::new(rows.view()), |options| options
            .priors
            .noise_rate =
            Some(f64::NAN))),
        "priors.noise_rate"
    );
    let mut weights = Array1::ones(500);
    weights[4] = -1.0;
    assert_eq!(
        refusal(Data::new(rows.view()).with_weights(weights.view()), |_| {}),
        Error::Weight {
            row: 4,
            value: -1.0
        }
    );
    for value in [f64::INFINITY, 1e37] {
        rows[(9, 3)] = value;
        assert_eq!(
            refusal(Data::new(rows.view()), |_| {}),
            Error::Cell {
                row: 9,
                column: 3,
                value
            }
        );
    }
    rows.column_mut(3).fill(f64::NAN);
    assert_eq!(
        refusal(Data::new(rows.view()), |_| {}),
        Error::EmptyColumn { column: 3 }
    );
    assert!(matches!(
        refusal(Data::new(array![[1.0, 2.0], [1.0, 2.0]].view()), |_| {}),
        Error::Shape(_)
    ));
}

#[test]
fn a_monitor_cancels_the_fit() {
    struct Impatient;
    impl math::Monitor for Impatient {
        fn cancelled(&self) -> bool {
            true
        }
    }
    let found = vbica::fit(
        Data::new(two_clusters(0).view()),
        &Options::default(),
        0,
        &Impatient,
    );
    assert_eq!(found.unwrap_err(), Error::Cancelled);
}

fn awkward_tables() -> impl Strategy<Value = Array2<f64>> {
    let cell = |kind: usize| match kind {
        0 => (-3.0..3.0).boxed(),
        1 => prop::sample::select(vec![0.0, 1.0]).boxed(),
        2 => prop_oneof![8 => -1.0..1.0, 3 => Just(f64::NAN)].boxed(),
        _ => {
            prop_oneof![6 => Just(0.5), 6 => 0.0..1e-3, 1 => Just(1e6), 1 => Just(f64::NAN)].boxed()
        }
    };
    (2..40usize, 1..7usize, 0..4usize).prop_flat_map(move |(rows, columns, kind)| {
        prop::collection::vec(cell(kind), rows * columns)
            .prop_map(move |cells| Array2::from_shape_vec((rows, columns), cells).unwrap())
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 300, max_shrink_iters: 50, rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn small_awkward_tables_give_finite_fits_or_refusals(
        rows in awkward_tables(),
        weight in prop::sample::select(vec![1.0, 1.0, 1e-3, 1e4]),
        method in prop::sample::select(vec![Method::Default, Method::Default, Method::Paper]),
        tails in prop::sample::select(vec![Tails::Auto, Tails::Gaussian, Tails::Heavy]),
        noise in prop::sample::select(vec![NoiseModel::Auto, NoiseModel::Single, NoiseModel::PerColumn]),
        clusters in prop::option::weighted(0.2, 1..4usize),
    ) {
        let mut options = Options::default();
        (options.method, options.tails, options.noise, options.clusters) = (method, tails, noise, clusters);
        (options.restarts, options.max_iterations) = (2, 150);
        let weights = Array1::from_elem(rows.nrows(), weight);
        match vbica::fit(Data::new(rows.view()).with_weights(weights.view()), &options, 0, &math::Silent) {
            Err(error) => prop_assert_ne!(error, Error::Breakdown),
            Ok(fit) => {
                let model = vbica::Model::from_bytes(&fit.model.to_bytes()).unwrap();
                let found = model.apply(rows.view()).unwrap();
                prop_assert!(fit.trace.iter().all(|step| step.bound.is_finite()));
                prop_assert!(found.log_density.iter().chain(&found.probabilities).chain(&model.impute(rows.view()).unwrap()).all(|x| x.is_finite()));
                prop_assert!(clusters.is_none_or(|count| count == model.clusters().len()));
            }
        }
    }
}
