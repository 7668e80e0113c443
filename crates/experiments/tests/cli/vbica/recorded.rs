//! Made-up tables with values as people record them: rounded, clipped, and tied to one another.

use ndarray::Axis;

use super::base::{base, columns, csv, fit};
use crate::support::Csv;

#[test]
fn ratings_give_the_same_two_clusters_in_tenths() {
    let whole = fit(include_str!("fixtures/ratings.csv"), &[]);
    let tenths = fit(include_str!("fixtures/ratings_tenths.csv"), &[]);
    assert_eq!(whole.counts().len(), 2);
    let pairs = (whole.rows.numbers("cluster").into_iter()).zip(tenths.rows.numbers("cluster"));
    assert!([0, 60].contains(&pairs.filter(|(a, b)| a == b).count()));
    assert!(!whole.stderr.contains("cap"), "{}", whole.stderr);
}

#[test]
fn a_pile_makes_no_cluster_and_is_named_with_its_value() {
    let clipped = fit(include_str!("fixtures/clipped_at_zero.csv"), &[]);
    let saturated = fit(include_str!("fixtures/saturated.csv"), &[]);
    assert_eq!(
        clipped.says(&["0 in columns `a` and `b`"]).counts().len(),
        2
    );
    assert_eq!(saturated.says(&["262143 in column `a`"]).counts().len(), 2);
}

#[test]
fn a_source_leaves_every_column_of_an_average_reference() {
    let table = include_str!("fixtures/average_reference.csv");
    let fitted = fit(table, &[]);
    fitted.says(&["rank 2"]).apply(table, &["--remove", "0:0"]);
    let left = columns(&fitted.sandbox.csv("new/rebuilt.csv"), ["a", "b", "c"]);
    let (spreads, noise) = (left.std_axis(Axis(0), 0.0), fitted.array("noise"));
    assert!(
        spreads.iter().chain(&noise).all(|&size| size < 0.03),
        "{spreads} {noise}"
    );

    let rounded = fit(include_str!("fixtures/average_reference_rounded.csv"), &[]);
    assert_eq!(rounded.says(&["rounding", "rank 4"]).counts(), [2]);
}

#[test]
fn repeated_rows_give_the_clusters_of_the_distinct_ones() {
    let rows = Vec::from_iter((0..1500).map(|row| row % 300));
    let fitted = fit(csv(&base().select(Axis(0), &rows)), &["--restarts", "1"]);
    fitted
        .finds_the_base()
        .says(&["300 of 1500 rows", "repeats"]);
}

#[test]
fn a_cell_below_a_limit_is_not_taken_for_the_limit() {
    let data = base();
    let table = |mark: &str| {
        let line = |row: ndarray::ArrayView1<f64>| match row[0] < -0.5 {
            true => format!("{mark}-0.5,{},{},{}\n", row[1], row[2], row[3]),
            false => format!("{},{},{},{}\n", row[0], row[1], row[2], row[3]),
        };
        let lines: String = data.outer_iter().map(line).collect();
        format!("a,b,c,d\n{lines}{mark}-0.5,,,0\n")
    };
    let fitted = fit(table("<"), &["--restarts", "1"]);
    assert_eq!(fitted.finds_the_base().apply(table("<"), &[]), fitted.rows);
    for folder in ["fit", "new"] {
        let last = |name| {
            fitted
                .sandbox
                .csv(&format!("{folder}/{name}.csv"))
                .rows
                .remove(300)
        };
        let (filled, deviations) = (last("imputed"), last("imputed_sd"));
        assert!(filled[0] == "<-0.5" && filled[1].parse::<f64>().is_ok());
        assert!(deviations[0].is_empty() && deviations[1].parse::<f64>().unwrap() > 0.0);
    }
    let mean = |rows: &Csv| rows.numbers("log_density")[..300].iter().sum::<f64>() / 300.0;
    assert!(mean(&fitted.apply(table(">"), &[])) < mean(&fitted.rows) - 1.0);
}
