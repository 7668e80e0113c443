//! Configurations, runs and sweeps: everything behind the `experiments` command.
//!
//! Flags, TOML files, `--set` and sweeps all fill a `Draft`. Checking a draft gives a `Plan`, which
//! holds one of the `Experiment`s listed in `kinds`. An experiment reports through a `Run`, whose
//! files reach their folder together or not at all.

mod cli;
mod commands;
mod kinds;
mod remote;
mod runner;
mod session;
mod studies;

pub use cli::main;
pub use commands::ldcc::classes::NamedClass;

pub use commands::vbica::{annotations::Annotations, classes::Classes};
pub use runner::error::{Error, Result};
pub use runner::sweep::{BUILD, Parcel, Returned, Sweep};
pub use session::{Session, Subject, options, settings};

use runner::config::Draft;
use runner::experiment::{Experiment, Input};
use runner::run::Run;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/rust.md")]
struct Manual;
