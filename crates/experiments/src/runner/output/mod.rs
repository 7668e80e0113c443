//! Output folders, into which results go whole or not at all, and never over a user's file.

mod digest;
mod folder;
mod manifest;
mod staging;
mod target;

pub(crate) use digest::{digest_of, digest_of_file};
pub(crate) use folder::{Delivery, Folder};
pub(crate) use manifest::Manifest;
pub(crate) use staging::Staging;
pub(crate) use target::Target;

/// The one file that may differ between repeats of a run.
pub(crate) const TIMING: &str = "timing.json";
/// The settings that repeat a run.
pub(crate) const CONFIG: &str = "config.toml";
/// The kind of the files that tell of a failed run. The next run in the folder removes them.
pub(crate) const FAILURE: &str = "failure";
