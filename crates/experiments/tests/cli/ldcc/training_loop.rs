//! From a file of labelled classes to the items to train on.

use super::{class_lines, class_table, fitted};
use crate::support::Sandbox;

const NAMES: &str = "--class intent --group domain";

/// A sandbox with `classes.csv`, whose labels have other names, and its model in `fit/`.
fn fitted_on_classes() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(
        "classes.csv",
        class_table(0..2).replace("group,class", "domain,intent"),
    );
    let sizes = "--image-themes 2 --task-themes 2 --set sample.count=30";
    sandbox
        .ldcc(&format!("fit classes.csv {NAMES} {sizes} --out fit"))
        .succeeds();
    sandbox
}

#[test]
fn the_report_names_typical_classes_and_sets_themes_against_groups() {
    let sandbox = fitted_on_classes();
    let report = sandbox.read("fit/report.html");
    assert!(report.contains("typical classes") && report.contains("g1/"));
    assert!(report.contains("adjusted Rand index of 1.00"));
    assert!(sandbox.path("fit/figures/themes_by_group.png").exists());
    sandbox
        .ldcc("fit classes.csv")
        .refused(&["--class", "`intent`"]);
    sandbox
        .ldcc("fit classes.csv --class intnet")
        .refused(&["`intnet`", "`intent`"]);
}

#[test]
fn select_on_classes_picks_from_the_tasks_that_draw_lists() {
    let sandbox = fitted_on_classes();
    let sizes = format!("{NAMES} --ways 3 --shots 4 --seed 5");
    sandbox
        .ldcc(&format!("draw classes.csv {sizes} --count 20 --out drawn"))
        .succeeds();
    let (items, source) = (sandbox.csv("drawn/items.csv"), sandbox.csv("classes.csv"));
    assert_eq!(items.rows.len(), 20 * 3 * 4);
    for (class, row) in items.column("class").into_iter().zip(items.numbers("row")) {
        assert_eq!(class, source.rows[row as usize][..2].join("/"));
    }

    sandbox.write("target.csv", class_table(1..2));
    let select = "select fit/model.npz target.csv";
    sandbox
        .ldcc(&format!(
            "{select} classes.csv {sizes} --pool-tasks 20 --count 3 --out a"
        ))
        .succeeds();
    sandbox
        .ldcc(&format!("{select} drawn/tasks.npz --count 3 --out b"))
        .succeeds();
    assert_eq!(
        sandbox.read("a/selected.csv"),
        sandbox.read("b/selected.csv")
    );
    let chosen = sandbox.csv("a/selected_items.csv").rows;
    assert_eq!(chosen.len(), 3 * 3 * 4);
    assert!(
        chosen
            .iter()
            .all(|item| items.rows.contains(item) && item[1].starts_with("g1/"))
    );
}

#[test]
fn select_draws_on_small_groups_and_takes_one_target_without_a_warning() {
    let sandbox = fitted_on_classes();
    let small: String = [100, 101, 102]
        .map(|class| class_lines(&format!("small,{class}"), class, 6, 0))
        .concat();
    sandbox.write("pool.csv", class_table(0..1) + &small);
    sandbox.write("target.csv", format!("group,class,x,y,z\n{small}"));
    let said = sandbox
        .ldcc("select fit/model.npz target.csv pool.csv --count 1 --out chosen")
        .succeeds()
        .stderr;
    assert!(
        said.contains("one task") && !said.contains("warning"),
        "{said}"
    );
    let items = sandbox.csv("chosen/selected_items.csv");
    assert_eq!(items.rows.len(), 3 * 6);
    assert!(items.rows.iter().all(|item| item[1].starts_with("small/")));
}

#[test]
fn stored_vectors_and_ones_own_distances_give_the_same_selection() {
    let sandbox = fitted();
    sandbox
        .ldcc("embed fit/model.npz pool.csv --vectors contrast --out v")
        .succeeds();
    sandbox
        .ldcc("distance fit/model.npz query.csv v/vectors.npz --out d")
        .succeeds();
    let selected = |files: &str| {
        sandbox
            .ldcc(&format!("select {files} --count 4 --out s"))
            .succeeds();
        sandbox.csv("s/selected.csv").column("task").join(" ")
    };
    let direct = selected("fit/model.npz query.csv pool.csv");
    assert_eq!(selected("fit/model.npz query.csv v/vectors.npz"), direct);
    assert_eq!(selected("--distances d/distances.csv pool.csv"), direct);

    sandbox.write("few.csv", "task,distance\na,1\n");
    sandbox
        .ldcc("select --distances few.csv pool.csv --count 1")
        .refused(&["few.csv", "`far` has no distance"]);
    sandbox
        .ldcc("distance fit/model.npz query.csv v/vectors.npz --metric kl")
        .refused(&["`contrast`"]);
}

#[test]
fn a_query_needs_no_labels_unless_the_metric_does() {
    let sandbox = fitted();
    let query = sandbox.read("query.csv");
    let features = query
        .lines()
        .map(|line| line.splitn(3, ',').last().unwrap());
    sandbox.write("bare.csv", features.collect::<Vec<_>>().join("\n"));
    let distances = |query: &str| {
        sandbox
            .ldcc(&format!("distance fit/model.npz {query} pool.csv --out d"))
            .succeeds();
        sandbox.csv("d/distances.csv").numbers("distance")
    };
    assert_eq!(distances("bare.csv"), distances("query.csv"));
    let chosen = sandbox
        .ldcc("select fit/model.npz bare.csv pool.csv --count 1 --out s")
        .succeeds();
    assert!(chosen.stderr.contains("compared by `domain`"));
    sandbox
        .ldcc("distance fit/model.npz bare.csv pool.csv --metric kl")
        .refused(&["class labels"]);
}

#[test]
fn an_episode_column_and_labels_spelled_two_ways_get_warnings() {
    let sandbox = fitted();
    let (pool, sizes) = (sandbox.read("pool.csv"), "--image-themes 2 --task-themes 2");
    let episodes = pool.replace("task,", "episode,");
    sandbox.write("episodes.csv", episodes);
    let unnamed = sandbox.ldcc("embed fit/model.npz episodes.csv --out a");
    assert!(unnamed.succeeds().stderr.contains("--task episode"));
    sandbox
        .ldcc(&format!("fit episodes.csv --task episode {sizes} --out b"))
        .succeeds();
    assert_eq!(sandbox.read("b/tasks.csv"), sandbox.read("fit/tasks.csv"));

    sandbox.write("spelled.csv", pool.replacen("far,", "Far,", 1));
    let spelled = sandbox.ldcc("embed fit/model.npz spelled.csv --out c");
    assert!(spelled.succeeds().stderr.contains("`Far` and `far`"));
}

#[test]
fn select_tries_its_choice_and_names_the_groups_that_it_could_not_draw_from() {
    let sandbox = fitted_on_classes();
    let small = "tiny,a,1,2,3\ntiny,a,1,2,4\ntiny,b,2,2,3\n";
    sandbox.write("pool.csv", class_table(0..2) + small);
    sandbox.write("target.csv", class_table(1..2));
    let finished = sandbox
        .ldcc("select fit/model.npz target.csv pool.csv --ways 5 --pool-tasks 20 --count 3 --out s")
        .succeeds();
    assert!(finished.stderr.contains("fewer than 5 classes: `tiny`."));
    let trial = sandbox.csv("s/trial.csv");
    assert_eq!(trial.column("against"), ["random tasks", "no training"]);
    // These classes lie far apart, so there is nothing to gain.
    assert!(
        trial
            .numbers("its_accuracy")
            .iter()
            .all(|&accuracy| accuracy > 99.0)
    );
    assert_eq!(trial.column("verdict"), ["unclear"; 2]);
}

#[test]
fn a_default_fit_counts_its_themes_and_calls_far_classes_new() {
    let sandbox = Sandbox::new();
    sandbox.write("classes.csv", class_table(0..2));
    sandbox.write("other.csv", class_table(1..3));
    for (flag, themes) in [("--no-themes ", 1), ("", 2)] {
        sandbox
            .ldcc(&format!(
                "fit classes.csv {flag}--set sample.count=40 --out fit"
            ))
            .succeeds();
        let summary = sandbox.json("fit/summary.json");
        assert_eq!(summary["task_themes"], themes);
        let score = |key: &str| summary["distance"][key].as_f64().unwrap();
        assert!(score("auc") >= score("cosine_auc"));
        assert!(sandbox.read("fit/report.html").contains("plain cosine"));
    }
    sandbox
        .ldcc("embed fit/model.npz other.csv --out e")
        .succeeds();
    assert_eq!(
        sandbox.csv("e/classes.csv").column("new"),
        [["false"; 24], ["true"; 24]].concat()
    );
}
