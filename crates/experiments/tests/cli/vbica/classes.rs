//! Known classes, beside the clusters and inside the fit.

use ndarray::array;
use serde_json::json;

use super::base::{base, columns, csv, distance, draw, fit, mixture, refused, with_column};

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

const LABELS: [&str; 4] = ["--restarts", "1", "--labels", "kind"];

fn true_kinds(names: [&str; 2]) -> Vec<&str> {
    let truth = mixture(0).cluster.into_iter();
    truth.map(|c| names[c.unwrap()]).collect()
}

#[test]
fn a_few_labels_predict_every_row_in_fit_and_apply_and_through_gaps() {
    let table = with_kinds(|row, c| {
        if row % 15 == 0 {
            ["=ill", "well"][c]
        } else {
            ""
        }
    });
    let fitted = fit(with_column(&table, "predicted", |_| "mine"), &LABELS);
    assert_eq!(
        fitted.rows.column("predicted"),
        true_kinds(["'=ill", "well"])
    );
    assert_eq!(fitted.rows.column("predicted_2")[0], "mine");
    assert_eq!(fitted.summary["clusters"][1]["class"], "well");

    let new = fitted.apply(
        "d,c,b,a,kind\n6,,-7,,well\n,0,,0,well\n",
        &["--compare", "kind"],
    );
    assert_eq!(new.column("predicted"), ["well", "'=ill"]);
    let probabilities = columns(&new, ["class_probability_=ill", "class_probability_well"]);
    assert!(distance(&probabilities, &array![[0.0, 1.0], [1.0, 0.0]]) < 0.01);
    assert_eq!(
        fitted.sandbox.json("new/summary.json")["compare"]["accuracy"],
        0.5
    );
}

#[test]
fn folds_count_each_held_out_prediction() {
    // One row is mislabelled, and one is alone in a class that its fold's fit cannot know.
    let truth = true_kinds(["x", "y"]);
    let (wrong, alone) = (
        truth.iter().position(|&kind| kind == "x").unwrap(),
        truth.iter().position(|&kind| kind == "y").unwrap(),
    );
    let table = with_kinds(|row, c| match row {
        _ if row == wrong => "y",
        _ if row == alone => "Y",
        _ => ["x", "y"][c],
    });
    let fitted = fit(table, &[&LABELS[..], &["--folds", "3"]].concat());
    fitted
        .says(&["`Y` and `y`", "letter case"])
        .says(&["one or two rows", "`Y`"]);
    let held_out = &fitted.summary["held_out"];
    assert_eq!(
        held_out["confusion"],
        json!([[0.0, 0.0, 1.0], [0.0, 169.0, 0.0], [0.0, 1.0, 129.0]])
    );
    assert_eq!(held_out["accuracy"], 298.0 / 300.0);
    assert_eq!(
        fitted.sandbox.csv("fit/held_out.csv").column("predicted"),
        truth
    );
}

#[test]
fn one_class_is_everything_unless_new_classes_are_allowed() {
    let table = with_kinds(|row, c| match (c, row % 4) {
        (0, 0) => "wild type",
        (0, 1) => " wild  type",
        _ => "",
    });
    let closed = fit(&table, &LABELS);
    closed.says(&["`wild type`", "--new-classes"]);
    assert_eq!(closed.rows.column("predicted"), ["wild type"; 300]);
    let open = fit(&table, &[&LABELS[..], &["--new-classes"]].concat());
    assert_eq!(open.rows.column("predicted"), true_kinds(["wild type", ""]));
    refused(&table, &["--new-classes"], &["--labels"]);
    refused(
        &table,
        &["--labels", "kind", "--compare", "kind"],
        &["--folds"],
    );
}

#[test]
fn unlabelled_rows_improve_on_a_tenth_of_the_labels() {
    let recipe = "columns = 6\nrows = 100\nnoise = 0.5\ncentre_spread = 1.2
        clusters = [{ random_sources = 3 }, { random_sources = 3 }, { random_sources = 3 }]";
    let (mut with, mut without) = (0, 0);
    for seed in 0..3 {
        let drawn = draw(recipe, seed);
        let truth: Vec<_> = drawn
            .cluster
            .iter()
            .map(|c| c.unwrap().to_string())
            .collect();
        let label = |row: usize| {
            if row.is_multiple_of(10) {
                truth[row].as_str()
            } else {
                ""
            }
        };
        let all = with_column(&csv(&drawn.data), "kind", label);
        let labelled: String = all
            .split_inclusive('\n')
            .filter(|line| !line.starts_with(','))
            .collect();
        let right = |table: &str| {
            let found = fit(table, &LABELS).apply(&all, &[]);
            let pairs = found.column("predicted").into_iter().zip(&truth);
            pairs.filter(|(found, truth)| found == truth).count()
        };
        (with, without) = (with + right(&all), without + right(&labelled));
    }
    assert!(
        with > without,
        "{with} rows are right with them, and {without} without"
    );
}
