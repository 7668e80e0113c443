//! Configurations, runs and sweeps: everything behind the `experiments` command.
//!
//! Flags, TOML files, `--set` and sweeps all fill a `Draft`. Checking a draft gives a `Plan`, which
//! holds one of the `Experiment`s listed in `kinds`. An experiment reports through a `Run`, whose
//! files reach their folder together or not at all.

mod cli;
mod config;
mod console;
mod error;
mod experiment;
mod kinds;
mod launch;
mod ldcc;
mod output;
mod reading;
mod run;
mod session;
mod sweep;
mod vbica;

pub use cli::main;

pub use error::{Error, Result};
pub use session::{Session, Subject, options, settings};
pub use sweep::{Parcel, Returned, Sweep};

use config::Draft;
use experiment::{Experiment, Input};
use run::Run;

/// A digest of the source code and compiler that this library was built from.
pub const BUILD: &str = env!("VARMIX_BUILD");
