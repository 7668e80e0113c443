//! Gives each state of the source code its own name, by which sweeps tell stale runs.
//!
//! A digest of the sources, unlike one of the executable, is the same in the command and in the
//! Python package, so either can resume the other's sweep.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::process::Command;
use std::{env, fs, io};

const CRATES: [&str; 6] = ["math", "vbica", "ldcc", "datasets", "report", "experiments"];

fn main() -> io::Result<()> {
    let mut hasher = DefaultHasher::new();
    let compiler = env::var_os("RUSTC").unwrap_or("rustc".into());
    Command::new(compiler)
        .arg("--version")
        .output()?
        .stdout
        .hash(&mut hasher);
    let sources = CRATES.map(|name| format!("../{name}/src"));
    for path in sources
        .iter()
        .map(String::as_str)
        .chain(["../../Cargo.lock"])
    {
        println!("cargo::rerun-if-changed={path}");
        hash(Path::new(path), &mut hasher)?;
    }
    println!("cargo::rustc-env=VARMIX_BUILD={:016x}", hasher.finish());
    Ok(())
}

fn hash(path: &Path, hasher: &mut DefaultHasher) -> io::Result<()> {
    if !path.is_dir() {
        fs::read(path)?.hash(hasher);
        return Ok(());
    }
    let mut names = fs::read_dir(path)?
        .map(|entry| Ok(entry?.file_name()))
        .collect::<io::Result<Vec<_>>>()?;
    // Editors keep their swap and backup files beside the sources.
    names.retain(|name| {
        name.to_str()
            .is_some_and(|name| !name.starts_with(['.', '#']) && !name.ends_with('~'))
    });
    names.sort();
    names
        .iter()
        .try_for_each(|name| hash(&path.join(name), hasher))
}
