//! What a fit writes, and what it leaves alone.

use approx::assert_abs_diff_eq;
use ndarray::Array2;

use super::base::{base, csv, distance, draw, fit, refused, with_column};
use crate::support::{Sandbox, assert_same_files};

#[test]
fn a_fit_writes_every_file_with_its_fields() {
    let fitted = fit(csv(&base()), &["--restarts", "3"]);
    let (sandbox, summary) = (&fitted.sandbox, &fitted.summary);
    assert_eq!(
        fitted.rows.headers,
        [
            "cluster",
            "probability_0",
            "probability_1",
            "log_density",
            "source_0",
            "source_1"
        ]
    );
    assert_eq!(summary["converged"], true);
    assert_abs_diff_eq!(
        summary["clusters"][0]["weight"].as_f64().unwrap(),
        170.0 / 300.0,
        epsilon = 0.01
    );
    assert!(summary["clusters"][0]["stability"].as_f64().unwrap() > 0.99);
    let restarts = summary["restarts"].as_array().unwrap();
    assert_eq!(restarts.len(), 3);
    assert!(
        restarts
            .iter()
            .all(|restart| restart["clusters"] == 2 && restart["evidence_bound"].is_f64())
    );

    let alternatives = summary["alternatives"].as_array().unwrap();
    for count in 1..=3 {
        let own = alternatives
            .iter()
            .find(|own| own["clusters"] == count)
            .unwrap();
        assert_eq!(own["chosen"], count == 2);
        assert_eq!(
            own["evidence_bound"] == summary["evidence_bound"],
            count == 2
        );
    }

    let evidence = sandbox.csv("fit/evidence.csv");
    assert_eq!(evidence.headers, ["iteration", "bound", "event"]);
    assert_eq!(
        evidence.numbers("iteration").last().copied(),
        summary["iterations"].as_f64()
    );
    assert_eq!(
        evidence.numbers("bound").last().copied(),
        summary["evidence_bound"].as_f64()
    );

    let mixing = fitted.array("mixing_0");
    assert!(distance(&fitted.array("unmixing_0").dot(&mixing), &Array2::eye(2)) < 1e-3);
    for column in mixing.columns() {
        assert!(
            *column
                .iter()
                .max_by(|a, b| a.abs().total_cmp(&b.abs()))
                .unwrap()
                > 0.0
        );
    }
    let report = sandbox.read("fit/report.html");
    assert!(report.contains("The 300 rows form 2 clusters, with 2 independent sources each."));
    for name in [
        "clusters",
        "alternatives",
        "profiles",
        "pairs",
        "sources",
        "mixing",
        "evidence",
    ] {
        assert!(
            ["svg", "png"]
                .iter()
                .all(|kind| sandbox.path(&format!("fit/figures/{name}.{kind}")).exists())
        );
    }
    assert!(!sandbox.path("fit/imputed.csv").exists());
}

#[test]
fn each_cluster_is_described_in_the_users_own_columns() {
    let fitted = fit(csv(&base()), &["--restarts", "1"]);
    // The second cluster's centre is (9, −7, 8, 6), and the first's is 0.
    for found in fitted.summary["clusters"][1]["traits"].as_array().unwrap() {
        assert_eq!(
            found["is"],
            if found["column"] == "b" {
                "low"
            } else {
                "high"
            }
        );
    }
    let profiles = fitted.sandbox.csv("fit/profiles.csv");
    // The sources are skewed, so a median lies a little off the centre.
    let centres = [0.0, 9.0, 0.0, -7.0, 0.0, 8.0, 0.0, 6.0];
    assert_abs_diff_eq!(profiles.numbers("median")[..], centres, epsilon = 0.7);
    let first = &fitted.summary["clusters"][1]["traits"][0];
    let words = ["is", "column"].map(|key| first[key].as_str().unwrap());
    assert!(
        fitted
            .sandbox
            .read("fit/report.html")
            .contains(&words.join(" "))
    );
}

#[test]
fn any_number_of_threads_and_the_saved_configuration_give_the_same_bytes() {
    let sandbox = Sandbox::new();
    let mut data = base();
    data[[3, 3]] = f64::NAN;
    sandbox.write("data.csv", csv(&data));
    for threads in ["1", "2", "7"] {
        sandbox
            .run(&[
                "vbica",
                "fit",
                "data.csv",
                "--seed",
                "5",
                "--folds",
                "2",
                "--threads",
                threads,
                "--out",
                threads,
            ])
            .succeeds();
        assert_same_files(&sandbox.files(threads), &sandbox.files("1"));
    }
    sandbox.run(&["1/config.toml", "--out", "again"]).succeeds();
    assert_same_files(&sandbox.files("again"), &sandbox.files("1"));
}

#[test]
fn caps_and_limits_are_obeyed_and_reported() {
    assert_eq!(
        fit(csv(&base()), &["--clusters", "3", "--sources", "1"]).counts(),
        [1, 1, 1]
    );
    let capped = fit(csv(&base()), &["--max-clusters", "1", "--max-sources", "2"]);
    assert_eq!(
        capped
            .says(&["cap", "max_clusters"])
            .says(&["cap", "max_sources"])
            .counts(),
        [2]
    );
    let stopped = fit(csv(&base()), &["--set", "model.max_iterations=3"]);
    assert_eq!(
        stopped.says(&["did not converge"]).summary["converged"],
        false
    );
    assert!(
        stopped
            .sandbox
            .read("fit/report.html")
            .contains("did not converge")
    );
}

#[test]
fn gaussian_sources_are_flagged() {
    let recipe = "columns = 5\nrows = 500\nclusters = [{ sources = [{ kind = 'gaussian' }, { kind = 'gaussian' }] }]";
    let fitted = fit(csv(&draw(recipe, 0).data), &[]);
    fitted.says(&["close to Gaussian", "0:0 and 0:1"]);
    assert_eq!(
        fitted.summary["clusters"][0]["near_gaussian"],
        serde_json::json!([true, true])
    );
}

#[test]
fn a_groups_rows_are_held_out_together() {
    let table = with_column(&csv(&base()), "subject", |row| row % 7);
    let fitted = fit(
        &table,
        &["--group", "subject", "--folds", "3", "--restarts", "1"],
    );
    let held_out = fitted.finds_the_base().sandbox.csv("fit/held_out.csv");
    let folds = held_out.numbers("fold");
    assert!((7..300).all(|row| folds[row] == folds[row - 7]));
    let mean = fitted.summary["held_out"]["mean_log_density"]
        .as_f64()
        .unwrap();
    assert_abs_diff_eq!(
        mean,
        held_out.numbers("log_density").iter().sum::<f64>() / 300.0,
        epsilon = 1e-9
    );

    // A fold's densities are those of a separate fit that never saw it.
    let part = |held: bool| {
        csv(&base().select(
            ndarray::Axis(0),
            &Vec::from_iter((0..300).filter(|&row| (folds[row] == 0.0) == held)),
        ))
    };
    let separate = fit(part(false), &["--restarts", "1"])
        .apply(part(true), &[])
        .numbers("log_density");
    let own = held_out
        .numbers("log_density")
        .into_iter()
        .zip(&folds)
        .filter(|(_, fold)| **fold == 0.0);
    own.zip(separate)
        .for_each(|((own, _), separate)| assert_abs_diff_eq!(own, separate, epsilon = 1e-6));
    refused(
        &table,
        &["--group", "subject", "--folds", "8"],
        &["8 folds", "only 7"],
    );
}

#[test]
fn positions_give_maps() {
    let sandbox = Sandbox::new();
    sandbox.write("data.csv", csv(&base()));
    sandbox.write("places.csv", "channel,x,y\na,0,0\nb,1,0\nc,0,1\nd,1,1\n");
    let fit = |positions| {
        sandbox.run(&[
            "vbica",
            "fit",
            "data.csv",
            "--restarts",
            "1",
            "--out",
            "fit",
            "--positions",
            positions,
        ])
    };
    fit("places.csv").succeeds();
    assert!(
        sandbox
            .read("fit/figures/maps_1.svg")
            .contains("Cluster 1, source 1")
    );
    fit("data.csv").refused(&["`x` and `y`"]);
    fit("24-2").refused(&["l1 to l54"]);
}

#[test]
fn bad_usage_is_named() {
    let table = csv(&base());
    refused(&table, &["--restarts", "0"], &["restarts"]);
    refused(
        &table,
        &["--set", "model.restrats=2"],
        &["restrats", "restarts"],
    );
    refused(
        &table,
        &["--clusters", "2", "--max-clusters", "3"],
        &["--max-clusters"],
    );
    refused(&table, &["--folds", "1"], &["folds"]);
    refused(&table, &["--sheet", "One"], &["not a workbook"]);
    Sandbox::new()
        .run(&["vbica", "fit", "absent.csv"])
        .refused(&["absent.csv"]);
}

#[test]
fn nothing_is_lost() {
    let mut data = base();
    data[[0, 0]] = f64::NAN;
    let sandbox = fit(csv(&data), &["--restarts", "1"]).sandbox;
    sandbox.write("fit/notes.txt", "mine");
    let before = sandbox.files("fit");
    let refit = |out| sandbox.run(&["vbica", "fit", "data", "--restarts", "1", "--out", out]);
    sandbox.write("data", csv(&base()) + "1,2,oops,4\n");
    refit("fit").refused(&["oops"]);
    assert_same_files(&sandbox.files("fit"), &before);

    sandbox.write("data", csv(&base()));
    refit("fit").succeeds();
    assert_eq!(sandbox.read("fit/notes.txt"), "mine");
    assert!(
        !sandbox.path("fit/imputed.csv").exists(),
        "a stale result is left"
    );
    sandbox.write("other/rows.csv", "mine");
    refit("other").refused(&["rows.csv"]);
    assert_eq!(sandbox.read("other/rows.csv"), "mine");

    let fitted = sandbox.files("fit");
    sandbox.run(&["vbica", "apply", "fit/model.npz", "data", "--out", "fit"]);
    assert_eq!(sandbox.files("fit")["model.npz"], fitted["model.npz"]);
}
