//! Output folders: nothing of the user's is lost, and results appear whole or not at all.

use std::fs;

use crate::support::{Finished, Sandbox, assert_same_files, repository};

#[test]
fn the_default_folder_is_refused_to_another_input_of_the_same_name() {
    let sandbox = Sandbox::with_table();
    sandbox.write("other/table.csv", sandbox.read("table.csv"));
    let fit = |data: &str, more: &[&str]| {
        sandbox.run(&[&["vbica", "fit", data, "--restarts", "1"], more].concat())
    };
    fit("table.csv", &[]).succeeds();
    fit("other/../table.csv", &["--seed", "1"]).succeeds();
    let before = sandbox.files("results/vbica-fit-table");
    fit("other/table.csv", &[]).refused(&["another input", "--out"]);
    assert_same_files(&before, &sandbox.files("results/vbica-fit-table"));
    fit("other/table.csv", &["--out", "results/vbica-fit-table"]).succeeds();
}

#[test]
fn a_users_files_are_never_replaced() {
    let sandbox = Sandbox::with_table();
    for name in [
        "rows.csv",
        "config.toml",
        "timing.json",
        "figures",
        "figures/evidence.svg",
    ] {
        let out = name.replace(['/', '.'], "-");
        sandbox.write(&format!("{out}/{name}"), "mine");
        let before = sandbox.files(&out);
        sandbox
            .run(&["fit.toml", "--out", &out])
            .refused(&[name, "will not be replaced"]);
        assert_eq!(sandbox.files(&out), before);
    }

    sandbox.write("out/figures/sketch.svg", "mine");
    sandbox.run(&["fit.toml", "--out", "out"]).succeeds();
    sandbox.run(&["fit.toml", "--out", "out"]).succeeds();
    assert_eq!(sandbox.read("out/figures/sketch.svg"), "mine");
    sandbox.write("out/rows.csv", "annotated");
    sandbox
        .run(&["fit.toml", "--out", "out"])
        .refused(&["rows.csv", "has been changed"]);
    assert_eq!(sandbox.read("out/rows.csv"), "annotated");
}

#[test]
fn outdated_results_are_removed_unless_they_are_the_input() {
    let sandbox = Sandbox::with_table();
    sandbox.write("gaps.csv", sandbox.read("table.csv") + "0.5,\n");
    let fit =
        |data: &str| sandbox.run(&["fit.toml", "--set", &format!("data={data}"), "--out", "out"]);
    fit("gaps.csv").succeeds();
    fit("out/imputed.csv").succeeds();
    assert!(sandbox.path("out/imputed.csv").exists());
    fit("out/rows.csv").refused(&["is an input"]);
    fit("table.csv").succeeds();
    assert!(!sandbox.path("out/imputed.csv").exists());
}

#[test]
fn results_of_another_kind_make_way_and_are_kept_whole() {
    let sandbox = Sandbox::with_table();
    sandbox.run(&["fit.toml", "--out", "out"]).succeeds();
    let mut fit = sandbox.files("out");
    let apply = || {
        sandbox.run(&[
            "vbica",
            "apply",
            "out/model.npz",
            "table.csv",
            "--out",
            "out",
        ])
    };
    assert!(
        apply()
            .succeeds()
            .stderr
            .contains("kept in out/earlier/vbica-fit")
    );
    assert!(!apply().succeeds().stderr.contains("kept in"));
    let mut kept = sandbox.files("out/earlier/vbica-fit");
    assert!(
        fit.remove(".varmix.json")
            .and(kept.remove(".varmix.json"))
            .is_some()
    );
    assert_same_files(&fit, &kept);
    assert!(!sandbox.path("out/evidence.csv").exists() && !sandbox.path("out/figures").exists());

    // The model that stayed behind is not lost either, should its copy have been thrown away.
    fs::remove_dir_all(sandbox.path("out/earlier")).unwrap();
    let tasks = repository("crates/experiments/tests/cli/ldcc/fixtures/tasks.csv");
    let themes = ["--image-themes", "2", "--task-themes", "2", "--quiet"];
    let other = sandbox.run(&[&["ldcc", "fit", &tasks, "--out", "out"], &themes[..]].concat());
    assert!(other.succeeds().stderr.contains("out/earlier/vbica-apply"));
    assert!(sandbox.files("out/earlier/vbica-fit")["model.npz"] == fit["model.npz"]);
    assert!(!sandbox.path("out/rows.csv").exists());

    // Both of these kinds have figures.
    sandbox.run(&["fit.toml", "--out", "out"]).succeeds();
    assert!(sandbox.files("out")["figures/evidence.svg"] == fit["figures/evidence.svg"]);
    assert!(sandbox.path("out/earlier/ldcc-fit/figures").is_dir());
}

#[test]
fn a_refused_run_changes_nothing() {
    let sandbox = Sandbox::with_table();
    sandbox.run(&["fit.toml", "--out", "out"]).succeeds();
    sandbox.write("table.csv", "x,y\n");
    let before = sandbox.files(".");
    sandbox
        .run(&["fit.toml", "--out", "out"])
        .refused(&["table.csv"]);
    sandbox
        .run(&["fit.toml", "--out", "new/folder"])
        .refused(&["table.csv"]);
    assert_same_files(&before, &sandbox.files("."));
    assert!(!sandbox.path("new").exists());
}

/// A limit on file size makes writes fail part-way, as a full disk does.
#[cfg(unix)]
#[test]
fn running_out_of_space_keeps_the_earlier_results() {
    let sandbox = Sandbox::with_table();
    sandbox.run(&["fit.toml", "--out", "out"]).succeeds();
    let before = sandbox.files("out");
    let script = "trap '' XFSZ; ulimit -f 16; exec \"$0\" fit.toml --seed 1 --out out";
    let mut shell = std::process::Command::new("sh");
    shell
        .args(["-c", script, env!("CARGO_BIN_EXE_experiments")])
        .current_dir(sandbox.path("."));
    Finished::from(shell.output().unwrap())
        .fails(&["cannot write", "Earlier results are unchanged"]);
    assert_same_files(&before, &sandbox.files("out"));
}

#[cfg(unix)]
#[test]
fn a_sweep_stops_when_the_disk_is_full() {
    let sandbox = Sandbox::with_table();
    let script =
        "trap '' XFSZ; ulimit -f 16; exec \"$0\" fit.toml --threads 1 --set sweep.repeats=5";
    let mut shell = std::process::Command::new("sh");
    shell
        .args(["-c", script, env!("CARGO_BIN_EXE_experiments")])
        .current_dir(sandbox.path("."));
    Finished::from(shell.output().unwrap()).fails(&["no room", "4 of 5 runs untried"]);
}

#[test]
fn closed_pipes_lose_no_results() {
    let sandbox = Sandbox::with_table();
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut command = sandbox.command(&["fit.toml", "--out", "out"]);
    let status = command
        .stdout(writer.try_clone().unwrap())
        .stderr(writer)
        .status()
        .unwrap();
    assert_eq!(status.code(), Some(0));
    assert!(sandbox.path("out/report.html").exists());
}

#[cfg(target_os = "linux")]
#[test]
fn standard_output_on_a_full_disk_is_a_failure() {
    let sandbox = Sandbox::with_table();
    let full = fs::File::options().write(true).open("/dev/full").unwrap();
    let output = sandbox
        .command(&["fit.toml"])
        .stdout(full)
        .output()
        .unwrap();
    Finished::from(output).fails(&["standard output", "No space"]);
    assert!(sandbox.path("results/fit/report.html").exists());
}
