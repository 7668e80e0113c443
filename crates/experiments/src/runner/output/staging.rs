//! The hidden folder that holds a run's files until all are written.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::sync::Mutex;

use tempfile::TempDir;

use super::manifest::stays_inside;
use crate::{Error, Result};

pub(super) const STAGING_PREFIX: &str = ".varmix-partial-";

/// Files on their way to a folder. They are removed when this is dropped.
pub(crate) struct Staging {
    folder: TempDir,
    names: Mutex<BTreeSet<String>>,
}

impl Staging {
    /// Stages inside `destination`, so that files can be moved into place by renaming.
    pub(crate) fn inside(destination: &Path) -> io::Result<Self> {
        let folder = tempfile::Builder::new()
            .prefix(STAGING_PREFIX)
            .tempdir_in(destination)?;
        Ok(Self {
            folder,
            names: Mutex::default(),
        })
    }

    pub(crate) fn path(&self) -> &Path {
        self.folder.path()
    }

    pub(crate) fn names(&self) -> BTreeSet<String> {
        self.names
            .lock()
            .expect("no holder of this lock panics")
            .clone()
    }

    /// Leaves the files written so far out of the results.
    pub(crate) fn discard(&self) {
        for name in std::mem::take(&mut *self.names.lock().expect("no holder of this lock panics"))
        {
            // This only frees space early: dropping the staging folder removes them in any case.
            let _ = fs::remove_file(self.path().join(name));
        }
    }

    pub(crate) fn write(&self, name: &str, bytes: &[u8]) -> Result<()> {
        self.write_with(name, |output| output.write_all(bytes))
    }

    pub(crate) fn write_with(
        &self,
        name: &str,
        fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<()> {
        if !stays_inside(name) {
            return Err(Error::failed(format!(
                "`{name}` is not a name for an output file"
            )));
        }
        let path = self.path().join(name);
        let written = (|| {
            fs::create_dir_all(path.parent().unwrap_or(self.path()))?;
            let mut output = BufWriter::with_capacity(1 << 16, File::create(&path)?);
            fill(&mut output)?;
            output.flush()
        })();
        written.map_err(|error| self.failure(name, &error))?;
        self.names
            .lock()
            .expect("no holder of this lock panics")
            .insert(name.to_owned());
        Ok(())
    }

    pub(super) fn failure(&self, name: &str, error: &io::Error) -> Error {
        let path = self.path().with_file_name(name);
        Error::failed(format!(
            "cannot write {}: {error}. Earlier results are unchanged",
            path.display()
        ))
    }
}
