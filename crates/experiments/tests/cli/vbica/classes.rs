//! Known classes, beside the clusters and inside the fit.

use serde_json::json;

use super::base::{base, csv, fit, mixture, refused, with_column};

const QUICK: [&str; 2] = ["--restarts", "1"];

/// The base with a column `kind`, made from each row's number and true cluster.
fn with_kinds(kind: impl Fn(usize, usize) -> &'static str) -> String {
    let truth = mixture(0).cluster;
    with_column(&csv(&base()), "kind", |row| kind(row, truth[row].unwrap()))
}

#[test]
fn compared_classes_are_counted_by_cluster_and_never_fitted() {
    let table = with_kinds(|row, c| if row < 10 { "NA" } else { ["10", "9"][c] });
    let known = |c| {
        mixture(0).cluster[10..]
            .iter()
            .filter(|&&own| own == Some(c))
            .count() as f64
    };
    let fitted = fit(&table, &[&QUICK[..], &["--compare", "KIND"]].concat());
    let compared = &fitted.summary["compare"];
    assert_eq!(compared["classes"], json!(["9", "10"]));
    assert_eq!(
        compared["counts"],
        json!([[0.0, known(1)], [known(0), 0.0]])
    );
    assert_eq!(compared["ari"], 1.0);
    assert!(
        fitted
            .sandbox
            .read("fit/figures/compare.svg")
            .contains("unknown")
    );
    let blind = fit(csv(&base()), &QUICK);
    assert_eq!(
        fitted.rows.column("log_density"),
        blind.rows.column("log_density")
    );

    fitted.apply(&table, &["--compare", "kind"]);
    assert_eq!(
        fitted.sandbox.json("new/summary.json")["compare"]["counts"],
        compared["counts"]
    );
    fitted
        .try_apply(&table, &["--compare", "a"])
        .refused(&["`a`"]);
    refused(&table, &["--compare", "a"], &["300 different values"]);
    refused(
        with_kinds(|_, _| ""),
        &["--compare", "kind"],
        &["no row a class"],
    );
}
