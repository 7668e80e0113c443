//! Each law's term of the bound, against closed forms and quadrature.

use approx::assert_abs_diff_eq;
use ndarray::{Array2, aview2};

use super::law::Law;
use super::law_of;
use crate::data::Data;
use crate::engine::fixture::with_table;
use crate::engine::{Estimate, Goal, Iterate};
use crate::gating::Parameters;
use crate::{Column, ColumnType, Options};

fn scores(
    law: &dyn Law,
    prior: &[f64],
    sums: &[f64],
    parameters: Parameters,
    values: &[f64],
) -> Vec<f64> {
    let (cells, mut scores) = (
        Vec::from_iter(values.iter().map(|&own| law.encode(own))),
        vec![0.0; values.len()],
    );
    law.add_scores(prior, sums, parameters, &cells, &mut scores);
    scores
}

fn sums(law: &dyn Law, values: &[f64]) -> Vec<f64> {
    let cells = Vec::from_iter(values.iter().map(|&own| law.encode(own)));
    law.sums(&cells, &vec![1.0; values.len()])
}

/// The ELBO of one component that holds all the values.
fn elbo(law: &dyn Law, prior: &[f64], values: &[f64]) -> f64 {
    let own = sums(law, values);
    let expected: f64 = scores(law, prior, &own, Parameters::Averaged, values)
        .iter()
        .sum();
    expected
        - law.divergence(
            prior,
            Array2::from_shape_vec((1, own.len()), own).unwrap().view(),
        )
}

#[test]
fn a_categorys_bound_is_the_probability_of_its_draws_from_an_urn() {
    // The urn starts with 1, 1 and 2 balls, and gains one of each colour drawn. A prior that lets
    // components differ has a probability of 1 in 6, beside the one that does not.
    let urn: f64 = 1.0 / 4.0 * 2.0 / 5.0 * 3.0 / 6.0 * 1.0 / 7.0;
    let law = law_of(&ColumnType::Category(3));
    let found = elbo(
        &*law,
        &[1.0, 1.0, 2.0, 4.0],
        &[0.0, 2.0, f64::NAN, 2.0, 1.0],
    );
    assert_abs_diff_eq!(found, (urn / 6.0).ln(), epsilon = 1e-9);
}

#[test]
fn a_scales_bound_is_that_of_an_urn_at_each_node() {
    // Low against high with 1 and 1 balls, and the same within each half.
    let urns: f64 = (1.0 / 2.0 * 2.0 / 3.0 * 1.0 / 4.0) * (1.0 / 2.0 * 1.0 / 3.0) * (1.0 / 2.0);
    let law = law_of(&ColumnType::Ordinal(vec![1.0, 2.0, 4.0, 8.0]));
    let found = elbo(
        &*law,
        &[1.0, 1.0, 1.0, 1.0, 2.0, 2.0, 2.0],
        &[1.0, 2.0, 8.0],
    );
    assert_abs_diff_eq!(found, (urns / 6_f64.powi(3)).ln(), epsilon = 1e-9);
}

#[test]
fn the_probabilities_of_all_counts_add_to_one() {
    let law = law_of(&ColumnType::Count);
    let own = sums(&*law, &[0.0, 0.0, 1.0, 3.0, 7.0, 9.0, 30.0, 31.0]);
    let prior = law.prior(
        Array2::from_shape_vec((1, own.len()), own.clone())
            .unwrap()
            .view(),
    );
    let counts = Vec::from_iter((0..20_000).map(f64::from));
    let total: f64 = scores(&*law, &prior, &own, Parameters::AtMeans, &counts)
        .iter()
        .map(|ln| ln.exp())
        .sum();
    assert_abs_diff_eq!(total, 1.0, epsilon = 1e-6);
}

#[test]
fn an_angles_bound_is_its_likelihood_integrated_over_the_direction() {
    let (law, hours) = (
        law_of(&ColumnType::Angle(24.0)),
        [23.0, 0.5, 1.0, 22.0, 3.0],
    );
    let (own, grid) = (
        sums(&*law, &hours),
        Vec::from_iter((0..2400).map(|at| f64::from(at) / 100.0)),
    );
    let at = |values: &[f64]| scores(&*law, &[], &own, Parameters::AtMeans, values);
    assert_abs_diff_eq!(
        at(&grid).iter().map(|ln| ln.exp() / 100.0).sum::<f64>(),
        1.0,
        epsilon = 1e-9
    );
    let turned = |turn: &f64| at(&hours.map(|hour| hour + turn)).iter().sum::<f64>().exp();
    let evidence = grid.iter().map(turned).sum::<f64>() / 2400.0;
    // The concentration is a point estimate, which pays ½ ln (n + 1).
    assert_abs_diff_eq!(
        elbo(&*law, &[], &hours),
        evidence.ln() - 0.5 * 6_f64.ln(),
        epsilon = 1e-8
    );
}

#[test]
fn a_column_that_says_nothing_is_held_at_the_common_shares() {
    let law = law_of(&ColumnType::Category(2));
    let strength = |sums: [[f64; 2]; 2]| law.prior(aview2(&sums))[2];
    assert!(
        strength([[52.0, 48.0], [47.0, 53.0]]) > 1e6 && strength([[95.0, 5.0], [4.0, 96.0]]) < 3.0
    );
}

#[test]
fn every_plain_step_raises_the_bound() {
    let kinds = [
        ColumnType::Category(3),
        ColumnType::Ordinal(vec![0.0, 1.0, 2.0]),
        ColumnType::Count,
    ];
    let columns = kinds.map(|kind| Column { kind, shapes: true });
    // The groups are a quarter and three quarters of the rows, and the fit starts from halves.
    let rows = Array2::from_shape_fn((200, 3), |(t, n)| {
        f64::from(t < 50 && t % 9 != n) + f64::from((t * (n + 2)) % 7 < 5 && t < 50 || t % 11 == n)
    });
    with_table(
        Data::new(rows.view()).with_columns(&columns),
        Options::default(),
        |plan, table, groups, gating| {
            let block = super::Columnwise::started(plan.context, table.rows(), groups);
            let mut bold = Estimate::new(plan, table, vec![block], gating).unwrap();
            let mut plain = bold.clone();
            for _ in 0..8 {
                let next = plain
                    .next(&mut crate::ascent::Ascent::plain(), 0.0)
                    .unwrap();
                assert!(next.elbo >= plain.elbo);
                plain = next;
            }
            assert!(plain.elbo > bold.elbo + 20.0);
            bold.iterate(Goal::new(0.0, 8));
            assert!(bold.elbo > plain.elbo - 0.1, "momentum lost its way");
        },
    );
}
