//! The shipped configurations, made small.

use super::class_table;
use crate::support::{Csv, Finished, Sandbox, repository};

const SMALL_SIMILARITY: &str =
    "train.count=60 test.count=40 auc.repeats=2 auc.train_tasks=30 auc.pairs=5";
const SMALL_SELECTION: &str =
    "repeats=2 pool_tasks=30 target_tasks=3 random_selections=3 counts=[2,5] ways=[5]";

fn run(sandbox: &Sandbox, name: &str, settings: &str) -> Finished {
    let file = repository(&format!("experiments/{name}.toml"));
    let sets = settings.split(' ').flat_map(|setting| ["--set", setting]);
    sandbox.run(
        &[&file, "--out", "out"]
            .into_iter()
            .chain(sets)
            .collect::<Vec<_>>(),
    )
}

/// The number in a column, in the row that starts with `key`.
fn cell(table: &Csv, key: &[&str], column: &str) -> f64 {
    let row = table
        .rows
        .iter()
        .position(|row| row[..key.len()] == *key)
        .unwrap();
    table.numbers(column)[row]
}

#[test]
fn the_synthetic_study_compares_the_three_methods() {
    let sandbox = Sandbox::new();
    run(&sandbox, "ldcc_synthetic", "train.count=600").succeeds();
    let table = sandbox.csv("out/recovery.csv");
    for method in ["online", "batch"] {
        assert!(
            cell(&table, &[method], "mean error") < 0.15
                && cell(&table, &[method], "α error") < 0.15
        );
        assert!(cell(&table, &[method], "ARI") > 0.9);
        assert!(
            cell(&table, &[method], "held-out bound") > cell(&table, &["paper"], "held-out bound")
        );
    }
}

#[test]
fn the_sweeps_run() {
    let sandbox = Sandbox::new();
    run(
        &sandbox,
        "sweeps/ldcc_themes",
        "sweep.repeats=1 train.count=60 model.image_themes=6 sweep.model.task_themes=[1,3]",
    )
    .succeeds();
    let bounds = sandbox.csv("out/runs.csv").numbers("batch_held_out_bound");
    assert!(bounds.len() == 2 && bounds[1] > bounds[0]);
    let sandbox = Sandbox::new();
    run(
        &sandbox,
        "sweeps/ldcc_learning_rate",
        "sweep.repeats=1 train.count=60 model.tau0=10 model.tau1=0.7",
    )
    .succeeds();
    assert_eq!(sandbox.csv("out/runs.csv").column("status"), ["done"]);
}

#[test]
fn the_similarity_study_exports_its_tasks_and_takes_an_outside_learners_accuracies() {
    let sandbox = Sandbox::new();
    sandbox.write("train.csv", class_table(0..2));
    sandbox.write("test.csv", class_table(1..4));
    let settings = format!("data=train.csv test_data=test.csv {SMALL_SIMILARITY}");
    let finished = run(
        &sandbox,
        "features_similarity",
        &format!("{settings} export=true"),
    )
    .succeeds();
    assert!(
        finished
            .stderr
            .contains("24 test classes are also training classes")
    );
    assert_eq!(
        cell(&sandbox.csv("out/auc.csv"), &["mean", "unseen", "5"], "auc"),
        1.0
    );
    assert!(sandbox.read("out/report.html").contains("k-means clusters"));
    let (exported, source) = (sandbox.csv("out/test_items.csv"), sandbox.csv("test.csv"));
    assert_eq!(exported.rows.len(), 40 * 5 * 6);
    for (class, row) in exported
        .column("class")
        .into_iter()
        .zip(exported.numbers("row"))
    {
        assert_eq!(class, source.rows[row as usize][..2].join("/"));
    }

    // A learner whose accuracy falls with the distance, on half of the tasks.
    let distances = sandbox.csv("out/test_tasks.csv").numbers("distance_mean");
    let lines: String = (0..20)
        .map(|task| format!("{task},{}\n", 1.0 / (1.0 + distances[task])))
        .collect();
    sandbox.write("maml.csv", format!("Task,Accuracy\n{lines}"));
    let settings = format!("{settings} accuracies=maml.csv");
    run(&sandbox, "features_similarity", &settings).succeeds();
    assert_eq!(
        cell(
            &sandbox.csv("out/correlation.csv"),
            &["mean"],
            "rank correlation with accuracy"
        ),
        -1.0
    );
    sandbox.write("maml.csv", format!("task,accuracy\n{lines}40,0.5\n"));
    run(&sandbox, "features_similarity", &settings).refused(&[
        "maml.csv",
        "line 22",
        "no test task 40",
    ]);
}

#[test]
fn both_studies_split_one_file_of_plain_classes() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "classes.csv",
        class_table(0..1).replace("group,", "").replace("g0,", ""),
    );
    run(
        &sandbox,
        "features_similarity",
        &format!("data=classes.csv {SMALL_SIMILARITY}"),
    )
    .succeeds();
    assert!(
        sandbox
            .read("out/report.html")
            .contains("16 classes for training and 8 classes for testing")
    );
    let settings = format!("data=classes.csv {SMALL_SELECTION}");
    run(&sandbox, "features_selection", &settings).succeeds();
    assert!(
        cell(
            &sandbox.csv("out/selection.csv"),
            &["plain", "5", "random", "5"],
            "accuracy"
        ) > 90.0
    );
    run(
        &sandbox,
        "features_selection",
        &format!("{settings} pools=[\"mixed\"]"),
    )
    .refused(&["pools", "images"]);
    run(
        &sandbox,
        "features_selection",
        &format!("{settings} ways=[9]"),
    )
    .refused(&["ways", "9 classes"]);
}

#[test]
#[ignore = "needs Omniglot: run scripts/fetch_data.py"]
fn on_omniglot_domain_and_moments_tell_alphabets_apart_better_than_the_baselines() {
    let sandbox = Sandbox::new();
    run(
        &sandbox,
        "omniglot_similarity",
        "train.count=300 test.count=200 auc.repeats=3 auc.train_tasks=200 model.restarts=1",
    )
    .succeeds();
    let table = sandbox.csv("out/auc.csv");
    let mean_auc = |metric: &str| {
        let rows = table.column("metric").into_iter().zip(table.numbers("auc"));
        rows.filter(|(name, _)| *name == metric)
            .map(|(_, auc)| auc / 4.0)
            .sum::<f64>()
    };
    for metric in ["domain", "moments"] {
        let unseen = |shots| cell(&table, &[metric, "unseen", shots], "auc");
        assert!(unseen("5") >= 0.95 && unseen("20") >= 0.97, "{metric}");
        assert!(mean_auc(metric) > mean_auc("mean").max(mean_auc("kl")) + 0.02);
    }
}

#[test]
#[ignore = "needs Omniglot: run scripts/fetch_data.py"]
fn on_omniglot_chosen_tasks_beat_random_ones_and_those_for_the_wrong_target() {
    let sandbox = Sandbox::new();
    run(&sandbox, "omniglot_selection", "repeats=4 ways=[5] counts=[10] random_selections=10 model.restarts=1 model.max_iterations=5").succeeds();
    let table = sandbox.csv("out/selection.csv");
    let gain = |pool, rule| cell(&table, &[pool, "5", rule], "gain");
    let (default, wrong) = ("contrast", "wrong_target");
    assert!(gain("plain", default) > 1.0 && gain("mixed", default) > 2.0);
    assert!(gain("mixed", default) > gain("mixed", wrong) + 5.0);
}
