//! `scripts/fetch_data.py`, from local folders only.

use std::path::Path;
use std::process::Command;

use crate::support::{Finished, Sandbox, repository};

#[test]
#[ignore = "needs python3 and the real data: run scripts/fetch_data.py"]
fn local_copies_are_checked_and_converted() {
    let sandbox = Sandbox::new();
    let real =
        Path::new(&repository("")).join(std::env::var("VARMIX_DATA").unwrap_or("data".into()));
    let fetch = |from: &Path, names: &[&str]| {
        let mut command = Command::new("python3");
        command.arg(repository("scripts/fetch_data.py")).args(names);
        command
            .arg("--from")
            .arg(from)
            .arg("--to")
            .arg(sandbox.path("data"));
        Finished::from(command.output().unwrap())
    };
    let eeg = std::fs::read(real.join("eeg.npy")).unwrap();
    let samples = &eeg[eeg.len() - 30_504 * 32 * 4..];

    sandbox.write("originals/eeglab_data.fdt", &samples[4..]);
    fetch(&sandbox.path("originals"), &["eeg"]).fails(&["eeglab_data.fdt", "SHA-256"]);
    assert!(!sandbox.path("data/eeg.npy").exists());

    sandbox.write("originals/eeglab_data.fdt", samples);
    fetch(&sandbox.path("originals"), &["eeg"]).succeeds();
    assert!(sandbox.files("data")["eeg.npy"] == eeg);

    fetch(&real, &[]).succeeds();
    assert_eq!(sandbox.files("data").len(), 4);
}
