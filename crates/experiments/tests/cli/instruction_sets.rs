//! Whole fits on each instruction set that this processor has.

use math::simd::Level;

use crate::support::{Sandbox, repository};

/// Runs a configuration on each, and checks that a column of one of its tables agrees.
fn assert_agree(configuration: &str, settings: &[&str], table: &str, column: &str) {
    let file = repository(&format!("experiments/{configuration}.toml"));
    let figures = |level: &Level| {
        let sandbox = Sandbox::new();
        let mut command = sandbox.command(&[&file, "--out", "out"]);
        command.args(settings.iter().flat_map(|setting| ["--set", setting]));
        let output = command.env("VARMIX_SIMD", level.name()).output().unwrap();
        assert!(output.status.success(), "{}", level.name());
        sandbox.csv(&format!("out/{table}")).numbers(column)
    };
    let found: Vec<Vec<f64>> = Level::available().iter().map(figures).collect();
    for figures in &found {
        // Rounding differs between them, which can move the step at which a fit stops.
        approx::assert_relative_eq!(figures[..], found[0][..], max_relative = 0.01);
    }
}

#[test]
fn vbica_finds_the_same_with_and_without_gaps() {
    for gaps in ["data.missing=0", "data.missing=0.1"] {
        let settings = [gaps, "data.rows=200", "model.restarts=1"];
        assert_agree("families/wide", &settings, "score.csv", "snr_db");
    }
}

#[test]
fn ldcc_finds_the_same() {
    assert_agree(
        "ldcc_synthetic",
        &["train.count=200"],
        "recovery.csv",
        "held-out bound",
    );
}
