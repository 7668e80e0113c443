//! The ways into a sweep from another program, which know every kind of run.

use std::path::{Path, PathBuf};

use crate::kinds::KINDS;
use crate::{Parcel, Result, Returned, Session, Sweep};

impl Sweep {
    /// Checks the sweep in `file`, with `assignments` as for `--set`, and takes its folder.
    pub fn open(
        file: &Path,
        assignments: &[String],
        out: Option<&Path>,
        quiet: bool,
    ) -> Result<Self> {
        Self::open_among(KINDS, file, assignments, out, quiet)
    }
}

impl Parcel {
    /// Does the run here, reading `copies` in place of the inputs. A run that fails is returned
    /// as such; an error means that it could not be tried.
    pub fn run(&self, copies: &[PathBuf], session: &Session) -> Result<Returned> {
        self.run_among(KINDS, copies, &session.console)
    }
}
