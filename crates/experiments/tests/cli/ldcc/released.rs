//! Models and vectors that releases wrote give what they gave.

use crate::support::{Sandbox, repository};

fn with_fixtures() -> Sandbox {
    let sandbox = Sandbox::new();
    for (name, bytes) in sandbox.files(&repository("crates/experiments/tests/cli/ldcc/fixtures")) {
        sandbox.write(&name, bytes);
    }
    sandbox
}

fn distances(sandbox: &Sandbox, arguments: &str) -> Vec<f64> {
    sandbox
        .ldcc(&format!("distance {arguments} --out d"))
        .succeeds();
    sandbox.csv("d/distances.csv").numbers("distance")
}

#[track_caller]
fn assert_same(found: &[f64], recorded: &[f64], tolerance: f64) {
    assert_eq!(found.len(), recorded.len());
    for (found, recorded) in found.iter().zip(recorded) {
        assert!(
            (found - recorded).abs() < tolerance,
            "{found}, not {recorded}"
        );
    }
}

#[test]
fn a_model_of_format_1_gives_its_distances_and_keeps_its_default() {
    let sandbox = with_fixtures();
    let recorded = sandbox.csv("model_1_distances.csv");
    for (metric, pool) in [
        ("moments", "tasks.csv"),
        ("moments", "release_2/vectors_of_model_1.npz"),
        ("kl", "tasks.csv --metric kl"),
        ("mean", "tasks.csv --metric mean"),
    ] {
        let found = distances(&sandbox, &format!("model_1.npz tasks.csv {pool} --mean"));
        assert_same(&found, &recorded.numbers(metric), 1e-3);
    }
    for metric in ["domain", "contrast"] {
        let flags = format!("--nearest 2 --metric {metric}");
        let found = distances(
            &sandbox,
            &format!("model_1.npz tasks.csv tasks.csv {flags}"),
        );
        assert!(found.chunks(2).all(|two| two[0] < 1e-9 && two[1] > 1e-3));
    }
}

#[test]
fn a_model_of_format_2_and_its_vectors_give_their_distances() {
    let sandbox = with_fixtures();
    let pools = ["domain", "contrast", "moments", "kl", "mean"]
        .into_iter()
        .flat_map(|metric| {
            let stored = format!("release_2/vectors_{metric}.npz");
            [
                (metric, stored),
                (metric, format!("tasks.csv --metric {metric}")),
            ]
        });
    for (metric, pool) in pools.chain([("domain", "tasks.csv".into())]) {
        let recorded = sandbox.csv(&format!("release_2/distances_{metric}.csv"));
        let found = distances(&sandbox, &format!("release_2/model.npz tasks.csv {pool}"));
        assert_same(&found, &recorded.numbers("distance"), 1e-6);
    }
}

#[test]
fn a_model_of_format_3_without_factors_agrees_with_the_vectors_that_it_stored() {
    let sandbox = with_fixtures();
    let (model, stored) = ("format_3/model.npz", "format_3/vectors_contrast.npz");
    let recorded = distances(&sandbox, &format!("{model} {stored} {stored}"));
    let found = distances(&sandbox, &format!("{model} tasks.csv {stored}"));
    assert_same(&found, &recorded, 1e-6);
}

#[test]
fn a_model_of_format_2_gives_its_themes() {
    let sandbox = with_fixtures();
    sandbox
        .ldcc("embed release_2/model.npz tasks.csv --out e")
        .succeeds();
    let (found, recorded) = (
        sandbox.csv("e/classes.csv"),
        sandbox.csv("release_2/classes.csv"),
    );
    for column in ["theme", "probability"] {
        assert_same(&found.numbers(column), &recorded.numbers(column), 1e-6);
    }
    for column in ["new", "new_probability"] {
        assert!(found.column(column).iter().all(|cell| cell.is_empty()));
    }
}
