//! Each term of the score, against the manual's formula.

use ndarray::Array2;
use ndarray_rand::{RandomExt, rand_distr::StandardNormal};

use super::Score;
use crate::engine::fixture::with_table;
use crate::{Column, ColumnType, Data, Options};

/// 200 rows of two numbers, whose halves are this many deviations apart.
fn halves(apart: f64) -> Array2<f64> {
    let mut rows = Array2::random_using((200, 2), StandardNormal, &mut math::random(0, 0));
    (100..200).for_each(|t| rows[(t, 0)] += apart);
    rows
}

/// Checks what the halves of some rows pay, as two components, in multiples of the charge.
#[track_caller]
fn assert_pays(data: Data, options: Options, is_square: bool, cells: f64) {
    with_table(data, options, |plan, table, groups, _| {
        let filled = if plan.context.is_numeric() {
            table.rows().standardised()
        } else {
            Array2::zeros((200, 0))
        };
        let charge = Score::new(plan, table, filled.view()).charge(table.rows(), groups, is_square);
        let paid = charge / plan.options.charge;
        assert!(
            paid == cells || (paid - cells).abs() < 1e-6,
            "{paid} and not {cells}"
        );
    });
}

#[test]
fn a_component_pays_for_every_cell_only_if_it_touches_another() {
    for (apart, cells) in [(3.0, 400.0), (7.0, 0.0)] {
        assert_pays(
            Data::new(halves(apart).view()),
            Options::default(),
            false,
            cells,
        );
    }
    let rows = halves(3.0);
    let weights = ndarray::Array1::from_elem(200, 2.0);
    assert_pays(
        Data::new(rows.view()).with_weights(weights.view()),
        Options::default(),
        false,
        800.0,
    );
}

#[test]
fn a_square_component_pays_for_eight_more_columns() {
    assert_pays(
        Data::new(halves(3.0).view()),
        Options::default(),
        true,
        2000.0,
    );
}

#[test]
fn an_exact_count_pays_nothing() {
    let options = Options {
        clusters: Some(2),
        ..Options::default()
    };
    assert_pays(Data::new(halves(3.0).view()), options, false, 0.0);
}

#[test]
fn categories_pay_by_their_dependence() {
    let columns = vec![
        Column {
            kind: ColumnType::Category(2),
            shapes: true
        };
        2
    ];
    // Two equal coins share ln 2, less the 1 / 2n that chance gives. Two crossed ones share nothing.
    let shared = 2_f64.ln() - 0.5 / 200.0;
    for (step, cells) in [
        (1, 200.0 * (1.0 + 32.0 * (1.0 - (-shared).exp()))),
        (2, 200.0),
    ] {
        let rows = Array2::from_shape_fn((200, 2), |(t, n)| ([t, t / step][n] % 2) as f64);
        assert_pays(
            Data::new(rows.view()).with_columns(&columns),
            Options::default(),
            false,
            cells,
        );
    }
}

#[test]
fn a_component_of_one_subject_is_ruled_out() {
    let (rows, subjects) = (halves(7.0), Vec::from_iter((0..200).map(|t| t.min(100))));
    assert_pays(
        Data::new(rows.view()).with_subjects(&subjects),
        Options::default(),
        false,
        f64::INFINITY,
    );
}
