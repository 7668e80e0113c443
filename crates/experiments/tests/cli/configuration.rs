//! Configuration files, flags and `--set`.

use crate::support::{QUICK_FIT, Sandbox, assert_same_files};

#[test]
fn a_file_builds_on_its_base() {
    let sandbox = Sandbox::with_table();
    let base = "kind = 'vbica-fit'\ndata = 'table.csv'\n[model]\nrestarts = 2\ngaussians = 5\n";
    sandbox.write("base.toml", base);
    sandbox.write("own.toml", "base = 'base.toml'\nmodel.restarts = 7\n");
    let settings = sandbox.run(&["own.toml", "--dry-run"]).succeeds().stdout;
    assert!(settings.contains("restarts = 7\n") && settings.contains("gaussians = 5\n"));
    for (base, word) in [("own.toml", "of its own"), ("absent.toml", "absent.toml")] {
        sandbox.write("bad.toml", format!("base = '{base}'"));
        sandbox.run(&["bad.toml"]).refused(&["line 1", word]);
    }
}

#[test]
fn flags_a_file_and_set_make_the_same_run() {
    let sandbox = Sandbox::with_table();
    let file = "kind = 'vbica-fit'\nseed = 7\ndata = 'table.csv'\n[model]\nrestarts = 2\n";
    sandbox.write("fit.toml", file);
    let settings = |arguments: &[&str]| {
        sandbox
            .run(&[arguments, &["--dry-run"]].concat())
            .succeeds()
            .stdout
    };
    let expected = settings(&["fit.toml"]);
    assert!(expected.contains("seed = 7\n") && expected.contains("restarts = 2\n"));
    assert_eq!(
        settings(&[
            "vbica",
            "fit",
            "table.csv",
            "--restarts",
            "2",
            "--seed",
            "7"
        ]),
        expected
    );
    assert_eq!(
        settings(&[
            "--set",
            "seed=7",
            "vbica",
            "fit",
            "table.csv",
            "--set=model.restarts=2"
        ]),
        expected
    );
    assert!(!sandbox.path("results").exists());
}

#[test]
fn the_saved_configuration_repeats_the_run_from_another_folder() {
    let sandbox = Sandbox::with_table();
    sandbox
        .run(&[
            "fit.toml",
            "--seed",
            "18446744073709551615",
            "--out",
            "first",
        ])
        .succeeds();
    assert!(
        sandbox
            .read("first/config.toml")
            .contains("seed = 18446744073709551615\n")
    );
    let elsewhere = Sandbox::new();
    let saved = sandbox.path("first/config.toml");
    elsewhere
        .run(&[saved.to_str().unwrap(), "--out", "again", "--threads", "1"])
        .succeeds();
    assert_same_files(&sandbox.files("first"), &elsewhere.files("again"));
    assert!(
        elsewhere.json("again/timing.json")["seconds"]
            .as_f64()
            .unwrap()
            > 0.0
    );
}

#[test]
fn a_path_in_a_file_is_found_beside_it_and_a_path_in_a_flag_is_not() {
    let sandbox = Sandbox::with_table();
    sandbox.write("study/fit.toml", QUICK_FIT);
    sandbox.write("study/table.csv", sandbox.read("table.csv"));
    assert!(
        sandbox
            .run(&["study/fit.toml", "--dry-run"])
            .succeeds()
            .stdout
            .contains("study/table.csv")
    );
    let flagged = sandbox
        .run(&["study/fit.toml", "--dry-run", "--set", "data=table.csv"])
        .succeeds();
    assert!(!flagged.stdout.contains("study/"));
}

#[test]
fn every_common_encoding_reads_alike() {
    let sandbox = Sandbox::with_table();
    sandbox.write("café.csv", sandbox.read("table.csv"));
    let text = QUICK_FIT.replace("table", "café");
    let utf16 = |bytes: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{text}")
            .encode_utf16()
            .flat_map(bytes)
            .collect()
    };
    let saved: [Vec<u8>; 6] = [
        text.clone().into(),
        format!("\u{feff}{}", text.replace('\n', "\r\n")).into(),
        text.replace('\n', "\r").into(),
        text.chars().map(|c| c as u8).collect(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
    ];
    let settings = saved.map(|bytes| {
        sandbox.write("saved.toml", bytes);
        sandbox.run(&["saved.toml", "--dry-run"]).succeeds().stdout
    });
    assert!(
        settings
            .iter()
            .all(|text| text.contains("café.csv") && *text == settings[0])
    );
}

#[test]
fn a_bad_file_is_refused_with_its_line_and_a_remedy() {
    let sandbox = Sandbox::with_table();
    let top = "kind = 'vbica-fit'\ndata = 'table.csv'\n";
    for (text, words) in [
        (
            format!("{top}\n[model]\nrestrats = 2"),
            &["line 5", "`model.restrats`", "nearest is `restarts`"][..],
        ),
        (format!("{top}sede = 1"), &["line 3", "nearest is `seed`"]),
        (
            format!("{top}[modle]\nrestarts = 2"),
            &["line 3", "nearest is `model`"],
        ),
        (
            format!("{top}[model]\nseed = 2"),
            &["line 4", "top of the file"],
        ),
        (
            format!("{top}model.restarts = 'many'"),
            &["line 3", "`model.restarts`", "whole number"],
        ),
        (format!("{top}model.restarts = 0"), &["line 3", "restarts"]),
        (
            format!("{top}model.restarts = [1, 2]"),
            &["line 3", "[sweep]"],
        ),
        (
            format!("{top}model.method = 'papr'"),
            &["line 3", "nearest is `paper`"],
        ),
        (format!("{top}seed = -1"), &["line 3", "`seed`"]),
        (
            format!("{top}seed = 18446744073709551616"),
            &["line 3", "`seed`"],
        ),
        (
            format!("{top}model.method = “paper”"),
            &["line 3", "straight quotes"],
        ),
        (
            "kind = 'vbica-fit'\ndata = 'absent.csv'".into(),
            &["line 2", "absent.csv"],
        ),
        ("kind = 'vbica-fit'".into(), &["data"]),
        (
            "kind = 'vbica_fit'".into(),
            &["line 1", "nearest is `vbica-fit`"],
        ),
        (String::new(), &["`kind` is missing"]),
    ] {
        sandbox.write("bad.toml", text);
        sandbox
            .run(&["fit.toml", "bad.toml"])
            .refused(&["bad.toml"])
            .refused(words);
    }
    assert!(
        !sandbox.path("results").exists(),
        "the good file must wait for the bad one's check"
    );
}

#[test]
fn bad_usage_is_refused_by_name() {
    let sandbox = Sandbox::with_table();
    for (arguments, words) in [
        (&["absent.toml"][..], "absent.toml"),
        (&["table.csv"], "vbica fit"),
        (&["vbcia", "fit", "table.csv"], "nearest is `vbica`"),
        (&["fit.toml", "--set", "restarts"], "KEY=VALUE"),
        (
            &["fit.toml", "--set", "model.restrats=2"],
            "nearest is `restarts`",
        ),
        (&["fit.toml", "--set", "data.x=2"], "`data.x`"),
        (&["fit.toml", "--threads", "0"], "--threads"),
        (&["fit.toml", "--out", "table.csv"], "--out"),
        (&["fit.toml", "--shard", "0/2"], "[sweep]"),
        (&["fit.toml", "--shard", "3/2"], "I/N"),
        (&["fit.toml", "fit.toml"], "two configurations"),
        (&[], "Usage"),
    ] {
        sandbox.run(arguments).refused(&[words]);
    }
}

#[test]
fn several_files_get_a_folder_each() {
    let sandbox = Sandbox::with_table();
    sandbox.write("other.toml", QUICK_FIT);
    let run = sandbox
        .run(&["fit.toml", "other.toml", "--out", "both", "--quiet"])
        .succeeds();
    assert!(run.stderr.lines().all(|line| line.starts_with("warning: ")));
    assert_same_files(&sandbox.files("both/fit"), &sandbox.files("both/other"));
}
